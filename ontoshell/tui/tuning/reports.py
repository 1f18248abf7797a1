"""What the tuning loop found, as reports for the results pane."""

from collections.abc import Mapping, Sequence
from functools import partial

from rich.text import Text
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from ontoshell.model.assessment import Assessment
from ontoshell.model.plans import PlanNode
from ontoshell.model.values import Row
from ontoshell.output.reports import counters_text
from ontoshell.output.text import visible
from ontoshell.output.values import literal
from ontoshell.tui.editor.highlighting import cypher_text, one_line
from ontoshell.tui.parts import Words, dotted, lines, worded
from ontoshell.tui.results.report import Report
from ontoshell.tui.tuning.plan_tree import PlanView
from ontoshell.tui.tuning.wording import figure, figures, finding_line
from ontoshell.tuning.comparison import Comparison, Measurement
from ontoshell.tuning.figures import about, duration, exactly
from ontoshell.tuning.profiling import Profile
from ontoshell.tuning.what_if import WhatIf
from ontoshell.tuning.why_empty import Diagnosis

_DIFFERING_ROWS = 4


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
    return Report("Profile", "", lines(summary, write), view=view, roomy=True)


def preview_report(counters: Mapping[str, int]) -> Report:
    outcome = worded("This was a preview: it was rolled back, and nothing is changed.", "accent")
    return Report("Preview", "", lines(worded(counters_text(counters), "bold"), outcome))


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
        return Horizontal(
            _side("Now", figure(about(trial.cost_before), "cost "), trial.plan_before),
            _side("With the index", figure(about(trial.cost_after), "cost "), trial.plan_after),
        )

    return Report(
        "What if", "", worded(trial.summary, "success" if trial.used else ""), view=view, roomy=True
    )


def comparison_report(comparison: Comparison) -> Report:
    difference = comparison.difference

    def view() -> Widget:
        left, right = (difference.only_left, difference.only_right) if difference else ((), ())
        return Horizontal(
            _side("Pinned", _measured(comparison.pinned, left), comparison.pinned.plan),
            _side("Current", _measured(comparison.current, right), comparison.current.plan),
        )

    summary = worded(comparison.summary, "warning" if difference else "success")
    return Report("Comparison", "", summary, view=view, roomy=True)


def _measured(side: Measurement, only_here: Sequence[Row]) -> Text:
    statement = one_line(side.query.text)
    statement.truncate(200, overflow="ellipsis")
    numbers = dotted(
        figure(duration(side.seconds)),
        None if side.cost is None else figure(about(side.cost), "cost "),
        None if side.pages is None else figure(f"{side.pages:,}", after=" pages"),
        exactly(len(side.answer.rows), "row"),
        counters_text(side.counters) if side.counters else None,
        *(worded(f"{name} = {value}", "accent") for name, value in side.query.settings.items()),
    )
    rows = [worded("only here: ", "warning") + _row_text(row) for row in only_here[:_DIFFERING_ROWS]]
    return lines(numbers, *rows, statement)


def _row_text(row: Row) -> Text:
    text = cypher_text(", ".join(map(literal, row))[:200])
    text.truncate(100, overflow="ellipsis")
    return text


def _side(title: str, text: Text, plan: PlanNode | None) -> Widget:
    side = Vertical(Words(text), PlanView(plan), classes="side")
    side.border_title = visible(title)
    return side
