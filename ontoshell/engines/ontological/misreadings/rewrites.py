"""Fixes that edit more than the part at fault. Each gives None where it would change the meaning."""

from collections.abc import Iterator

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import contains_aggregate, variable_names
from ontoshell.cypher.text import quote_name
from ontoshell.engines.ontological.misreadings.state import Element, Review, replacing
from ontoshell.engines.ontological.shapes import Form, Shape, entries_of, sure_keys
from ontoshell.model.findings import Edit, Fix, Span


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
        self.edits.append(_inserting(_inside(self._text, element), name))
        return name

    def fresh(self, stem: str) -> str:
        self._number += 1
        while f"{stem}{self._number}" in self._text:
            self._number += 1
        return f"{stem}{self._number}"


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


def with_as_unwind(review: Review, clause: s.With) -> Fix | None:
    """For a WITH that does nothing but name new values."""
    named = [item for item in clause.projection.items if item.expression != s.Variable(item.name)]
    aliases = {item.name for item in named}
    if not named or contains_aggregate(clause.projection):
        return None
    if any(not item.alias or variable_names(item.expression) & aliases for item in named):
        return None
    if any(isinstance(item.expression, s.Parameter) for item in named):
        return None  # In a list, a parameter turns into text.
    text = " ".join(f"UNWIND [{item.text}] AS {item.name}" for item in named)
    return replacing(clause, text, "Name the values with UNWIND")


def others_nulled(review: Review, item: s.SetProperties, value: Shape) -> Fix | None:
    """`n = map` as `n += map`, with null for every other property."""
    element, name, keys = review.variable(item.variable), review.source(item.variable), sure_keys(value)
    if keys != set(entries_of(value) or ()) or not isinstance(item.value, s.MapLiteral | s.Parameter):
        return None
    if len(element.types) != 1 or review.evidence.holds_lists(review.tables(element), None, thorough=True):
        return None
    others = [key for key in review.catalogue.columns(element.types[0]) if key not in keys]
    nulls = "".join(f", {name}.{quote_name(key)} = null" for key in others)
    return replacing(
        item, f"{name} += {review.source(item.value)}{nulls}", "Set the other properties to null"
    )


def one_by_one(review: Review, item: s.SetProperties) -> Fix | None:
    source = review.source
    if isinstance(item.value, s.MapLiteral) and item.variable.name not in variable_names(item.value):
        values = {entry.key: source(entry.value) for entry in item.value.entries}
    elif isinstance(item.value, s.Parameter):
        keys = sure_keys(review.parameter(item.value, Form.NATIVE))
        values = {key: f"{source(item.value)}.{quote_name(key)}" for key in sorted(keys)}
    else:
        return None
    text = ", ".join(f"{source(item.variable)}.{quote_name(key)} = {value}" for key, value in values.items())
    return replacing(item, text, "Assign the properties one by one")


def together(review: Review, clause: s.Clause) -> Fix | None:
    items = clause.items if isinstance(clause, s.Set) else ()
    assignments = [item for item in items if isinstance(item, s.SetProperty)]
    if len(assignments) != len(items) or len({item.target.subject for item in assignments}) != 1:
        return None
    entries = ", ".join(f"{quote_name(item.target.key)}: {review.source(item.value)}" for item in assignments)
    text = f"{review.source(assignments[0].target.subject)} += {{{entries}}}"
    return replacing(Span(items[0].span.start, items[-1].span.end), text, "Assign them together")
