"""The schema browser: graphs, and the labels, types, properties and indexes of the one in use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from rich.style import Style
from rich.text import Text
from textual.binding import BindingType
from textual.message import Message
from textual.widgets.tree import TreeNode

from ontoshell.cypher.text import quote_name
from ontoshell.model.frozen import frozen
from ontoshell.model.schema import IndexInfo, LabelInfo, PropertyInfo, Schema, TypeInfo
from ontoshell.output.text import visible
from ontoshell.tui import keys
from ontoshell.tui.parts import FoldingTree
from ontoshell.tui.tuning.plan_tree import compact

Info = TypeVar("Info", LabelInfo, TypeInfo)
_SAMPLE = "LIMIT 25"


@frozen
class Entry:
    note: str = ""  # shown dimly at the right
    insert: str = ""
    sample: str = ""
    graph: str = ""
    owner: LabelInfo | TypeInfo | None = None


class SchemaTree(FoldingTree[Entry]):
    BINDINGS: ClassVar[list[BindingType]] = keys.SCHEMA.bindings

    @dataclass
    class Chosen(Message):
        entry: Entry

    @dataclass
    class SampleWanted(Message):
        statement: str

    @dataclass
    class DescriptionWanted(Message):
        owner: LabelInfo | TypeInfo

    class DiagramWanted(Message):
        pass

    class ReloadWanted(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[object, ...] = ()

    def show(self, graphs: Sequence[str], current: str, schema: Schema) -> None:
        """What was folded or unfolded stays so."""
        if self._shown == (shown := (tuple(graphs), current, schema)):
            return
        self._shown = shown
        folds = {way: node.is_expanded for way, node in _ways(self.root) if node.children}
        self.clear()
        listed = self._section("Graphs", len(graphs))
        for name in graphs:
            mark, role = ("● ", "accent") if name == current else ("  ", "")
            listed.add_leaf(_named(mark + name, role), Entry(graph=name))
        labels = self._section("Labels", len(schema.labels))
        for label in _tops(schema.labels):
            self._add_label(labels, label, schema)
        types = self._section("Relationships", len(schema.types))
        for kind in _tops(schema.types):
            self._add_type(types, kind, schema)
        indexes = self._section("Indexes", len(schema.own_indexes))
        for index in schema.own_indexes:
            note = "unique" if index.unique else index.kind.lower().removeprefix("range")
            indexes.add_leaf(_index_text(index), Entry(note, quote_name(index.name)))
        with self.prevent(self.NodeExpanded, self.NodeCollapsed):
            for way, node in _ways(self.root):
                if way in folds and folds[way] != node.is_expanded:
                    node.toggle()

    def action_choose(self) -> None:
        if (node := self.cursor_node) and node.data and (node.data.insert or node.data.graph):
            self.post_message(self.Chosen(node.data))
        else:
            self.action_toggle_node()

    def action_sample(self) -> None:
        if (node := self.cursor_node) and node.data and node.data.sample:
            self.post_message(self.SampleWanted(node.data.sample))

    def action_describe(self) -> None:
        node = self.cursor_node
        while node and not (node.data and node.data.owner):
            node = node.parent
        if node and node.data and node.data.owner:
            self.post_message(self.DescriptionWanted(node.data.owner))

    def action_diagram(self) -> None:
        self.post_message(self.DiagramWanted())

    def action_reload(self) -> None:
        self.post_message(self.ReloadWanted())

    def render_label(self, node: TreeNode[Entry], base_style: Style, style: Style) -> Text:
        label = super().render_label(node, base_style, style if self.has_focus else Style())
        room = self._room(node)
        note = node.data.note if node.data else ""
        if label.cell_len + len(note) >= room and not note[:1].isdigit():
            note = ""
        label.truncate(max(1, room - len(note) - bool(note)), overflow="ellipsis", pad=True)
        return label.append(f" {note}" if note else "", "muted")

    def get_label_width(self, node: TreeNode[Entry]) -> int:
        return self._room(node)

    def _room(self, node: TreeNode[Entry]) -> int:
        room, above = self.size.width - self.styles.scrollbar_size_vertical - 1, node.parent
        while above and above.parent:
            room, above = room - self.guide_depth, above.parent
        return max(1, room)

    def _section(self, title: str, count: int) -> TreeNode[Entry]:
        return self.root.add(
            _named(title if count else f"  {title}", "bold"),
            Entry(str(count)),
            expand=True,
            allow_expand=count > 0,
        )

    def _add_label(self, parent: TreeNode[Entry], label: LabelInfo, schema: Schema) -> None:
        name = quote_name(label.name)
        text = _named(label.name, "label")
        if label.abstract:
            text.stylize("italic")
            text.append(" abstract", "muted")
        subtypes = [other for other in schema.labels if label.name in other.parents]
        entry = Entry(compact(label.count), name, f"MATCH (n:{name}) RETURN n {_SAMPLE}", owner=label)
        node = parent.add(
            text,
            entry,
        )
        for subtype in subtypes:
            self._add_label(node, subtype, schema)
        _add_declared(node, label, schema.indexes)

    def _add_type(self, parent: TreeNode[Entry], kind: TypeInfo, schema: Schema) -> None:
        name = quote_name(kind.name)
        link = max(kind.links, key=lambda link: link.count, default=None)
        source, target = (
            _pattern_label(end) for end in ((link.source, link.target) if link else (None, None))
        )
        sample = f"MATCH (a{source})-[r:{name}]->(b{target}) RETURN a, r, b {_SAMPLE}"
        node = parent.add(_named(kind.name, "type"), Entry(compact(kind.count), name, sample, owner=kind))
        for subtype in schema.types:
            if kind.name in subtype.parents:
                self._add_type(node, subtype, schema)
        for link in kind.ends:
            ends = (_named(end or "()", "label") for end in (link.source, link.target))
            node.add_leaf(Text("→").join(ends), Entry(compact(link.count)))
        _add_declared(node, kind, schema.indexes)


def _add_declared(node: TreeNode[Entry], owner: LabelInfo | TypeInfo, indexes: Sequence[IndexInfo]) -> None:
    for role in owner.roles:
        player = Text(": ") + _named(role.player, "label") if role.player else Text()
        node.add_leaf(Text.assemble(_named(role.name, "parameter"), player), Entry("role", role.name))
    for rule in owner.rules:
        node.add_leaf(_named(rule, "keyword"), Entry("rule"))
    indexed = {key for index in indexes if index.label == owner.name for key in index.properties}
    for info in owner.properties:
        node.add_leaf(
            _property_text(info, info.name in indexed), Entry(info.sized_type.lower(), quote_name(info.name))
        )
    node.allow_expand = bool(node.children)


def _property_text(info: PropertyInfo, indexed: bool) -> Text:
    text = _named(info.name, "property")
    if info.required:
        text.append("!", "warning")
    if info.key:
        text.append(" key", "accent")
    if indexed:
        text.append(" ◈", "accent")
    if info.inherited_from:
        text.append(f" ↑{visible(info.inherited_from)}", "muted")
    return text


def _index_text(index: IndexInfo) -> Text:
    owner = _named(index.label, "type" if index.on_relationships else "label")
    return Text.assemble(owner, ".", _named(", ".join(index.properties), "property"))


def _named(name: str, role: str) -> Text:
    return Text.assemble((visible(name), role))


def _pattern_label(label: str | None) -> str:
    return f":{quote_name(label)}" if label else ""


def _tops(infos: Sequence[Info]) -> list[Info]:
    names = {info.name for info in infos}
    return [info for info in infos if names.isdisjoint(info.parents)]


def _ways(
    node: TreeNode[Entry], way: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], TreeNode[Entry]]]:
    for child in node.children:
        here = (*way, str(child.label))
        yield here, child
        yield from _ways(child, here)
