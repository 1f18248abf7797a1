"""A mistyped code would waive nothing, in silence, so it is refused or pointed out."""

import sys
from collections.abc import Iterable

from ontoshell.model.errors import UsageError
from ontoshell.model.spelling import nearest_or_all
from ontoshell.output.text import visible
from ontoshell.tuning.rules.codes import FINDING_CODES, MISREADING_CODES


def require_known_codes(codes: Iterable[str]) -> None:
    for code in codes:
        if code in MISREADING_CODES:
            continue
        if code.startswith("misread-"):  # Released versions took any such code, so it stops nothing.
            notice = f"notice: There is no code '{code}' to allow; {nearest_or_all(code, MISREADING_CODES)}"
            print(visible(notice), file=sys.stderr)
        elif code not in FINDING_CODES:
            raise UsageError(
                f"Cannot allow '{code}', as no finding has that code; {nearest_or_all(code, FINDING_CODES)}"
            )
