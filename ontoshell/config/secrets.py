"""What counts as a password in text that is about to be stored or shown."""

import re

_MASK = "***"
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_NAME = r"(?:password|passwd|passphrase|pwd|secret|api_?key)"
_IN_URI = re.compile(r"(://[^\s:/@'\"]*:)[^\s/]*(@)")
# password: 'x', n.password = 'x', :param password => 'x', SET PASSWORD 'x'
_IN_STATEMENT = re.compile(rf"""({_NAME}(?:[`"']?\s*(?:=>|=|:)\s*|\s+)){_QUOTED}""", re.IGNORECASE)
# libpq's password=x, also in a URI's query; never a property such as n.password=$p
_IN_CONNINFO = re.compile(rf"""((?<![.\w$])\w{{0,3}}{_NAME}\s*=\s*)[^\s&;'"$>][^\s&;'"]*""", re.IGNORECASE)


def without_passwords(text: str) -> str:
    text = _IN_URI.sub(rf"\1{_MASK}\2", text)
    text = _IN_STATEMENT.sub(rf"\1'{_MASK}'", text)
    return _IN_CONNINFO.sub(rf"\1{_MASK}", text)
