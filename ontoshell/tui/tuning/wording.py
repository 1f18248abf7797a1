"""Verdicts, figures and findings as coloured text, for the tuning pane, the guard and the results alike."""

from rich.text import Text

from ontoshell.model.assessment import Assessment
from ontoshell.model.findings import Finding, Severity, Span
from ontoshell.output.text import visible
from ontoshell.tui.parts import dotted, worded
from ontoshell.tuning.figures import about, row_figure, time_range

_CONTEXT = 50


def figure(number: str, before: str = "", after: str = "") -> Text:
    return Text.assemble((before, "muted"), (number, "bold"), (after, "muted"))


def figures(assessment: Assessment) -> Text:
    rows = cost = touched = None
    if words := row_figure(assessment):
        rows = figure(words[1], words[0], words[2])
    if assessment.estimated_cost is not None:
        cost = figure(about(assessment.estimated_cost), "cost ")
    if assessment.rows_touched is not None:
        touched = figure(about(assessment.rows_touched), after=" touched")
    guess = worded("a guess", "warning") if assessment.missing_parameters and (rows or cost) else None
    effects = [worded(effect, "accent") for effect in assessment.effects]
    return dotted(
        *effects, rows, cost, guess, touched, assessment.seconds and figure(time_range(assessment.seconds))
    )


def finding_line(finding: Finding) -> Text:
    sign = "▲" if finding.severity is Severity.WARNING else "●"
    return Text.assemble((f"{sign} {finding.code} ", finding.severity.value), visible(finding.message))


def pointed_at(text: str, span: Span, role: str) -> Text:
    """The span's first line with the span underlined, which, unlike carets, survives wrapping."""
    before = text[: span.start].rpartition("\n")[2].lstrip()
    line = text[span.start : span.start + 2 * _CONTEXT + 1].partition("\n")[0]
    marked, after = line[: span.end - span.start], line[span.end - span.start :]
    return Text.assemble(
        ("  …" if len(before) > _CONTEXT else "  ") + visible(before[-_CONTEXT:]),
        (visible(marked) or "␣", f"mark.{role}"),
        visible(after) + ("…" if len(line) > 2 * _CONTEXT else ""),
    )
