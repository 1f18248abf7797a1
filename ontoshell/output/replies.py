"""What a colon command or a prefix gives back, as safe text for people and as a record for programs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, TypeAlias

from ontoshell.model.values import Row
from ontoshell.output.changes import change_rows, changes_text, gap_text
from ontoshell.output.descriptions import description_record, description_text
from ontoshell.output.plans import plan_text
from ontoshell.output.records import Record, assessment_record, plan_record
from ontoshell.output.reports import assessment_text, counters_text, schema_text
from ontoshell.output.text import aligned, clipped, visible, visible_lines
from ontoshell.output.values import literal
from ontoshell.session import replies
from ontoshell.tuning.figures import about, duration, exactly

if TYPE_CHECKING:
    from ontoshell.tuning.tools.comparison import Comparison, Measurement
    from ontoshell.tuning.tools.profiling import Profile

Report: TypeAlias = (
    replies.Text
    | replies.ShowSchema
    | replies.ShowAssessment
    | replies.ShowProfile
    | replies.ShowPreview
    | replies.ShowChanges
    | replies.ShowComparison
    | replies.ShowDiagnosis
    | replies.ShowWhatIf
    | replies.ShowDescription
)

_WIDEST_ROW = 200


def reply_text(reply: Report, columns: int | None = None) -> str:
    """`columns` is the width of the terminal, if that is where it goes."""
    match reply:
        case replies.Text(text):
            return visible_lines(text).rstrip("\n")
        case replies.ShowSchema(schema):
            return schema_text(schema)
        case replies.ShowDescription(description):
            return description_text(description, columns)
        case replies.ShowAssessment(assessment, part):
            return assessment_text(assessment, plan=part == "plan", columns=columns)
        case replies.ShowProfile(profile):
            return _profile_text(profile, columns)
        case replies.ShowPreview(counters, _, _, misreadings):
            totals = f"It would make these changes, and was rolled back: {counters_text(counters)}."
            warnings = [visible(f"warning: {each.message} [{each.code}]") for each in misreadings]
            return _changes_text([totals, *warnings], reply, columns)
        case replies.ShowChanges(counters, _, _, committed):
            subject = "The last commit" if committed else "In this transaction, not committed yet"
            return _changes_text([f"{subject}: {counters_text(counters)}."], reply, columns)
        case replies.ShowComparison(comparison):
            return _comparison_text(comparison, columns)
        case replies.ShowDiagnosis(diagnosis):
            steps = aligned([[visible(step.description), step.count] for step in diagnosis.steps], right=[1])
            return f"{steps}\n{visible(diagnosis.summary)}".lstrip("\n")
        case replies.ShowWhatIf(trials):
            return "\n\n".join(
                f"{visible(trial.summary)}\n{plan_text(trial.plan_after, columns)}" for trial in trials
            )


def reply_record(reply: Report) -> Record:
    match reply:
        case replies.Text(text):
            return {"text": text}
        case replies.ShowSchema(schema):
            return asdict(schema)
        case replies.ShowDescription(description):
            return description_record(description)
        case replies.ShowAssessment(assessment):
            return assessment_record(assessment)
        case replies.ShowProfile(profile):
            return _profile_record(profile)
        case replies.ShowPreview(counters, changes, _, misreadings):
            return {
                "counters": dict(counters),
                "rolled_back": True,
                "changes": [{"before": each.before, "after": each.after} for each in changes.changes],
                "incomplete": changes.gap or None,
                "misreadings": [{"code": each.code, "message": each.message} for each in misreadings],
            }
        case replies.ShowChanges(counters, _, _, committed):
            return {"counters": dict(counters), "committed": committed}
        case replies.ShowComparison(comparison):
            return {
                "equal": comparison.difference is None,
                "speedup": comparison.speedup,
                "same_plan": comparison.same_plan,
                "summary": comparison.summary,
                "pinned": _measurement_record(comparison.pinned),
                "current": _measurement_record(comparison.current),
            }
        case replies.ShowDiagnosis(diagnosis):
            steps = [{"step": s.description, "rows": s.rows, "capped": s.capped} for s in diagnosis.steps]
            return {"steps": steps, "summary": diagnosis.summary}
        case replies.ShowWhatIf(trials):
            keys = ("statement", "hypothetical", "used", "cost_before", "cost_after")
            return {"trials": [{key: getattr(trial, key) for key in keys} for trial in trials]}


def done_text(done: replies.Done) -> str:
    counters = "" if done.counters is None else f"{counters_text(done.counters)}."
    return visible(" ".join(filter(None, [done.message, counters, done.remark])))


def _changes_text(
    head: list[str], reply: replies.ShowPreview | replies.ShowChanges, columns: int | None
) -> str:
    groups = changes_text(change_rows(reply.changes, reply.ends), columns)
    return "\n".join(filter(None, [*head, gap_text(reply.changes), groups]))


def row_text(row: Row) -> str:
    """One of the rows on which two answers differ."""
    return clipped(", ".join(map(literal, row)), _WIDEST_ROW)


def _profile_text(profile: Profile, columns: int | None) -> str:
    figures = [f"ran in {duration(profile.execution_ms / 1000)}"]
    lines = []
    if profile.plan:
        lines.append(plan_text(profile.plan, columns))
        planning = f"planned in {duration(profile.planning_ms / 1000)}"
        figures = [exactly(profile.rows, "row"), exactly(profile.pages, "page"), planning, *figures]
    lines.append(", ".join(figures))
    if profile.write:
        lines.append(f"{counters_text(profile.counters)}. {profile.note}")
    return "\n".join(lines)


def _profile_record(profile: Profile) -> Record:
    return {
        "rows": profile.rows,
        "planning_ms": profile.planning_ms,
        "execution_ms": profile.execution_ms,
        "pages": profile.pages,
        "counters": dict(profile.counters),
        "rolled_back": profile.write,
        "plan": plan_record(profile.plan) if profile.plan else None,
    }


def _comparison_text(comparison: Comparison, columns: int | None) -> str:
    sides = {"pinned": comparison.pinned, "current": comparison.current}
    lines = [f"{name}:\n{plan_text(side.plan, columns)}\n" for name, side in sides.items() if side.plan]
    figures = [_figures(name, side) for name, side in sides.items()]
    lines.append(aligned([["", "cost", "time", "pages", "rows"], *figures], right=range(1, 5)))
    lines.append(visible(comparison.summary))
    if difference := comparison.difference:
        lines += _only("pinned", difference.only_left) + _only("current", difference.only_right)
    return "\n".join(lines)


def _figures(name: str, side: Measurement) -> list[str]:
    cost = "" if side.cost is None else about(side.cost)
    pages = "" if side.pages is None else f"{side.pages:,}"
    return [name, cost, duration(side.seconds), pages, f"{len(side.answer.rows):,}"]


def _only(name: str, rows: Sequence[Row]) -> list[str]:
    return [f"  {name}: {row_text(row)}" for row in rows]


def _measurement_record(side: Measurement) -> Record:
    plan = plan_record(side.plan) if side.plan else None
    rows = len(side.answer.rows)
    return {"cost": side.cost, "seconds": side.seconds, "pages": side.pages, "rows": rows, "plan": plan}
