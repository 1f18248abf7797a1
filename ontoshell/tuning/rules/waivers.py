"""The comment `// ontoshell: allow CODE`, which waives a finding for its own statement."""

import re
from collections.abc import Iterable

from ontoshell.cypher.text import comments
from ontoshell.model.findings import Finding
from ontoshell.model.languages import Language
from ontoshell.typeql import lexer as typeql

_CODE = r"[a-z][a-z0-9-]*"
_WAIVER = re.compile(rf"\bontoshell\s*:\s*allow[ \t]+({_CODE}(?:[ \t,]+{_CODE})*)")


def waived_codes(text: str, language: Language = Language.CYPHER) -> frozenset[str]:
    if "ontoshell" not in text.lower():
        return frozenset()
    remarks = typeql.comments(text) if language is Language.TYPEQL else [each for _, each in comments(text)]
    lists = (codes for comment in remarks for codes in _WAIVER.findall(comment.lower()))
    return frozenset(code for codes in lists for code in re.findall(_CODE, codes))


def standing(
    findings: Iterable[Finding], text: str, language: Language = Language.CYPHER
) -> tuple[Finding, ...]:
    """The findings that aren't waived, each once: warnings first, then in the order of the text."""
    unique = dict.fromkeys(findings)
    waived = waived_codes(text, language) if unique else frozenset()
    kept = [finding for finding in unique if finding.code not in waived]
    return tuple(
        sorted(kept, key=lambda finding: (finding.severity != "warning", finding.span or (len(text), 0)))
    )
