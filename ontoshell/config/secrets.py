"""What counts as a password in text that is about to be stored or shown."""

import re

_NAME = r"(?:password|passwd|passphrase|pwd|secret|api_?key)"
# Each has two groups: what stays, and the password.
_PLACES = (
    r"(://[^\s:/@'\"]*:)([^\s/]+)(?=@)",
    # password: 'x', n.password = 'x', :param password => 'x', SET PASSWORD 'x'
    *(rf"""({_NAME}(?:[`"']?\s*(?:=>|=|:)\s*|\s+){q})((?:[^{q}\\]|\\.)+)(?={q})""" for q in "'\""),
    # libpq's password=x, also in a URI's query; never a property such as n.password=$p
    rf"""((?<![.\w$])\w{{0,3}}{_NAME}\s*=\s*)([^\s&;'"$>][^\s&;'"]*)""",
)


def without_passwords(text: str, *, keep_length: bool = False) -> str:
    """With `keep_length`, positions in the text stay true."""
    for place in _PLACES:
        text = re.sub(
            place, lambda m: m[1] + "*" * (len(m[2]) if keep_length else 3), text, flags=re.IGNORECASE
        )
    return text
