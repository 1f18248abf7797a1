"""What the workbench does with each reply of a colon command."""

from __future__ import annotations

from typing import TYPE_CHECKING, assert_never

from ontoshell.output.reports import schema_text
from ontoshell.session import replies
from ontoshell.tui.parts import key_hint, say, worded
from ontoshell.tui.results.report import Report, listing
from ontoshell.tui.tuning import reports

if TYPE_CHECKING:
    from ontoshell.tui.workspace.workspace import Workspace


def show_reply(workspace: Workspace, reply: replies.Reply) -> None:
    report = workspace.runner.report
    match reply:
        case replies.Done(message):
            say(workspace, message)
        case replies.Listing(columns, rows):
            report(listing("Results", columns, rows))
        case replies.Text(text):
            report(Report(text=worded(text)))
        case replies.ShowSchema(schema):
            report(Report("Schema", text=worded(schema_text(schema))))
        case replies.ShowAssessment(assessment):
            report(reports.plan_report(assessment))
        case replies.ShowProfile(profile):
            report(reports.profile_report(profile))
        case replies.ShowPreview(counters):
            report(reports.preview_report(counters))
        case replies.ShowComparison(comparison):
            report(reports.comparison_report(comparison))
        case replies.ShowDiagnosis(diagnosis):
            report(reports.diagnosis_report(diagnosis))
        case replies.ShowWhatIf(trials):
            for trial in trials:
                report(reports.what_if_report(trial))
        case replies.ShowHistory():
            workspace.action_history()
        case replies.SwitchSession(session):
            workspace.post_message(workspace.SessionWanted(session))
        case replies.SetFormat():
            say(
                workspace,
                f"Results are always a grid here. In it, {key_hint('results.export', 'exports.').plain}",
            )
        case replies.SetTiming():
            say(workspace, "The time is always shown here, above the result.")
        case replies.Exit(code):
            workspace.post_message(workspace.ExitWanted(code))
        case replies.RunFile():
            raise AssertionError("the runner runs files itself")
        case _:
            assert_never(reply)
