"""A plan tree as safe plain text."""

from collections.abc import Iterator

from ontoshell.model.plans import PlanNode
from ontoshell.output.text import aligned, bar, clipped, visible, width
from ontoshell.tuning.figures import about, duration

_BAR_CELLS = 10
_WIDEST_TITLE = 80
_WIDEST_FILTER = 120


def plan_text(plan: PlanNode, columns: int | None = None) -> str:
    """A tree with a bar for each node's share. It is made terse if it is wider than `columns`."""
    full = _plan_table(plan, columns, terse=False)
    if columns is None or max(map(width, full.split("\n"))) <= columns:
        return full
    return _plan_table(plan, columns, terse=True)


def _plan_table(plan: PlanNode, columns: int | None, *, terse: bool) -> str:
    cells = _BAR_CELLS // 2 if terse else _BAR_CELLS
    figures = ["rows", "cost", "actual", "own time", "pages"] if plan.actuals else ["rows", "cost"]
    if terse and plan.actuals:
        figures = ["rows", "actual", "own time"]
    rows = [["step", *figures, "share".ljust(cells), ""]]
    filters: dict[int, str] = {}
    for branch, trunk, node in _branches(plan, 2 if terse else 3):
        shown = {"rows": about(node.rows), "cost": about(node.cost)}
        notes = ["◆" if terse else "hot spot"] if node.hot else []
        if node.sampled_rows is not None:
            notes.append(f"{'sample' if terse else 'the sample shows'} {about(node.sampled_rows)}")
        if actuals := node.actuals:
            shown["actual"], shown["pages"] = f"{actuals.rows:,.0f}", f"{actuals.pages:,}"
            shown["own time"] = duration(actuals.own_ms / 1000)
            notes += [_misestimate(actuals.misestimate, terse)] if actuals.misestimate is not None else []
        step = branch + clipped(visible(node.title), _WIDEST_TITLE)
        note = (" " if terse else ", ").join(notes)
        rows.append([step, *(shown.get(name, "") for name in figures), bar(node.share, cells), note])
        if node.filters:
            indent = trunk + ("│ " if node.children else "  ")
            text = visible(f"{indent}where {' AND '.join(node.filters)}")
            filters[len(rows) - 1] = clipped(text, columns or len(indent) + _WIDEST_FILTER)
    lines = aligned(rows, right=range(1, len(rows[0]) - 1)).split("\n")
    return "\n".join(f"{line}\n{filters[at]}" if at in filters else line for at, line in enumerate(lines))


def _misestimate(factor: float, terse: bool) -> str:
    if factor == 0:
        return "▼" if terse else "no rows came"
    times = about(factor if factor > 1 else 1 / factor)
    if terse:
        return f"{'▲' if factor > 1 else '▼'}{times}×"
    return f"{times}× {'more' if factor > 1 else 'fewer'} rows"


def _branches(
    node: PlanNode, indent: int, branch: str = "", trunk: str = ""
) -> Iterator[tuple[str, str, PlanNode]]:
    yield branch, trunk, node
    for position, child in enumerate(node.children, 1):
        fork, below = ("└", " ") if position == len(node.children) else ("├", "│")
        yield from _branches(
            child, indent, f"{trunk}{fork.ljust(indent - 1, '─')} ", trunk + below.ljust(indent)
        )
