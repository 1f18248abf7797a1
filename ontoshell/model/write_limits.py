"""The limits on the size of one write, and the error that stops a write which passes them."""

import math
from collections.abc import Mapping

from ontoshell.model.errors import OntoshellError
from ontoshell.model.frozen import frozen

FEWEST_FOR_A_MASS_DELETE = 20


class OverLimit(OntoshellError):
    """Raised by an engine that stops a write early. The figures are those so far, so lower bounds."""

    exit_code = 4
    batches_committed = 0  # of IN TRANSACTIONS, which are not undone

    def __init__(self, *, changed: int, created: int) -> None:
        super().__init__("The write passed a limit on its size, and was undone.")
        self.changed, self.created = changed, created


@frozen
class WriteLimits:
    changed: float = math.inf  # elements that existed before the statement, deleted or changed, each once
    created: float = math.inf

    def enforce(self, *, changed: int, created: int) -> None:
        if changed > self.changed or created > self.created:
            raise OverLimit(changed=changed, created=created)


def is_half_or_more(lost: int, size: int) -> bool:
    """Of a label or a graph that is large enough to ask about."""
    return FEWEST_FOR_A_MASS_DELETE <= size <= 2 * lost


def elements_created(counters: Mapping[str, int]) -> int:
    return counters.get("nodes-created", 0) + counters.get("relationships-created", 0)


def elements_deleted(counters: Mapping[str, int]) -> int:
    return counters.get("nodes-deleted", 0) + counters.get("relationships-deleted", 0)
