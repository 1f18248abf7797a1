"""A plan as a foldable tree, with each step's figures in columns at the right."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets.tree import TreeNode

from ontoshell.model.plans import PlanNode
from ontoshell.output.text import visible
from ontoshell.tui import keys
from ontoshell.tui.parts import FoldingTree, Words, dotted
from ontoshell.tuning.figures import duration

_BAR_CELLS = 8
_NARROWEST_TITLE = 28
_DEEPEST_INDENT = 2 / 3  # of the title's room; a line indented further scrolls instead


def compact(number: float) -> str:
    """At most five characters, for a column: 842, 8.4k, 84M."""
    for size, unit in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            scaled = number / size
            return f"{number:.0e}".replace("+", "") if scaled >= 1e3 else f"{_short(scaled)}{unit}"
    return _short(number)


def _short(number: float) -> str:
    return f"{number:.1f}".removesuffix(".0") if number < 10 else f"{number:.0f}"


def _bar(node: PlanNode) -> Text:
    halves = round(node.share * _BAR_CELLS * 2)
    bar = "━" * (halves // 2) + "╸" * (halves % 2)
    share = f" {node.share:4.0%}" if node.share >= 0.005 else "     "
    return Text.assemble((bar.ljust(_BAR_CELLS) + share, "hot" if node.hot else "bar"))


def _actual_rows(node: PlanNode) -> Text:
    if node.actuals is None:
        return Text()
    return Text.assemble((compact(node.actuals.rows), "warning" if node.actuals.misestimate else ""))


def _misestimate(node: PlanNode) -> Text:
    factor = node.actuals.misestimate if node.actuals else None
    if not factor:
        return Text.assemble(("" if factor is None else "▼ none", "warning"))
    return Text.assemble((f"▲{compact(factor)}×" if factor > 1 else f"▼{compact(1 / factor)}×", "warning"))


@dataclass(frozen=True, slots=True)
class _Column:
    heading: str
    width: int
    cell: Callable[[PlanNode], Text]
    need: int  # where room is short, the highest goes first


_SHARE = _Column("share", _BAR_CELLS + 6, _bar, 0)
_COST = _Column("cost", 6, lambda node: Text(compact(node.cost)), 3)
_PLANNED = (_SHARE, _Column("rows", 6, lambda node: Text(compact(node.rows)), 1), _COST)
_PROFILED = (
    _SHARE,
    _Column("own time", 9, lambda node: Text(duration(node.actuals.own_ms / 1e3) if node.actuals else ""), 1),
    _Column("planned", 8, lambda node: Text(compact(node.rows)), 2),
    _Column("actual", 7, _actual_rows, 0),
    _Column("off by", 8, _misestimate, 1),
    _Column("pages", 6, lambda node: Text(compact(node.actuals.pages) if node.actuals else ""), 2),
    _COST,
)


class PlanTree(FoldingTree[PlanNode]):
    BINDINGS: ClassVar[list[BindingType]] = keys.PLAN.bindings

    def __init__(self) -> None:
        super().__init__()
        self.plan: PlanNode | None = None
        self.postgres = False

    def show(self, plan: PlanNode | None) -> None:
        if plan == self.plan:
            return
        self.plan = plan
        self.clear()
        if plan:
            with self.prevent(self.NodeExpanded):
                self._add(self.root, plan)

    def action_postgres(self) -> None:
        self.postgres = not self.postgres
        self.notify_style_update()  # drops the drawn lines
        self.refresh()

    def action_hot_spot(self) -> None:
        self.root.expand_all()
        lines = (self.get_node_at_line(line) for line in range(self.last_line + 1))
        self.move_cursor(next((node for node in lines if node and node.data and node.data.hot), None))

    def render_label(self, node: TreeNode[PlanNode], base_style: Style, style: Style) -> Text:
        if (step := node.data) is None:
            return Text()
        label = super().render_label(node, base_style, Style())
        title = Text(visible(step.postgres)) if self.postgres else _title(step.title)
        if step.hot:
            title = Text.assemble(("◆ ", "hot"), title)
        if self.has_focus and style.bgcolor:
            title = Text.assemble((title.plain, style))
        label.append(title)
        label.truncate(self._label_room(node), overflow="ellipsis", pad=True)
        return label.append(self._figures(lambda column: column.cell(step)))

    def get_label_width(self, node: TreeNode[PlanNode]) -> int:
        return self._label_room(node) + sum(column.width for column in self._columns)

    def heading(self) -> Text:
        figures = self._figures(lambda column: Text(column.heading))
        return Text("step".ljust(self._title_room), "muted").append(figures)

    def _figures(self, cell: Callable[[_Column], Text]) -> Text:
        figures = Text()
        for column in self._columns:
            text = cell(column)
            figures.append(" " * (column.width - text.cell_len)).append(text)
        return figures

    @property
    def _room(self) -> int:
        return self.size.width - self.styles.scrollbar_size_vertical

    @property
    def _columns(self) -> list[_Column]:
        columns = list(_PROFILED if self.plan and self.plan.actuals else _PLANNED)
        while len(columns) > 2 and self._room - sum(column.width for column in columns) < _NARROWEST_TITLE:
            columns.remove(max(reversed(columns), key=lambda column: column.need))
        return columns

    @property
    def _title_room(self) -> int:
        return max(1, self._room - sum(column.width for column in self._columns))

    def _label_room(self, node: TreeNode[PlanNode]) -> int:
        return self._title_room - min(self.indent_of(node), int(self._title_room * _DEEPEST_INDENT))

    def _add(self, parent: TreeNode[PlanNode], step: PlanNode) -> None:
        node = parent.add(Text(), step, expand=True, allow_expand=bool(step.children))
        for child in step.children:
            self._add(node, child)


def _title(title: str) -> Text:
    text = Text(visible(title))
    text.highlight_regex(r"(?<![\w\[]):[\w`]+|(?<=\w):[\w`]+(?![\w`|*.]*\])", "label")
    text.highlight_regex(r"(?<=\[)[^\]]+(?=\]-)", "type")
    return text


class _Heading(Widget):
    def __init__(self, tree: PlanTree) -> None:
        super().__init__(classes="heading")
        self._plan_tree = tree

    def render(self) -> Text:
        return self._plan_tree.heading() if self._plan_tree.plan else Text()


class PlanView(Vertical):
    """The tree between its column headings and the details of the step under the cursor."""

    def __init__(self, plan: PlanNode | None = None) -> None:
        super().__init__()
        self.steps = PlanTree()
        self.steps.show(plan)
        self.details = Words(classes="details")
        self._heading = _Heading(self.steps)

    def compose(self) -> ComposeResult:
        yield from (self._heading, self.steps, self.details)

    def show(self, plan: PlanNode | None) -> None:
        self.steps.show(plan)
        self._heading.refresh()
        self._describe()

    def on_resize(self) -> None:
        self.call_after_refresh(self._heading.refresh)

    def on_tree_node_highlighted(self) -> None:
        self._describe()

    def on_descendant_focus(self) -> None:
        self._describe()

    def on_descendant_blur(self) -> None:
        self._describe()

    def _describe(self) -> None:
        node = self.steps.cursor_node
        if not (self.steps.has_focus and node and (step := node.data)):
            self.details.show(None)
            return
        loops = f"{step.actuals.loops:,.0f} loops" if step.actuals and step.actuals.loops > 1 else None
        postgres = Text.assemble((visible(step.postgres), "accent"))
        self.details.show(dotted(visible(step.title), postgres, loops, *map(visible, step.details)))
