"""Values as coloured text: on one line for the grid and the graph tree, and spread out for the inspector."""

from collections.abc import Iterator, Mapping
from itertools import islice

from rich.text import Text

from ontoshell.cypher.text import quote_name
from ontoshell.model.values import Node, Path, Relationship, Temporal, Value
from ontoshell.output.captions import Captions
from ontoshell.output.text import visible, visible_lines, width
from ontoshell.output.values import cell_text, literal
from ontoshell.tui.editor.highlighting import cypher_text
from ontoshell.tuning.figures import exactly

_CAPTIONED_STEPS = 50  # more than a cell has room for
_INDENT = "  "


def brief(value: Value, longest: int, captions: Captions) -> str:
    """For a cell that may be cut: what tells one value from the next comes first."""
    if isinstance(value, Path):
        return _path_caption(value, captions).plain[:longest]
    return cell_text(_front(value, longest, captions))[:longest]


def coloured_cell(value: Value, longest: int, captions: Captions) -> Text:
    if isinstance(value, Path):
        return _path_caption(value, captions)[:longest]
    text = brief(value, longest, captions)
    match value:
        case str():
            return Text(text)
        case None:
            return Text.assemble((text, "null"))
        case Temporal():
            return Text.assemble((text, "constant"))
    return cypher_text(text)


def _front(value: Value, longest: int, captions: Captions) -> Value:
    """Enough of it to fill a cell, since a huge value would slow every repaint. A node's name goes first."""
    match value:
        case str() if len(value) > longest:
            return value[:longest] + value[-1]  # The last decides whether it is quoted.
        case list():
            return [_front(item, longest, captions) for item in value[: longest // 2]]
        case Node(id, labels, properties):
            names = [*captions.keys(value), *properties]
            return Node(id, labels, {key: _front(properties[key], longest, captions) for key in names})
    return value


def _path_caption(path: Path, captions: Captions) -> Text:
    steps = islice(zip(path.nodes, path.relationships, path.nodes[1:], strict=False), _CAPTIONED_STEPS)
    rest = [arrow(step, origin) + node_caption(node, captions) for origin, step, node in steps]
    return Text().join([node_caption(path.nodes[0], captions), *rest])


def node_caption(node: Node, captions: Captions) -> Text:
    name = captions.of(node)
    labels = _labels(node)
    return Text.assemble(("(", "punctuation"), labels, " " if labels else "", name, (")", "punctuation"))


def arrow(relationship: Relationship, origin: Node) -> Text:
    """The relationship as seen when walking from `origin`."""
    before, after = ("-[", "]->") if relationship.start == origin.id else ("<-[", "]-")
    return Text.assemble((before, "punctuation"), _type(relationship), (after, "punctuation"))


def spread(value: Value) -> Text:
    """The whole value, a part to a line."""
    if isinstance(value, str):
        return Text(visible_lines(value))
    return Text("\n").join(_spread(value))


def kind_of(value: Value) -> str:
    match value:
        case Path():
            return f"path of {exactly(len(value.relationships), 'relationship')}"
        case list():
            return f"list of {exactly(len(value), 'item')}"
        case str():
            return f"string of {exactly(len(value), 'character')}"
        case Temporal():
            return value.kind
    names = {bool: "boolean", int: "integer", dict: "map", type(None): "null"}
    return names.get(type(value)) or type(value).__name__.lower()


def _spread(value: Value) -> Iterator[Text]:
    match value:
        case Node():
            yield Text.assemble("(", _labels(value), ")", (f"  id {value.id}", "muted"))
            yield from _indented(_entries(value.properties))
        case Relationship():
            ends = f"  id {value.id}, from node {value.start} to node {value.end}"
            yield Text.assemble("[", _type(value), "]", (ends, "muted"))
            yield from _indented(_entries(value.properties))
        case Path():
            yield from _spread(value.nodes[0])
            for origin, step, node in zip(value.nodes, value.relationships, value.nodes[1:], strict=False):
                yield Text.assemble(arrow(step, origin), (f"  id {step.id}", "muted"))
                yield from _indented(_entries(step.properties))
                yield from _spread(node)
        case dict() if value:
            yield from _entries(value)
        case list() if not _fits_inline(value):
            yield from _entries({str(position): item for position, item in enumerate(value)}, "muted")
        case _:
            yield cypher_text(literal(value))


def _entries(entries: Mapping[str, Value], role: str = "property") -> Iterator[Text]:
    widest = max((width(visible(key)) for key in entries), default=0)
    for key, value in entries.items():
        name = Text.assemble((visible(key), role), " " * (widest - width(visible(key)) + 2))
        first, *rest = _spread(value)
        yield name + first
        yield from (Text(" " * name.cell_len) + line for line in rest)


def _fits_inline(items: list[Value]) -> bool:
    return not any(isinstance(item, Node | Relationship | Path | dict | list) for item in items)


def _indented(rows: Iterator[Text]) -> Iterator[Text]:
    return (Text(_INDENT) + row for row in rows)


def _labels(node: Node) -> Text:
    return Text.assemble(("".join(f":{visible(quote_name(label))}" for label in node.labels), "label"))


def _type(relationship: Relationship) -> Text:
    return Text.assemble((f":{visible(quote_name(relationship.type))}", "type"))
