"""What the tuning loop found, as reports for the results pane."""

from collections.abc import Sequence
from functools import partial

from rich.text import Text
from textual.containers import Grid, Vertical
from textual.content import Content
from textual.widget import Widget

from ontoshell.model.assessment import Assessment
from ontoshell.model.frozen import frozen
from ontoshell.model.plans import PlanNode
from ontoshell.model.values import Row, Value
from ontoshell.output.captions import Captions
from ontoshell.output.reports import counters_text
from ontoshell.output.text import visible
from ontoshell.output.values import literal
from ontoshell.tui.editor.highlighting import cypher_text, one_line
from ontoshell.tui.parts import Words, dotted, lines, worded
from ontoshell.tui.results.report import Report
from ontoshell.tui.results.value_text import coloured_cell
from ontoshell.tui.tuning.plan_tree import PlanView
from ontoshell.tui.tuning.wording import figure, figures, finding_line
from ontoshell.tuning.figures import about, duration, exactly
from ontoshell.tuning.tools.comparison import Comparison, Measurement
from ontoshell.tuning.tools.profiling import Profile
from ontoshell.tuning.tools.what_if import WhatIf
from ontoshell.tuning.tools.why_empty import Diagnosis

_DIFFERING_ROWS = 3
_LONGEST_CELL = 100
_AROUND_A_PROFILE = 3  # lines, for the summary, the heading and a step's details


@frozen
class _Side:
    title: str
    text: Text
    plan: PlanNode | None
    only_here: Sequence[Row] = ()


def plan_report(assessment: Assessment) -> Report:
    summary = figures(assessment) or worded("There is nothing to estimate.", "muted")
    text = lines(summary, *map(finding_line, assessment.findings))
    return Report(
        "Plan", "not run", text, view=partial(PlanView, assessment.plan) if assessment.plan else None
    )


def profile_report(profile: Profile) -> Report:
    summary = dotted(
        figure(f"{profile.rows:,}", after=" row" if profile.rows == 1 else " rows"),
        figure(duration(profile.execution_ms / 1000), "ran in "),
        figure(duration(profile.planning_ms / 1000), "planned in "),
        figure(f"{profile.pages:,}", after=" page" if profile.pages == 1 else " pages"),
    )
    write = dotted(counters_text(profile.counters), worded(profile.note, "accent")) if profile.write else None
    view = partial(PlanView, profile.plan) if profile.plan else None
    steps = sum(1 for _ in profile.plan.walk()) if profile.plan else 0
    height = steps + _AROUND_A_PROFILE + profile.write
    return Report("Profile", "", lines(summary, write), view=view, roomy=True, height=height)


def diagnosis_report(diagnosis: Diagnosis) -> Report:
    widest = max((len(step.count) for step in diagnosis.steps), default=0)
    steps = [
        Text.assemble(
            ("✓ ", "success") if step.rows else ("✗ ", "error"),
            (step.count.rjust(widest), "muted" if step.rows else "error"),
            "  ",
            cypher_text(step.description),
        )
        for step in diagnosis.steps
    ]
    return Report("Why empty?", "", lines(worded(diagnosis.summary, "bold"), Text(), *steps))


def what_if_report(trial: WhatIf) -> Report:
    def view() -> Widget:
        return _side_by_side(
            _Side("Now", figure(about(trial.cost_before), "cost "), trial.plan_before),
            _Side("With the index", figure(about(trial.cost_after), "cost "), trial.plan_after),
        )

    return Report(
        "What if", "", worded(trial.summary, "success" if trial.used else ""), view=view, roomy=True
    )


def comparison_report(comparison: Comparison) -> Report:
    difference = comparison.difference

    def title(name: str, side: Measurement) -> str:
        apart = comparison.pinned.query.connection != comparison.current.query.connection
        return f"{name}, on {side.query.connection}" if apart else name

    def view() -> Widget:
        left, right = (difference.only_left, difference.only_right) if difference else ((), ())
        return _side_by_side(
            _Side(
                title("Pinned", comparison.pinned), _measured(comparison.pinned), comparison.pinned.plan, left
            ),
            _Side(
                title("Current", comparison.current),
                _measured(comparison.current),
                comparison.current.plan,
                right,
            ),
        )

    summary = worded(comparison.summary, "warning" if difference else "success")
    return Report("Comparison", "", summary, view=view, roomy=True)


def _measured(side: Measurement) -> Text:
    statement = one_line(side.query.text)
    statement.truncate(150, overflow="ellipsis")
    numbers = dotted(
        figure(duration(side.seconds)),
        None if side.cost is None else figure(about(side.cost), "cost "),
        None if side.pages is None else figure(f"{side.pages:,}", after=" page" + "s" * (side.pages != 1)),
        exactly(len(side.answer.rows), "row"),
        counters_text(side.counters) if side.counters else None,
        *(worded(f"{name} = {value}", "accent") for name, value in side.query.settings.items()),
    )
    return lines(statement, numbers)


def _only_here(rows: Sequence[Row]) -> Text:
    distinct = list({literal(list(row)): row for row in rows}.values())[:_DIFFERING_ROWS]
    cells = (Text(", ").join(_cell(value) for value in row) for row in distinct)
    return lines(*(worded("only here: ", "warning") + text for text in cells))


def _cell(value: Value) -> Text:
    if isinstance(value, str):
        return cypher_text(literal(value)[:_LONGEST_CELL])
    return coloured_cell(value, _LONGEST_CELL, Captions())


def _side_by_side(*sides: _Side) -> Widget:
    """The plans start on the same line, however long the words above them."""
    tops = [Vertical(Words(side.text), Words(_only_here(side.only_here), classes="rows")) for side in sides]
    for top, side in zip(tops, sides, strict=True):
        top.add_class("side").border_title = Content(visible(side.title))
    return Grid(*tops, *(PlanView(side.plan) for side in sides), classes="sides")
