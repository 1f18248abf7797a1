"""A result's paths and nodes as a tree, which grows by a node's neighbourhood wherever it is opened."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.message import Message
from textual.widgets.tree import TreeNode

from ontoshell.model.frozen import frozen
from ontoshell.model.values import Node, Path, Relationship, Row, Value
from ontoshell.output.captions import Captions
from ontoshell.tui import keys
from ontoshell.tui.key_order import hold_keys
from ontoshell.tui.parts import FoldingTree
from ontoshell.tui.results.inspector import Inspector
from ontoshell.tui.results.value_text import arrow, node_caption

DRAWN_ROWS = 200


@dataclass(slots=True)
class Stop:
    """A node, and the relationship by which the walk came to it."""

    node: Node
    via: Relationship | None = None
    explored: bool = False


@frozen
class Bundle:
    """A node's relationships of one type in one direction, and how many more there are."""

    steps: Sequence[tuple[Relationship, Node]]
    more: int


@dataclass
class NeighboursWanted(Message):
    node: Node
    then: Callable[[Sequence[Bundle]], None]


@dataclass
class GridWanted(Message):
    release_keys: Callable[[], None] = field(default_factory=hold_keys)  # The next key is for the new view.


class GraphTree(FoldingTree[Stop]):
    BINDINGS: ClassVar[list[BindingType]] = keys.GRAPH.bindings

    def __init__(self, paths: Sequence[Path], captions: Captions) -> None:
        super().__init__()
        self._captions = captions
        self.auto_expand = False
        self.guide_depth = 3
        for path in paths:  # Paths that start alike share their first lines.
            place = self._reach(self.root, None, path.nodes[0])
            for relationship, node in zip(path.relationships, path.nodes[1:], strict=True):
                place = self._reach(place, relationship, node)
        self._open_drawn(self.root)

    def add_neighbours(self, place: TreeNode[Stop], bundles: Sequence[Bundle]) -> None:
        assert place.data
        place.data.explored = True
        for bundle in bundles:
            for relationship, node in bundle.steps:
                if relationship.id != _id(place.data.via):
                    self._reach(place, relationship, node)
            if bundle.more:
                place.add_leaf(Text.assemble((f"… and {bundle.more:,} more of this type", "muted")))
        if not place.children:
            place.add_leaf(Text.assemble(("no other relationships", "muted")))
        place.expand()

    def action_unfold(self) -> None:
        place = self.cursor_node
        if place and place.is_expanded and place.data and not place.data.explored:
            self._explore(place)
        else:
            super().action_unfold()

    def on_tree_node_expanded(self, event: FoldingTree.NodeExpanded[Stop]) -> None:
        if not event.node.children:
            self._explore(event.node)

    def action_inspect(self) -> None:
        place = self.cursor_node
        if place is None or place.data is None:
            return
        stop, origin = place.data, place.parent and place.parent.data
        value = Path((origin.node, stop.node), (stop.via,)) if origin and stop.via else stop.node
        self.app.push_screen(Inspector(node_caption(stop.node, self._captions).plain, value))

    def action_grid(self) -> None:
        self.post_message(GridWanted())

    def _explore(self, place: TreeNode[Stop]) -> None:
        if place.data:
            self.post_message(NeighboursWanted(place.data.node, partial(self.add_neighbours, place)))

    def _reach(self, place: TreeNode[Stop], via: Relationship | None, node: Node) -> TreeNode[Stop]:
        for child in place.children:
            if child.data and (child.data.node.id, _id(child.data.via)) == (node.id, _id(via)):
                return child
        label = node_caption(node, self._captions)
        if via and place.data:
            label = arrow(via, place.data.node) + label
        if any(stop.node.id == node.id for stop in _way_to(place)):
            label.append(" ↺ met above", "muted")
        return place.add(label, Stop(node, via))

    def _open_drawn(self, place: TreeNode[Stop]) -> None:
        for child in place.children:
            if child.children:
                child.expand()
                self._open_drawn(child)


def paths_in(rows: Sequence[Row]) -> list[Path]:
    """Each row's paths, its relationships chained up between its nodes, and its other nodes alone."""
    return [path for row in islice(rows, DRAWN_ROWS) for path in _row_paths(list(_elements(list(row))))]


def _row_paths(elements: Sequence[Node | Relationship | Path]) -> Iterator[Path]:
    nodes = {node.id: node for node in elements if isinstance(node, Node)}
    paths = [path for path in elements if isinstance(path, Path)]
    drawn = {step.id for path in paths for step in path.relationships}
    left = {r.id: r for r in elements if isinstance(r, Relationship) and r.id not in drawn}

    def grow(path: Path) -> Iterator[Path]:
        yield path
        here = path.nodes[-1].id
        while step := next((r for r in left.values() if here in (r.start, r.end)), None):
            del left[step.id]
            other = step.end if step.start == here else step.start
            node = nodes.get(other) or Node(other, (), {})
            yield from grow(Path((*path.nodes, node), (*path.relationships, step)))

    for node in nodes.values():
        if not any(node.id == seen.id for path in paths for seen in path.nodes):
            paths += grow(Path((node,), ()))
    while left:
        paths += grow(Path((Node(next(iter(left.values())).start, (), {}),), ()))
    yield from paths


def _elements(value: Value) -> Iterator[Node | Relationship | Path]:
    if isinstance(value, Node | Relationship | Path):
        yield value
    elif isinstance(value, list | dict):
        for item in islice(value.values() if isinstance(value, dict) else value, DRAWN_ROWS):
            yield from _elements(item)


def _way_to(place: TreeNode[Stop] | None) -> Iterator[Stop]:
    while place and place.data:
        yield place.data
        place = place.parent


def _id(relationship: Relationship | None) -> int | None:
    return None if relationship is None else relationship.id
