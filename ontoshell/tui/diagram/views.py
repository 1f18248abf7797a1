"""The diagram of a result and that of a schema: the canvas, its legend, and what its keys do."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.message import Message

from ontoshell.model.errors import OntoshellError
from ontoshell.model.values import Node
from ontoshell.output.captions import Captions
from ontoshell.output.drawing import Drawing, Vertex
from ontoshell.output.drawing_formats import WRITERS
from ontoshell.output.text import visible
from ontoshell.tui import keys
from ontoshell.tui.diagram.canvas import Canvas
from ontoshell.tui.dialogs.paths import write_where_asked
from ontoshell.tui.parts import Words, dotted, say, worded
from ontoshell.tui.results.graph_tree import Bundle, GridWanted, NeighboursWanted
from ontoshell.tui.results.inspector import Inspector
from ontoshell.tui.results.report import Report
from ontoshell.tui.results.value_text import coloured_cell
from ontoshell.tuning.figures import exactly

MOST_VERTICES, MOST_EDGES = 200, 300  # past these a diagram is too tangled to read, and slow to lay out
ENDINGS = {"html": "html", "mmd": "mermaid", "dot": "dot", "gv": "dot"}

_SERIES = 8
_LONGEST_DETAILS = 400


def fits(drawing: Drawing) -> bool:
    return len(drawing.vertices) <= MOST_VERTICES and len(drawing.edges) <= MOST_EDGES


class _Roles(dict[str, str]):
    """A group's colour, given out in the order of asking."""

    def __missing__(self, group: str) -> str:
        return self.setdefault(
            group, "muted" if group.startswith("(") else f"series-{len(self) % _SERIES + 1}"
        )


class Diagram(Vertical):
    def __init__(self, drawing: Drawing, labels: Sequence[str]) -> None:
        """`labels` are the graph's. If there are colours enough, each has the same one in every diagram."""
        super().__init__()
        self.drawing, self._roles = drawing, _Roles()
        for group in [*(labels if len(labels) <= _SERIES else ()), *drawing.groups]:
            self._roles[group]
        self.canvas = Canvas(drawing, self._roles)
        self.legend, self.details = Words(classes="legend"), Words(Text(" "), classes="details")

    def compose(self) -> ComposeResult:
        yield from (self.legend, self.canvas, self.details)

    @property
    def vertex(self) -> Vertex | None:
        return None if self.canvas.selected is None else self.drawing.vertices.get(self.canvas.selected)

    def action_hide(self) -> None:
        if self.canvas.selected is not None and len(self.drawing.vertices) > 1:
            self.drawing.remove(self.canvas.selected)
            self.canvas.lay_out()

    @work
    async def action_export(self) -> None:
        await _export(self, self.drawing)


async def _export(asker: Diagram, drawing: Drawing) -> None:
    def format_of(path: Path) -> Callable[[Drawing], str]:
        if (ending := path.suffix.lower().removeprefix(".")) not in ENDINGS:
            raise OntoshellError(f"End the name with one of .{', .'.join(ENDINGS)}.")
        return WRITERS[ENDINGS[ending]]

    def write(path: Path, file: BinaryIO) -> None:
        file.write(format_of(path)(drawing).encode())

    about = "The name's ending picks the format: .html for a page, .mmd for Mermaid, .dot for Graphviz."
    name = "schema.html" if drawing.of_schema else "graph.html"
    if path := await write_where_asked(asker, "Export", about, name, write, format_of):
        say(asker, f"Exported the diagram to {path}.")


class ResultDiagram(Diagram):
    BINDINGS: ClassVar[list[BindingType]] = keys.DIAGRAM.bindings

    def __init__(self, drawing: Drawing, labels: Sequence[str], captions: Captions) -> None:
        super().__init__(drawing, labels)
        self._captions = captions

    def on_mount(self) -> None:
        self.on_canvas_selected()

    def on_canvas_selected(self) -> None:
        counts = Counter(vertex.group for vertex in self.drawing.vertices.values())
        groups = (
            Text.assemble((f"● {name}", self._roles[name]), f" {count}") for name, count in counts.items()
        )
        self.legend.show(dotted(*groups, worded(exactly(len(self.drawing.edges), "relationship"), "muted")))
        if vertex := self.vertex:
            self.details.show(coloured_cell(vertex.node, _LONGEST_DETAILS, self._captions))

    def on_canvas_double_clicked(self) -> None:
        self.action_expand()

    def action_inspect(self) -> None:
        if vertex := self.vertex:
            self.app.push_screen(Inspector(vertex.caption, vertex.node))

    def action_expand(self) -> None:
        if vertex := self.vertex:
            self.post_message(NeighboursWanted(vertex.node, self._add))

    def action_grid(self) -> None:
        self.post_message(GridWanted())

    def _add(self, bundles: Sequence[Bundle]) -> None:
        drawing, before, left_out = self.drawing, len(self.drawing.edges), 0
        for bundle in bundles:
            left_out += bundle.more
            for relationship, node in bundle.steps:
                if relationship.id in drawing.edges or fits(drawing):
                    drawing.add(node, self._captions)
                    drawing.add(relationship, self._captions)
                else:
                    left_out += 1
        if self.is_attached:
            self.canvas.lay_out()
            more = f" {left_out:,} more of this node's are left out." if left_out else ""
            say(self, f"Added {exactly(len(drawing.edges) - before, 'relationship')}.{more}")


class SchemaDiagram(Diagram):
    BINDINGS: ClassVar[list[BindingType]] = keys.SCHEMA_DIAGRAM.bindings

    @dataclass
    class LabelChosen(Message):
        label: str

    def on_canvas_selected(self) -> None:
        if vertex := self.vertex:
            self.details.show(_keys_of(vertex.node))

    def on_canvas_double_clicked(self) -> None:
        self.action_data()

    def action_data(self) -> None:
        if self.vertex and self.vertex.node.labels:
            self.post_message(self.LabelChosen(self.vertex.node.labels[0]))


def schema_report(drawing: Drawing, graph: str, labels: Sequence[str]) -> Report:
    if fits(drawing):
        return Report("Schema", graph, view=lambda: SchemaDiagram(drawing, labels), roomy=True, large=True)
    remedy = "`ontoshell connect DSN -c :schema --format html` writes it as a page."
    return Report("Schema", graph, worded(f"The schema is too large to draw here. {remedy}"))


def _keys_of(label: Node) -> Text:
    named = (
        Text.assemble((visible(key), "property"), (f" {str(kind).lower()}", "muted"))
        for key, kind in label.properties.items()
    )
    return Text(", ").join(named) or worded("no properties", "muted")
