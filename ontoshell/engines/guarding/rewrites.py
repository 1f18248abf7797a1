"""Fixes that say the same in plainer Cypher. Each gives None where it would change the meaning."""

from collections.abc import Iterator
from dataclasses import replace

from ontoshell.cypher import printer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.nodes import NOWHERE
from ontoshell.engines.guarding.review import Element, Review
from ontoshell.model.findings import Edit, Fix, Span


def replacing(place: s.Node | Span, text: str, title: str) -> Fix:
    return Fix(title, (Edit(place.span if isinstance(place, s.Node) else place, text),))


def rebuilt(review: Review, title: str, old: s.Node, new: s.Node, *more: s.Node) -> Fix:
    return Fix(title, (printer.replacing(review.text, old, new, *more),))


def wrapped(review: Review, node: s.Expression, function: str) -> Fix:
    return rebuilt(review, f"Wrap it in {function}()", node, s.FunctionCall(function.lower(), (node,)))


def properties_only(review: Review, element: s.Expression, title: str) -> Fix | None:
    """Only a variable can have a map projection."""
    if not isinstance(element, s.Variable) or element.parentheses:
        return None
    return rebuilt(review, title, element, s.MapProjection(element, (), all_properties=True))


def enclosed(condition: s.Expression) -> s.Expression:
    """An extension may group operators otherwise than openCypher does."""
    return condition if condition.parentheses else replace(condition, parentheses=1, span=NOWHERE)


class Namer:
    """Gives anonymous nodes and hops variables that the statement doesn't use."""

    def __init__(self, review: Review) -> None:
        self._text = review.text
        self._number = 0
        self.edits: list[Edit] = []

    def name(self, element: Element) -> str:
        if element.variable:
            return element.variable.name
        name = self.fresh("n" if isinstance(element, s.NodePattern) else "r")
        self.edits.append(inserting(inside_brackets(self._text, element), name))
        return name

    def fresh(self, stem: str) -> str:
        self._number += 1
        while f"{stem}{self._number}" in self._text:
            self._number += 1
        return f"{stem}{self._number}"


def inside_brackets(text: str, element: Element) -> int:
    """Just after the opening bracket, or 0 for `-->`, which has none."""
    return text.find("(" if isinstance(element, s.NodePattern) else "[", *element.span) + 1


def inserting(offset: int, text: str) -> Edit:
    return Edit(Span(offset, offset), text)


def matched_patterns(review: Review) -> Iterator[tuple[s.Match, s.PathPattern]]:
    for clause in review.clauses:
        if isinstance(clause, s.Match):
            yield from ((clause, pattern) for pattern in clause.patterns)


def has_with(review: Review) -> bool:
    return any(isinstance(clause, s.With) for clause in review.clauses)


def naming(review: Review, element: Element, title: str) -> Fix:
    namer = Namer(review)
    namer.name(element)
    return Fix(title, tuple(namer.edits))


def map_as_where(review: Review, hop: s.RelationshipPattern) -> Fix | None:
    clause = next(
        (c for c, pattern in matched_patterns(review) if any(hop is r for r in pattern.relationships)), None
    )
    if hop.length or not clause or not isinstance(hop.properties, s.MapLiteral):
        return None
    variable = hop.variable or s.Variable(Namer(review).fresh("r"))
    tests: list[s.Expression] = [
        s.Binary("=", s.Property(variable, entry.key), entry.value) for entry in hop.properties.entries
    ]
    tests += [enclosed(clause.where)] if clause.where else []
    plain = replace(hop, variable=variable, properties=None)
    changed = s.transform(clause, lambda node: plain if node is hop else None)
    where = s.Logical("AND", tuple(tests)) if len(tests) > 1 else next(iter(tests), None)
    return rebuilt(review, "Filter in WHERE", clause, replace(changed, where=where))


def _path(review: Review, variable: s.Expression) -> s.PathPattern | None:
    binding = review.resolved.binding_of(variable)
    pattern = binding.declared_by if binding and not has_with(review) else None
    return next((each for _, each in matched_patterns(review) if each is pattern), None)


def length_from_hops(review: Review, call: s.FunctionCall) -> Fix | None:
    pattern = _path(review, call.arguments[0])
    if pattern is None:
        return None
    namer = Namer(review)
    terms = [f"size({namer.name(hop)})" if hop.length else "1" for hop in pattern.relationships]
    length = terms[0] if len(terms) == 1 else f"({' + '.join(terms)})"
    return Fix("Count the hop's relationships", (*namer.edits, Edit(call.span, length)))


def nodes_of_path(review: Review, target: s.Expression) -> Fix | None:
    pattern = _path(review, target)
    if pattern is None or any(hop.length for hop in pattern.relationships):
        return None
    namer = Namer(review)
    names = ", ".join([namer.name(node) for node in pattern.nodes])
    return Fix("Delete the path's nodes", (*namer.edits, Edit(target.span, names)))


def by_ids(review: Review, test: s.Binary) -> Fix:
    """`a IN list`, for nodes or relationships."""
    item = s.Variable(Namer(review).fresh("x"))
    ids = s.ListComprehension(item, test.right, None, s.FunctionCall("id", (item,)))
    return rebuilt(review, "Compare ids", test, s.Binary("IN", s.FunctionCall("id", (test.left,)), ids))


def from_bound_end(review: Review, pattern: s.PathPattern) -> Fix | None:
    if pattern.variable or len(pattern.relationships) != 1:
        return None
    turned = replace(pattern, nodes=pattern.nodes[::-1], relationships=(pattern.relationships[0].reversed(),))
    return rebuilt(review, "Start from the bound node", pattern, turned)


def with_as_where(review: Review, before: s.Clause | None, clause: s.With) -> Fix | None:
    """For a WITH that does nothing but filter."""
    if not clause.where or not isinstance(before, s.Match) or before.optional:
        return None
    where = (
        s.Logical("AND", (enclosed(before.where), enclosed(clause.where))) if before.where else clause.where
    )
    both = s.SingleQuery((before, clause), span=Span(before.span.start, clause.span.end))
    return rebuilt(review, "Filter in the MATCH", both, replace(before, where=where))


def together(review: Review, clause: s.Clause) -> Fix | None:
    items = clause.items if isinstance(clause, s.Set) else ()
    assignments = [item for item in items if isinstance(item, s.SetProperty)]
    if len(assignments) != len(items) or len({item.target.subject for item in assignments}) != 1:
        return None
    subject = assignments[0].target.subject
    if not isinstance(subject, s.Variable):
        return None
    entries = tuple(s.MapEntry(item.target.key, item.value) for item in assignments)
    merged = s.SetProperties(subject, s.MapLiteral(entries), merge=True)
    return rebuilt(review, "Assign them together", clause, s.Set((merged,)))
