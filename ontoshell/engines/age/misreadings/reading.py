"""The rules for reading clauses, which lead a write too."""

from dataclasses import replace
from itertools import combinations

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.engines.age.misreadings.expressions import check
from ontoshell.engines.age.misreadings.state import Review, items_of
from ontoshell.engines.guarding.nulls import Use, present_if
from ontoshell.engines.guarding.review import ClauseRules, Element
from ontoshell.engines.guarding.rewrites import inserting, rebuilt
from ontoshell.model.findings import Fix


def elements_of(patterns: tuple[s.PathPattern, ...]) -> list[Element]:
    return [element for each in patterns for group in (each.nodes, each.relationships) for element in group]


class ReadRules(ClauseRules):
    def __init__(self, review: Review, query: s.SingleQuery) -> None:
        super().__init__(review, query)
        self.review = review
        review.present = frozenset()

    def on_match(self, clause: s.Match) -> None:
        review = self.review
        if clause.optional and self.index == 0:
            fix = Fix("Start from one row", (inserting(clause.span.start, "WITH 1 AS one "),))
            review.report(
                "misread-optional", clause, "A leading OPTIONAL MATCH that misses gives no row on AGE.", fix
            )
        for element in elements_of(clause.patterns):
            self.check_map(element)
        self._check_hops(clause)
        self._filter(clause.where, narrows=not clause.optional)

    def on_unwind(self, clause: s.Unwind) -> None:
        review, source = self.review, clause.source
        check(review, source)
        if None in review.values(source):
            fix = rebuilt(
                review, "Unwind [] for null", source, s.FunctionCall("coalesce", (source, s.ListLiteral(())))
            )
            review.report("misread-null", clause, "AGE unwinds null to one row, and Cypher to none.", fix)
        if None in items_of(review.values(source)):
            message = "This list holds a null, which AGE then takes for a value: it passes IS NOT NULL."
            review.report("misread-null", clause, message, probe="old")

    def on_with(self, clause: s.With) -> None:
        self._project(clause)
        self._filter(clause.where, narrows=True)

    def on_return(self, clause: s.Return) -> None:
        self._project(clause)

    def on_procedure(self, clause: s.CallProcedure) -> None:
        check(self.review, s.FunctionCall(clause.name.lower(), clause.arguments or (), span=clause.span))
        super().on_procedure(clause)

    def check_map(self, element: Element) -> None:
        """AGE matches a pattern's map by containment."""
        review = self.review
        is_node = isinstance(element, s.NodePattern)
        names = element.label_names if isinstance(element, s.NodePattern) else element.type_names
        for entry in review.entries(element):
            check(review, entry.value)
            kinds = set(map(type, review.values(entry.value)))
            if kinds & {list, dict} or review.resolved.type_of(entry.value).kind in ("LIST", "MAP"):
                message = "On AGE this matches every list or map that contains it. Compare with = in WHERE."
                review.report("misread-comparison", entry, message)
            elif kinds & {int, float}:
                tables = review.evidence.catalogue.of_kind(relationships=not is_node, names=names)
                wanted, stored = review.values(entry.value), review.evidence.values(tables, entry.key)
                typed = {(each, type(each)) for each in wanted if type(each) in (int, float)}
                if any(
                    (v, {int: float, float: int}.get(type(v))) in typed
                    for v in stored
                    if type(v) in (int, float)
                ):
                    message = "In a pattern's map, AGE tells 30 from 30.0. Compare with = in WHERE."
                    review.report("misread-number", entry, message)
            elif type(None) in kinds and None in (review.constants(entry.value) or ()):
                message = "On AGE a null in a pattern's map may match, where Cypher's never does."
                review.report("misread-null", entry, message)

    def _filter(self, condition: s.Expression | None, *, narrows: bool) -> None:
        if condition:
            check(self.review, condition, Use.FILTER)
            self.review.present |= present_if(condition, True) if narrows else frozenset()

    def _check_hops(self, clause: s.Match) -> None:
        review = self.review
        for one, other in combinations(clause.patterns, 2):
            for first, second in ((a, b) for a in one.relationships for b in other.relationships):
                may_meet = not (first.types and second.types) or first.type_names == second.type_names
                if may_meet and not _are_apart(one, first, other, second):
                    message = "AGE may use one relationship for this hop and an earlier one. Write one path."
                    review.report("misread-relationship", second, message)
        for hop in (hop for pattern in clause.patterns for hop in pattern.relationships):
            if (
                hop.length
                and not hop.length.minimum
                and set(hop.type_names) - review.evidence.catalogue.labels.keys()
            ):
                message = "There is no such type yet, so AGE also misses the path of no hops."
                review.report("misread-path", hop, message, probe="old")

    def _project(self, clause: s.With | s.Return) -> None:
        review, projection = self.review, clause.projection
        check(review, projection)
        for bound in filter(None, (projection.skip, projection.limit)):
            if any(type(each) is not int for each in review.constants(bound) or ()):
                message = "SKIP and LIMIT take an integer. AGE rounds a float, and takes null for no bound."
                review.report("misread-invalid", bound, message, sure=True)
        earlier = self.query.clauses[self.index - 1] if self.index else None
        is_sorted = isinstance(earlier, s.With) and earlier.projection.order
        if (
            is_sorted
            and projection.distinct
            and not projection.order
            and (projection.skip or projection.limit)
        ):
            message = "AGE's DISTINCT loses the order of the WITH before it, and so keeps other rows."
            review.report("misread-order", clause, message)
        before = review.resolved.scope_before(clause)
        reused = {i.name for i in projection.items if i.name in before and i.expression != s.Variable(i.name)}
        for key in projection.order:
            is_bare = isinstance(key.expression, s.Variable)
            if names := sorted(reused & facts.variable_names(key)):
                message = f"AGE sorts by the old {names[0]}, not by this alias. Choose another alias."
                review.report("misread-order", key, message, sure=True, probe="old" if is_bare else None)
        for item in projection.items:
            self._check_sums(item, has_keys=not all(map(facts.contains_aggregate, projection.items)))
        renamed = {item.name for item in projection.items if item.expression != s.Variable(item.name)}
        review.present = frozenset(
            each for each in review.present if not renamed & facts.variable_names(each)
        )

    def _check_sums(self, item: s.ReturnItem, *, has_keys: bool) -> None:
        review = self.review
        for node in s.walk(item, lambda part: getattr(part, "name", "") != "coalesce"):
            if not (isinstance(node, s.FunctionCall) and node.name == "sum" and node.arguments):
                continue
            is_filtered = any(getattr(each, "where", None) for each in self.query.clauses[: self.index])
            if None in review.values(node.arguments[0]) or (not has_keys and (review.write or is_filtered)):
                zero = s.FunctionCall("coalesce", (replace(node, parentheses=0), s.Literal(0)))
                fix = rebuilt(review, "Give 0 for null", node, zero)
                review.report("misread-null", node, "AGE's sum() of no values is null, not 0.", fix)


def _are_apart(
    one: s.PathPattern, first: s.RelationshipPattern, other: s.PathPattern, second: s.RelationshipPattern
) -> bool:
    """Whether two hops start or end at nodes of different labels."""
    if first.length or second.length or "both" in (first.direction, second.direction):
        return False

    def ends(pattern: s.PathPattern, hop: s.RelationshipPattern) -> tuple[s.NodePattern, ...]:
        at = next(place for place, each in enumerate(pattern.relationships) if each is hop)
        return pattern.nodes[at : at + 2][:: 1 if hop.direction == "right" else -1]

    pairs = zip(ends(one, first), ends(other, second), strict=True)
    return any(a.labels and b.labels and a.label_names != b.label_names for a, b in pairs)
