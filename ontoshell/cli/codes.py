"""A mistyped code would waive nothing, in silence, so it is refused."""

from collections.abc import Iterable

from ontoshell.config.tables import suggestion
from ontoshell.model.errors import UsageError
from ontoshell.tuning.rules.codes import FINDING_CODES, is_finding_code


def require_known_codes(codes: Iterable[str]) -> None:
    for code in codes:
        if not is_finding_code(code):
            raise UsageError(
                f"Cannot allow '{code}', as no finding has that code; {suggestion(code, FINDING_CODES)}"
            )
