"""Fixes that say the same in plainer Cypher. Each gives None where it would change the meaning."""

from collections.abc import Iterator

from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.engines.guarding.review import Element, Review
from ontoshell.model.findings import Edit, Fix, Span


def replacing(place: s.Node | Span, text: str, title: str) -> Fix:
    return Fix(title, (Edit(place.span if isinstance(place, s.Node) else place, text),))


def wrapped(review: Review, node: s.Node, function: str) -> Fix:
    return replacing(node, f"{function}({review.source(node)})", f"Wrap it in {function}()")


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
    namer = Namer(review)
    name = namer.name(hop)
    tests = [f"{name}.{quote_name(e.key)} = {review.source(e.value)}" for e in hop.properties.entries]
    if clause.where:
        filtering = Edit(clause.where.span, " AND ".join([*tests, f"({review.source(clause.where)})"]))
    else:
        filtering = inserting(clause.span.end, f" WHERE {' AND '.join(tests)}")
    return Fix("Filter in WHERE", (*namer.edits, Edit(hop.properties.span, ""), filtering))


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
    item = Namer(review).fresh("x")
    text = f"id({review.source(test.left)}) IN [{item} IN {review.source(test.right)} | id({item})]"
    return replacing(test, text, "Compare ids")


def from_bound_end(review: Review, pattern: s.PathPattern) -> Fix | None:
    if pattern.variable or len(pattern.relationships) != 1:
        return None
    hop = pattern.relationships[0]
    middle = review.source(hop).removeprefix("<").removesuffix(">")
    arrow = {"right": f"<{middle}", "left": f"{middle}>", "both": middle}[hop.direction]
    text = review.source(pattern.nodes[1]) + arrow + review.source(pattern.nodes[0])
    return replacing(pattern, text, "Start from the bound node")


def with_as_where(review: Review, before: s.Clause | None, clause: s.With) -> Fix | None:
    """For a WITH that does nothing but filter."""
    if not clause.where or not isinstance(before, s.Match) or before.optional:
        return None
    test = review.source(clause.where)
    if not before.where:
        return replacing(clause, f"WHERE {test}", "Filter in the MATCH")
    edits = (Edit(before.where.span, f"({review.source(before.where)})"), Edit(clause.span, f"AND ({test})"))
    return Fix("Filter in the MATCH", edits)


def together(review: Review, clause: s.Clause) -> Fix | None:
    items = clause.items if isinstance(clause, s.Set) else ()
    assignments = [item for item in items if isinstance(item, s.SetProperty)]
    if len(assignments) != len(items) or len({item.target.subject for item in assignments}) != 1:
        return None
    entries = ", ".join(f"{quote_name(item.target.key)}: {review.source(item.value)}" for item in assignments)
    text = f"{review.source(assignments[0].target.subject)} += {{{entries}}}"
    return replacing(Span(items[0].span.start, items[-1].span.end), text, "Assign them together")
