"""An import plan as text."""

from ontoshell.output.text import aligned, clipped, visible
from ontoshell.output.values import cell_text
from ontoshell.transfer.columns import Column
from ontoshell.transfer.import_plan import ImportPlan
from ontoshell.transfer.import_request import SKIP
from ontoshell.transfer.progress import counted

_EXAMPLE_CELLS = 24


def type_shown(plan: ImportPlan, column: Column) -> str:
    if column not in (*plan.properties.values(), *plan.ends):
        return SKIP
    if any(question.column == column.name for question in plan.questions):
        return "?"
    return column.type.name if column.type else " or ".join(sorted(column.value_types)).lower()


def plan_lines(plan: ImportPlan) -> list[str]:
    """A heading, then a line for each column. They are safe to print."""
    rows = [["column", "type", "values", "example", ""]]
    for column in plan.columns.values():
        example = "" if column.example is None else clipped(cell_text(column.example), _EXAMPLE_CELLS)
        cells = [visible(column.name), type_shown(plan, column), f"{column.filled:,}", example]
        rows.append([*cells, visible("; ".join(_remarks(plan, column)))])
    return aligned(rows, right=[2]).splitlines()


def plan_text(plan: ImportPlan) -> str:
    title = visible(f"{plan.table.source.name} has {counted(plan.rows, 'row')}.")
    return "\n".join([title, *(plan_lines(plan) if plan.rows else ())])


def _remarks(plan: ImportPlan, column: Column) -> list[str]:
    ends = zip(("from", "to"), plan.request.ends, plan.ends, strict=False)
    remarks = [f"{side} {end.label}.{end.key}" for side, end, each in ends if each is column]
    for key, each in plan.properties.items():
        if each is column:
            remarks += ["key"] * (key == plan.key) + [f"stored as {key}"] * (key != column.name)
    return remarks + [column.note] * bool(column.note)
