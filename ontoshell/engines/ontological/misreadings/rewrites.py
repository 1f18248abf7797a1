"""Fixes that edit more than the part at fault. Each gives None where it would change the meaning."""

from collections.abc import Iterator

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import contains_aggregate, variable_names
from ontoshell.cypher.text import quote_name
from ontoshell.engines.ontological.misreadings.state import Review, replacing
from ontoshell.model.findings import Edit, Fix, Span

Element = s.NodePattern | s.RelationshipPattern


class Namer:
    """Gives anonymous nodes and hops variables that the statement doesn't use."""

    def __init__(self, review: Review) -> None:
        self._text = review.text
        self._number = 0
        self.edits: list[Edit] = []

    def name(self, element: Element) -> str:
        if element.variable:
            return element.variable.name
        stem = "n" if isinstance(element, s.NodePattern) else "r"
        self._number += 1
        while f"{stem}{self._number}" in self._text:
            self._number += 1
        name, offset = f"{stem}{self._number}", _inside(self._text, element)
        self.edits.append(Edit(Span(offset, offset), name))
        return name


def _inside(text: str, element: Element) -> int:
    """Just after the opening bracket, or 0 for `-->`, which has none."""
    return text.find("(" if isinstance(element, s.NodePattern) else "[", *element.span) + 1


def _inserting(offset: int, text: str) -> Edit:
    return Edit(Span(offset, offset), text)


def _matched(review: Review) -> Iterator[tuple[s.Match, s.PathPattern]]:
    for clause in review.clauses:
        if isinstance(clause, s.Match):
            yield from ((clause, pattern) for pattern in clause.patterns)


def _has_with(review: Review) -> bool:
    return any(isinstance(clause, s.With) for clause in review.clauses)


def naming(review: Review, element: Element, title: str) -> Fix:
    namer = Namer(review)
    namer.name(element)
    return Fix(title, tuple(namer.edits))


def typing(review: Review, element: Element) -> Fix | None:
    """Name all that the graph has, where one pattern can."""
    is_hop = isinstance(element, s.RelationshipPattern)
    types = review.catalogue.types
    roots = [name for name in review.catalogue.names(relationships=is_hop) if not types[name].parents]
    if isinstance(element, s.RelationshipPattern) and (element.types or element.length):
        return None
    inside = _inside(review.text, element)
    if not inside or not roots or (len(roots) > 1 and (element.properties or not is_hop)):
        return None
    names = ":" + "|".join(map(quote_name, roots))
    edit = _inserting(element.variable.span.end if element.variable else inside, names)
    return Fix(f"Name {names}, all that this graph has", (edit,))


def label_moved_forward(review: Review, node: s.NodePattern) -> Fix | None:
    uses = [(c, n) for c, pattern in _matched(review) for n in pattern.nodes if n.variable == node.variable]
    first = uses[0][1]
    if (
        _has_with(review)
        or any(clause.optional for clause, _ in uses)
        or not (node.variable and first.variable)
    ):
        return None
    if review.catalogue.most_specific(first.label_names + node.label_names) is None:
        return None
    labels = Span(node.variable.span.end, node.labels[-1].span.end)
    last = first.labels[-1] if first.labels else first.variable
    edits = (_inserting(last.span.end, review.text[labels.start : labels.end]), Edit(labels, ""))
    return Fix("Move the label to where the variable first appears", edits)


def map_as_where(review: Review, hop: s.RelationshipPattern) -> Fix | None:
    clause = next(
        (c for c, pattern in _matched(review) if any(hop is r for r in pattern.relationships)), None
    )
    if hop.length or not clause or not isinstance(hop.properties, s.MapLiteral):
        return None
    namer = Namer(review)
    name = namer.name(hop)
    tests = [f"{name}.{quote_name(e.key)} = {review.source(e.value)}" for e in hop.properties.entries]
    if clause.where:
        filtering = Edit(clause.where.span, " AND ".join([*tests, f"({review.source(clause.where)})"]))
    else:
        filtering = _inserting(clause.span.end, f" WHERE {' AND '.join(tests)}")
    return Fix("Filter in WHERE", (*namer.edits, Edit(hop.properties.span, ""), filtering))


def _path(review: Review, variable: s.Expression) -> s.PathPattern | None:
    paths = (pattern for _, pattern in _matched(review) if pattern.variable == variable)
    return None if _has_with(review) else next(paths, None)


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


def with_as_unwind(review: Review, clause: s.With) -> Fix | None:
    """For a WITH that does nothing but name new values."""
    named = [item for item in clause.projection.items if item.expression != s.Variable(item.name)]
    aliases = {item.name for item in named}
    if not named or contains_aggregate(clause.projection):
        return None
    if any(not item.alias or variable_names(item.expression) & aliases for item in named):
        return None
    text = " ".join(f"UNWIND [{item.text}] AS {item.name}" for item in named)
    return replacing(clause, text, "Name the values with UNWIND")
