"""Operators that the extension's parser groups otherwise than Cypher's."""

from itertools import pairwise

from ontoshell.cypher import syntax as s
from ontoshell.engines.guarding.rewrites import replacing
from ontoshell.engines.ontological.misreadings.operators import RANGES, STRING_TESTS
from ontoshell.engines.ontological.misreadings.state import Review

_COMPARISONS = RANGES | {"=", "<>"}
_PREDICATES = STRING_TESTS | {"IN"}


def check_grouping(review: Review, node: s.Expression) -> None:
    match node:
        # `a < b < c` is parsed as two comparisons that share the text of `b`.
        case s.Logical(_, links) if any(one.span.end > other.span.start for one, other in pairwise(links)):
            _report(review, node, node, " AND ".join(map(review.source, links)), "from the left", "chain")
        case s.Binary("^", s.Binary("^") as part) if _is_bare(part):
            _report(review, node, part, review.source(part), "from the right", "power")
        case s.Binary(operator, _, part) if (
            operator in _COMPARISONS and _is_predicate(part) and _is_bare(part)
        ):
            _report(review, node, part, review.source(part), "from the left", "predicate")


def _is_predicate(node: s.Expression) -> bool:
    return isinstance(node, s.IsNull) or (isinstance(node, s.Binary) and node.operator in _PREDICATES)


def _is_bare(node: s.Expression) -> bool:
    """A span takes in the parentheses around its node."""
    return next(iter(s.children(node))).span.start == node.span.start


def _report(review: Review, node: s.Node, part: s.Node, meant: str, way: str, probe: str) -> None:
    message = f"Ontological groups {review.quote(node)} {way}, which Cypher doesn't."
    fix = replacing(part, f"({meant})", "Spell out the grouping")
    review.report("misread-grouping", node, message, fix, sure=True, probe=probe)
