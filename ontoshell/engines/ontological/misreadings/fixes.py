"""Fixes that rest on Ontological's types or ways. Each gives None where it would change the meaning."""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import contains_aggregate, variable_names
from ontoshell.cypher.text import quote_name
from ontoshell.engines.guarding.review import Element
from ontoshell.engines.guarding.rewrites import (
    has_with,
    inserting,
    inside_brackets,
    matched_patterns,
    rebuilt,
)
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.shapes import Form, Shape, entries_of, sure_keys
from ontoshell.model.findings import Edit, Fix, Span


def typing(review: Review, element: Element) -> Fix | None:
    """Name all that the graph has, where one pattern can."""
    is_hop = isinstance(element, s.RelationshipPattern)
    types = review.catalogue.types
    roots = [name for name in review.catalogue.names(relationships=is_hop) if not types[name].parents]
    if isinstance(element, s.RelationshipPattern) and (element.types or element.length):
        return None
    inside = inside_brackets(review.text, element)
    if not inside or not roots or (len(roots) > 1 and (element.properties or not is_hop)):
        return None
    names = ":" + "|".join(map(quote_name, roots))
    edit = inserting(element.variable.span.end if element.variable else inside, names)
    return Fix(f"Name {names}, all that this graph has", (edit,))


def label_moved_forward(review: Review, node: s.NodePattern) -> Fix | None:
    uses = [
        (c, n)
        for c, pattern in matched_patterns(review)
        for n in pattern.nodes
        if n.variable == node.variable
    ]
    first = uses[0][1]
    if (
        has_with(review)
        or any(clause.optional for clause, _ in uses)
        or not (node.variable and first.variable)
    ):
        return None
    if review.catalogue.most_specific(first.label_names + node.label_names) is None:
        return None
    labels = Span(node.variable.span.end, node.labels[-1].span.end)
    last = first.labels[-1] if first.labels else first.variable
    edits = (inserting(last.span.end, review.text[labels.start : labels.end]), Edit(labels, ""))
    return Fix("Move the label to where the variable first appears", edits)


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
    unwinds = [s.Unwind(s.ListLiteral((item.expression,)), s.Variable(item.name)) for item in named]
    return rebuilt(review, "Name the values with UNWIND", clause, *unwinds)


def others_nulled(review: Review, item: s.SetProperties, value: Shape) -> Fix | None:
    """`n = map` as `n += map`, with null for every other property."""
    element, keys = review.variable(item.variable), sure_keys(value)
    if keys != set(entries_of(value) or ()) or not isinstance(item.value, s.MapLiteral | s.Parameter):
        return None
    if len(element.types) != 1 or review.evidence.holds_lists(review.tables(element), None, thorough=True):
        return None
    others = [key for key in review.catalogue.columns(element.types[0]) if key not in keys]
    nulls = [s.SetProperty(s.Property(item.variable, key), s.Literal(None)) for key in others]
    merged = s.SetProperties(item.variable, item.value, merge=True)
    return rebuilt(review, "Set the other properties to null", item, merged, *nulls)


def one_by_one(review: Review, item: s.SetProperties) -> Fix | None:
    if isinstance(item.value, s.MapLiteral) and item.variable.name not in variable_names(item.value):
        values = {entry.key: entry.value for entry in item.value.entries}
    elif isinstance(item.value, s.Parameter):
        keys = sure_keys(review.parameter(item.value, Form.NATIVE))
        values = {key: s.Property(item.value, key) for key in sorted(keys)}
    else:
        return None
    assignments = [s.SetProperty(s.Property(item.variable, key), value) for key, value in values.items()]
    return rebuilt(review, "Assign the properties one by one", item, *assignments) if assignments else None
