"""The names that a schema offers for a node or relationship, given its neighbours in the pattern."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ontoshell.cypher.outline import Element
from ontoshell.cypher.text import quote_name
from ontoshell.model.schema import LabelInfo, Link, PropertyInfo, Schema, TypeInfo


class Suggestion(NamedTuple):
    text: str
    kind: str  # label, type, property, value, variable, parameter, function, procedure, keyword, …
    detail: str = ""


def labels(schema: Schema, node: Element | None) -> Iterator[Suggestion]:
    """After a typed relationship, the labels that it reaches."""
    reached = _reached(schema, node.beside) if node and node.beside else set()
    for label in schema.labels:
        if (label.name in reached or not reached) and not (node and label.name in node.names):
            notes = [f"{label.count:,} node{'s' * (label.count != 1)}"]
            notes += ["abstract"] * label.abstract + [f"is a {parent}" for parent in label.parents]
            yield Suggestion(quote_name(label.name), "label", ", ".join(notes))


def types(schema: Schema, hop: Element | None, *, undirected: bool = False) -> Iterator[Suggestion]:
    """The types that leave the node on the left, or with a left arrow, those that arrive at it."""
    near = _labels_of(schema, hop.beside) if hop and hop.beside else set()
    leftward = bool(hop and hop.leftward)
    for info in schema.types:
        ends = _far_ends(schema, info, near, leftward=leftward, rightward=not leftward and not undirected)
        if (ends or not near) and not (hop and info.name in hop.names):
            sign = "←" if leftward else "–" if undirected else "→"
            notes = [f"{sign} {', '.join(sorted(filter(None, ends)))}"] if near and any(ends) else []
            notes += [f"{role.name}: {role.player}" if role.player else role.name for role in info.roles]
            yield Suggestion(quote_name(info.name), "type", "; ".join([f"{info.count:,}", *notes]))


def properties(schema: Schema, element: Element | None) -> Iterator[Suggestion]:
    """With no label or type to go by, those of all of them."""
    owners: Sequence[LabelInfo | TypeInfo] = (*schema.labels, *schema.types)
    if element is not None:
        names = _labels_of(schema, element) if element.is_node else set(element.names)
        owners = schema.labels if element.is_node else schema.types
        owners = [owner for owner in owners if owner.name in names or not names]
    found: dict[str, PropertyInfo] = {
        info.name: info for owner in reversed(owners) for info in owner.properties
    }
    for name, info in sorted(found.items()):
        origin = f"from {info.inherited_from}" if info.inherited_from else ""
        yield Suggestion(quote_name(name), "property", ", ".join(filter(None, (info.type, origin))))


def _labels_of(schema: Schema, node: Element) -> set[str]:
    """Its own labels, or else those that the relationship before it reaches."""
    return set(node.names) or (_reached(schema, node.beside) if node.beside else set())


def _reached(schema: Schema, hop: Element) -> set[str]:
    # The node before isn't asked for its labels: many hops may lie between, and long patterns stay cheap.
    return {
        end
        for info in schema.types
        if info.name in hop.names
        for end in _far_ends(schema, info, set(), leftward=hop.leftward, rightward=hop.rightward)
        if end
    }


def _far_ends(
    schema: Schema, info: TypeInfo, near: set[str], *, leftward: bool, rightward: bool
) -> set[str | None]:
    links = info.links or _declared_links(schema, info)
    ends: set[str | None] = set()
    if not leftward:
        ends |= {link.target for link in links if not near or link.source in near}
    if not rightward:
        ends |= {link.source for link in links if not near or link.target in near}
    return ends


def _declared_links(schema: Schema, info: TypeInfo) -> list[Link]:
    """A type with no relationships yet may still have roles, which a player's subtypes can play too."""
    if len(info.roles) < 2:
        return []
    sources, targets = (_with_subtypes(schema, role.player) for role in info.roles[:2])
    return [Link(source, target, 0) for source in sources for target in targets]


def _with_subtypes(schema: Schema, name: str | None) -> set[str]:
    found = {name} if name else {label.name for label in schema.labels}
    while more := {label.name for label in schema.labels if found.intersection(label.parents)} - found:
        found |= more
    return found
