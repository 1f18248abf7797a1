"""What the workbench does with each reply of a colon command."""

from collections.abc import Callable
from typing import assert_never

from ontoshell.output.replies import done_text
from ontoshell.output.reports import schema_text
from ontoshell.session import replies
from ontoshell.tui.parts import key_hint, lines, say, worded
from ontoshell.tui.results.changes import changes_report, preview_report
from ontoshell.tui.results.description import description_report
from ontoshell.tui.results.report import Report, listing
from ontoshell.tui.results.table_view import STATEMENT_COLUMN
from ontoshell.tui.tuning import reports
from ontoshell.tui.tuning.sql_text import coloured_sql
from ontoshell.tui.workspace.host import Host


def show_reply(host: Host, reply: replies.Reply, report: Callable[[Report], None]) -> None:
    match reply:
        case replies.Undid():  # It takes the place of the report of what is now undone.
            report(Report(text=worded(f"↩ {done_text(reply)}")))
        case replies.Done():
            say(host.editor, done_text(reply))
        case replies.Listing():
            report(_listing_report(reply))
        case replies.Text(text, is_sql):
            report(Report(text=coloured_sql(text) if is_sql else worded(text)))
        case replies.ShowSchema(schema):
            report(Report("Schema", text=worded(schema_text(schema))))
        case replies.ShowAssessment(assessment):
            report(reports.plan_report(assessment))
        case replies.ShowProfile(profile):
            report(reports.profile_report(profile))
        case replies.ShowPreview():
            report(preview_report(reply, host.results.captions))
        case replies.ShowChanges():
            report(changes_report(reply, host.results.captions, host.session))
        case replies.ShowComparison(comparison):
            report(reports.comparison_report(comparison))
        case replies.ShowDiagnosis(diagnosis):
            report(reports.diagnosis_report(diagnosis))
        case replies.ShowWhatIf(trials):
            for trial in trials:
                report(reports.what_if_report(trial))
        case replies.ShowDescription(description):
            report(description_report(description))
        case replies.ShowHistory(search):
            host.action_history(search)
        case replies.SwitchSession(session):
            host.post_message(host.SessionWanted(session))
        case replies.SetFormat():
            say(
                host.editor,
                f"Results are always a grid here. In it, {key_hint('results.export', 'exports.').plain}",
            )
        case replies.SetTiming():
            say(host.editor, "The time is always shown here, above the result.")
        case replies.Exit(code):
            host.post_message(host.ExitWanted(code))
        case replies.RunFile():
            pass
        case _:
            assert_never(reply)


def _listing_report(reply: replies.Listing) -> Report:
    report = listing(reply.title, reply.columns, reply.rows) if reply.columns else Report(reply.title)
    if report.table and reply.cut:
        report.table.cut = "the row_cap setting"
    can_open = STATEMENT_COLUMN in reply.columns and reply.rows
    report.text = lines(
        worded(reply.remark, "muted" if reply.rows else "") if reply.remark else None,
        key_hint("results.open", "opens the row's statement, with its plan") if can_open else None,
    )
    return report
