"""The comment `// ontoshell: allow CODE`, which waives a finding for its own statement."""

import re
from collections.abc import Iterable

from ontoshell.cypher.text import comments
from ontoshell.model.findings import Finding

_CODE = r"[a-z][a-z0-9-]*"
_WAIVER = re.compile(rf"\bontoshell\s*:\s*allow[ \t]+({_CODE}(?:[ \t,]+{_CODE})*)")


def waived_codes(text: str) -> frozenset[str]:
    if "ontoshell" not in text.lower():
        return frozenset()
    lists = (codes for _, comment in comments(text) for codes in _WAIVER.findall(comment.lower()))
    return frozenset(code for codes in lists for code in re.findall(_CODE, codes))


def standing(findings: Iterable[Finding], text: str) -> tuple[Finding, ...]:
    """The findings that aren't waived, each once: warnings first, then in the order of the text."""
    unique = dict.fromkeys(findings)
    waived = waived_codes(text) if unique else frozenset()
    kept = [finding for finding in unique if finding.code not in waived]
    return tuple(
        sorted(kept, key=lambda finding: (finding.severity != "warning", finding.span or (len(text), 0)))
    )
