"""A raw result as a terminal report with bar charts, and as Markdown. Both say the same things."""

import re
from collections.abc import Iterator

from ontoshell.bench.results import BenchResult, Cell, QuestionResult, Status, TargetResult
from ontoshell.output.text import aligned, bar, visible
from ontoshell.tuning.figures import exactly

_HEADER = ["variant", "target", "median ms", "p95 ms", "spread", "pages"]
_BAR_CELLS = 24
_MISMATCHES_SHOWN = 3


def terminal_report(result: BenchResult) -> str:
    lines = [visible(line) for line in (result.suite, *_preamble(result))]
    for question in result.questions:
        slowest = max((cell.timing.median for cell in question.cells if cell.status is Status.OK), default=0)
        rows = [[*map(visible, _figures(cell)), _bar(cell, slowest)] for cell in question.cells]
        table = aligned([[*_HEADER, ""], *rows], right=range(2, len(_HEADER)))
        lines += ["", visible(_title(question))]
        lines += [f"  {line}" for line in (*table.split("\n"), *map(visible, _remarks(question)))]
    return "\n".join([*lines, "", *map(visible, _verdict(result))]) + "\n"


def markdown_report(result: BenchResult) -> str:
    lines = [f"# {_escaped(result.suite)}", "", *map(_item, _preamble(result)), ""]
    lines += [_table_row(["question", *_HEADER]), "|---|---|---|--:|--:|--:|--:|"]
    for question in result.questions:
        for position, cell in enumerate(question.cells):
            lines.append(_table_row(["" if position else _title(question), *_figures(cell)]))
    for question in result.questions:
        if remarks := list(_remarks(question)):
            lines += ["", f"## {_escaped(question.name)}", "", *map(_item, remarks)]
    return "\n".join([*lines, "", "## Verdict", "", *map(_item, _verdict(result))]) + "\n"


def _preamble(result: BenchResult) -> Iterator[str]:
    yield f"Taken {result.taken}: " + ", ".join(f"{name} {value}" for name, value in result.versions.items())
    method = result.method
    yield (
        f"Up to {method['runs']:g} rounds, a timeout of {method['timeout']:g} s, "
        f"and floats equal to within a relative {method['tolerance']:g}"
    )
    for target in result.targets:
        yield from _target_lines(target)


def _target_lines(target: TargetResult) -> Iterator[str]:
    if target.error:
        yield f"{target.name}: unreachable. {target.error}"
        return
    relationships = sum(count for name, count in target.data.items() if name.startswith("["))
    yield (
        f"{target.name}: {target.engine} on PostgreSQL {target.postgres}, graph {target.graph}, "
        f"{exactly(target.data.get('nodes', 0), 'node')}, {exactly(relationships, 'relationship')}"
    )
    floors = target.floors_ms
    yield f"  floor: {_milliseconds(floors['cypher'])} ms in Cypher, {_milliseconds(floors['sql'])} ms in SQL"
    yield "  " + ", ".join(f"{name}={value}" for name, value in target.settings.items())


def _title(question: QuestionResult) -> str:
    timed = any(cell.status is Status.OK for cell in question.cells)
    return question.name + (" (unverified)" if timed and not question.verified else "")


def _figures(cell: Cell) -> list[str]:
    if cell.status is not Status.OK:
        return [cell.variant, cell.target, cell.status, "", "", ""]
    median, p95, spread = cell.timing
    pages = "" if cell.mean_pages is None else f"{cell.mean_pages:,.0f}"
    return [
        cell.variant,
        cell.target,
        _milliseconds(median),
        _milliseconds(p95),
        f"{spread / median:.0%}",
        pages,
    ]


def _milliseconds(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def _bar(cell: Cell, slowest: float) -> str:
    if cell.status is not Status.OK:
        return ""
    return bar(max(cell.timing.median / slowest, 1 / (8 * _BAR_CELLS)), _BAR_CELLS)


def _remarks(question: QuestionResult) -> Iterator[str]:
    for cell in question.cells:
        if cell.message and cell.status is not Status.VOID:
            yield f"{cell.name}: {cell.status}. {cell.message}"
    for mismatch in question.mismatches[:_MISMATCHES_SHOWN]:
        given = "" if mismatch.parameters == "{}" else f" for {mismatch.parameters}"
        yield f"{mismatch.first} and {mismatch.second} disagree{given}. {mismatch.reason}"
        yield from (f"  {mismatch.first}: {row}" for row in mismatch.only_first)
        yield from (f"  {mismatch.second}: {row}" for row in mismatch.only_second)
    if (more := len(question.mismatches) - _MISMATCHES_SHOWN) > 0:
        yield f"The raw result has {more:,} more of these."
    yield from (f"warning: {warning}" for warning in question.warnings)


def _verdict(result: BenchResult) -> Iterator[str]:
    if gate := result.gate:
        gated = "answers, pages and latency" if gate.latency_gated else "answers and pages"
        yield f"Compared on {gated} with the baseline{f' ({gate.reason})' if gate.reason else ''}."
        yield from (f"  regression: {failure}" for failure in gate.failures)
        yield from (f"  note: {note}" for note in gate.notes)
    causes = [f"{target.name} is unreachable" for target in result.targets if target.error]
    for question in result.questions:
        statuses = {cell.status for cell in question.cells} - {Status.OK, Status.UNREACHABLE}
        causes += [f"{question.name} ({', '.join(sorted(statuses))})"] if statuses else []
    causes += ["the regression gate"] if gate and gate.failures else []
    yield "Passed." if result.passed else f"Failed: {'; '.join(causes)}."


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*|<>\[\]]|(?<!\w)_|_(?!\w)", r"\\\g<0>", visible(text))


def _item(line: str) -> str:
    return f"{'  ' if line.startswith('  ') else ''}- {_escaped(line.strip())}"


def _table_row(cells: list[str]) -> str:
    return f"| {' | '.join(map(_escaped, cells))} |"
