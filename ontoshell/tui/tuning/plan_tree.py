"""A plan as a foldable tree, with each step's figures in columns at the right."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets.tree import TreeNode

from ontoshell.model.findings import Span
from ontoshell.model.frozen import frozen
from ontoshell.model.plans import PlanNode
from ontoshell.output.text import visible
from ontoshell.tui import keys
from ontoshell.tui.parts import FoldingTree, Words, clickable, dotted
from ontoshell.tuning.figures import duration

_BAR_CELLS = 12
_NARROWEST_STEP = 38  # cells for a step's name and bar; columns are dropped to keep them
_WIDEST_LINE = 120
_AROUND_THE_STEPS = 4  # lines, for the heading and the details


def compact(number: float) -> str:
    """At most five characters, for a column: 842, 8.4k, 84M."""
    for size, unit in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            scaled = number / size
            return f"{number:.0e}".replace("+", "") if scaled >= 1e3 else f"{_short(scaled)}{unit}"
    return _short(number)


def _short(number: float) -> str:
    return f"{number:.1f}".removesuffix(".0") if number < 10 else f"{number:.0f}"


def _share(node: PlanNode, cells: int) -> Text:
    halves = round(node.share * cells * 2)
    bar = "╺" * (halves % 2) + "━" * (halves // 2)
    return Text.assemble(
        (f"{bar} {node.share:4.0%}" if node.share >= 0.005 else "", "hot" if node.hot else "bar")
    )


def _actual_rows(node: PlanNode) -> Text:
    if node.actuals is None:
        return Text()
    return Text.assemble((compact(node.actuals.rows), "warning" if node.actuals.misestimate else ""))


def _sampled_rows(node: PlanNode) -> Text:
    return Text.assemble(("" if node.sampled_rows is None else compact(node.sampled_rows), "warning"))


def _misestimate(node: PlanNode) -> Text:
    factor = node.actuals.misestimate if node.actuals else None
    if not factor:
        return Text.assemble(("" if factor is None else "▼ none", "warning"))
    return Text.assemble((f"▲{compact(factor)}×" if factor > 1 else f"▼{compact(1 / factor)}×", "warning"))


@frozen
class _Column:
    heading: str
    width: int
    cell: Callable[[PlanNode], Text]
    need: int  # where room is short, the highest goes first


_COST = _Column("cost", 6, lambda node: Text(compact(node.cost)), 3)
_PLANNED = (_Column("rows", 6, lambda node: Text(compact(node.rows)), 1), _COST)
_SAMPLED = _Column("sampled", 8, _sampled_rows, 0)
_PROFILED = (
    _Column(
        "own time", 10, lambda node: Text(duration(node.actuals.own_ms / 1e3) if node.actuals else ""), 1
    ),
    _Column("planned", 9, lambda node: Text(compact(node.rows)), 2),
    _Column("actual", 8, _actual_rows, 0),
    _Column("off by", 8, _misestimate, 1),
    _Column("pages", 7, lambda node: Text(compact(node.actuals.pages) if node.actuals else ""), 2),
    _COST,
)


class PlanTree(FoldingTree[PlanNode]):
    """Plans are deep, so it indents only where one branches, and by one cell."""

    BINDINGS: ClassVar[list[BindingType]] = keys.PLAN.bindings

    def __init__(self) -> None:
        super().__init__()
        self.plan: PlanNode | None = None
        self.postgres = False
        self._has_sampled = False

    def show(self, plan: PlanNode | None) -> None:
        self.plan = plan
        self._has_sampled = bool(plan and any(node.sampled_rows is not None for node in plan.walk()))
        self.clear()
        if plan:
            self._add(self.root, plan)
            self.call_after_refresh(self._reveal_hot_spot)

    def action_postgres(self) -> None:
        self.postgres = not self.postgres
        self.refresh()

    def action_hot_spot(self) -> None:
        self.root.expand_all()
        self.move_cursor(self._hot_spot())

    def heading(self) -> Text:
        heading = self._with_figures(Text("step"), Text("share"), lambda column: Text(column.heading))
        return Text.assemble((heading.plain, "muted"))

    def get_label_width(self, node: TreeNode[PlanNode]) -> int:
        return 0  # Lines are cut to fit, so there is nothing to scroll sideways to.

    def render_line(self, y: int) -> Strip:
        line = y + self.scroll_offset.y
        node = self.get_node_at_line(line)
        if node is None or (step := node.data) is None:
            return Strip.blank(self.size.width, self.rich_style)
        leaf = "─" if len(node.siblings) > 1 else "·"
        fold = leaf if not node.allow_expand else "▾" if node.is_expanded else "▸"
        label = Text.assemble(
            clickable(Text.assemble((_guides(node) + fold, "muted")), toggle=True),
            (" ◆ ", "hot") if step.hot else " ",
            Text(visible(step.postgres)) if self.postgres else _title(step.title),
            ("" if self.postgres else _where(step), "muted"),
        )
        roomy = self.size.width > _NARROWEST_STEP
        share = _share(step, min(_BAR_CELLS, self.size.width // 9) if roomy else 0)
        text = clickable(self._with_figures(label, share, lambda column: column.cell(step)), line=line)
        style = self.rich_style
        if self.has_focus and line == self.cursor_line:
            style += self.app.console.get_style("selection")
        return (
            Strip(text.render(self.app.console)).apply_style(style).adjust_cell_length(self.size.width, style)
        )

    def _with_figures(self, label: Text, share: Text, cell: Callable[[_Column], Text]) -> Text:
        """A short bar leaves its room to the label."""
        room = min(_WIDEST_LINE, self.size.width - self.styles.scrollbar_size_vertical - 1)
        columns = list(_PROFILED if self.plan and self.plan.actuals else _PLANNED)
        if self._has_sampled:
            columns.insert(1, _SAMPLED)
        while (
            len(columns) > 1 + self._has_sampled
            and room - sum(column.width for column in columns) < _NARROWEST_STEP
        ):
            columns.remove(max(reversed(columns), key=lambda column: column.need))
        figures = Text(" ") + share
        for column in columns:
            text = cell(column)
            figures.append(" " * (column.width - text.cell_len)).append(text)
        label.truncate(max(1, room - figures.cell_len), overflow="ellipsis", pad=True)
        return label + figures

    def _hot_spot(self) -> TreeNode[PlanNode] | None:
        nodes = (self.get_node_at_line(line) for line in range(self.last_line + 1))
        return next((node for node in nodes if node and node.data and node.data.hot), None)

    def _reveal_hot_spot(self) -> None:
        if (node := self._hot_spot()) and self.size.height > 1:
            self.scroll_to(y=max(0, node.line + 2 - self.size.height), animate=False)

    def _add(self, parent: TreeNode[PlanNode], step: PlanNode) -> None:
        node = parent.add(Text(), step, expand=True, allow_expand=bool(step.children))
        for child in step.children:
            self._add(node, child)


def _guides(node: TreeNode[PlanNode]) -> str:
    guides, signs = "", "├└"
    while node.parent:
        if len(node.parent.children) > 1:
            guides = signs[node.is_last] + guides
        node, signs = node.parent, "│ "
    return guides


def _where(step: PlanNode) -> str:
    return visible(f" where {' AND '.join(step.filters)}") if step.filters else ""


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

    @dataclass
    class StepChosen(Message):
        """The text of the step under the cursor. There are no spans once the tree has lost the focus."""

        statement: str
        spans: tuple[Span, ...]

    def __init__(self, plan: PlanNode | None = None) -> None:
        super().__init__()
        self.steps = PlanTree()
        self.steps.show(plan)
        self.details = Words(classes="details")
        self._heading = _Heading(self.steps)
        self._has_marked = False

    def compose(self) -> ComposeResult:
        yield from (self._heading, self.steps, self.details)

    @property
    def wanted_height(self) -> int:
        return _AROUND_THE_STEPS + sum(1 for _ in self.steps.plan.walk()) if self.steps.plan else 0

    def show(self, plan: PlanNode | None) -> None:
        if plan != self.steps.plan:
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
        step = node.data if self.steps.has_focus and node else None
        if step or self._has_marked:
            statement = self.steps.plan.statement if self.steps.plan else ""
            self.post_message(self.StepChosen(statement, step.spans if step else ()))
        self._has_marked = step is not None
        if step is None:
            self.details.show(None)
            return
        postgres = Text.assemble((visible(step.postgres), "accent"))
        self.details.show(dotted(visible(step.title) + _where(step), postgres, *map(visible, step.details)))
