"""What a diagram shows, whatever it is drawn in: a result's elements, or a schema's labels and types."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from ontoshell.model.frozen import frozen
from ontoshell.model.schema import LabelInfo, Schema, TypeInfo
from ontoshell.model.values import Node, Path, Relationship, Row, Value
from ontoshell.output.captions import Captions
from ontoshell.output.text import visible

NO_LABEL = "(no label)"


@frozen
class Vertex:
    """`caption` and `group`, which chooses the colour, are safe and on one line."""

    caption: str
    group: str
    node: Node  # for a label, a stand-in whose properties are the keys' types


@frozen
class Edge:
    start: int
    end: int
    caption: str
    properties: Mapping[str, Value]


@dataclass(slots=True)
class Drawing:
    vertices: dict[int, Vertex] = field(default_factory=dict)
    edges: dict[int, Edge] = field(default_factory=dict)
    of_schema: bool = False

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(vertex.group for vertex in self.vertices.values()))

    def add(self, element: Node | Relationship, captions: Captions) -> None:
        """A relationship's ends are known by their ids alone, until the nodes themselves are added."""
        if isinstance(element, Node):
            group = visible(element.labels[-1]) if element.labels else NO_LABEL
            self.vertices[element.id] = Vertex(captions.of(element), group, element)
            return
        self.edges[element.id] = Edge(element.start, element.end, visible(element.type), element.properties)
        for end in (element.start, element.end):
            self.vertices.setdefault(end, Vertex(f"#{end}", "(not returned)", Node(end, (), {})))

    def remove(self, vertex: int) -> None:
        del self.vertices[vertex]
        self.edges = {key: edge for key, edge in self.edges.items() if vertex not in (edge.start, edge.end)}


def drawing_of_rows(rows: Iterable[Row], captions: Captions, most: int | None = None) -> Drawing:
    """It stops once it has more than `most` nodes."""
    drawing = Drawing()
    for element in (element for row in rows for element in _elements(row)):
        drawing.add(element, captions)
        if most is not None and len(drawing.vertices) > most:
            break
    return drawing


def drawing_of_schema(schema: Schema) -> Drawing:
    drawing = Drawing(of_schema=True)
    numbers: dict[str | None, int] = {}

    def vertex(name: str | None) -> int:
        if name not in numbers:
            number = numbers[name] = len(numbers)
            info = schema.label(name) if name is not None else None
            group = NO_LABEL if name is None else visible(name)
            node = Node(number, () if name is None else (name,), _key_types(info) if info else {})
            drawing.vertices[number] = Vertex(f"{group} {info.count:,}" if info else group, group, node)
        return numbers[name]

    edges = []
    for label in schema.labels:
        below = vertex(label.name)
        edges += [Edge(below, vertex(parent), "is a", {}) for parent in label.parents]
    for kind in schema.types:
        for link in kind.ends:
            caption = f"{visible(kind.name)} {link.count:,}"
            edges.append(Edge(vertex(link.source), vertex(link.target), caption, _key_types(kind)))
    drawing.edges = dict(enumerate(edges))
    return drawing


def _key_types(owner: LabelInfo | TypeInfo) -> dict[str, Value]:
    return {info.name: info.type or "ANY" for info in owner.properties}


def _elements(value: object) -> Iterator[Node | Relationship]:
    if isinstance(value, Node | Relationship):
        yield value
    elif isinstance(value, Path):
        yield from value.nodes
        yield from value.relationships
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _elements(item)
