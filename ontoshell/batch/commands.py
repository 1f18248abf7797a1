"""What a script does with a colon command's reply, and with EXPLAIN and PROFILE.

It is imported at the first of these, as a script of plain statements starts sooner without it.
"""

from ontoshell.batch.stage import Stage
from ontoshell.batch.walking import Step
from ontoshell.config.history import History
from ontoshell.output.formats import format_named
from ontoshell.output.replies import Report, reply_record, reply_text
from ontoshell.output.text import visible, visible_lines
from ontoshell.output.values import json_text
from ontoshell.session import replies
from ontoshell.session.commands import run_command
from ontoshell.session.guard import Verdict


def obey(stage: Stage, step: Step) -> None:
    reply = run_command(stage.session, step.text, folder=step.script.folder)
    match reply:
        case replies.Done():
            pass
        case replies.Listing(columns, rows):
            stage.printer.rows(columns, [rows])
        case replies.ShowHistory():
            entries = History(lambda text: stage.console.say(visible(text))).entries()
            stage.printer.rows(["statement"], [[[entry] for entry in entries]])
        case replies.RunFile(path):
            stage.walk.source(path)
        case replies.SwitchSession(session):
            stage.session = session
        case replies.SetFormat(None):
            stage.console.say(f"The format is {stage.printer.format}.")
        case replies.SetFormat(name):
            stage.printer.format = format_named(name or "")
        case replies.SetTiming(on):
            stage.timing = not stage.timing if on is None else on
        case replies.Exit(code):
            stage.walk.exit(code)
        case _:
            _print(stage, reply)


def explain_or_profile(stage: Stage, step: Step, verdict: Verdict) -> None:
    if verdict.prefix == "EXPLAIN":
        _print(stage, replies.ShowAssessment(verdict.assessment, "plan"))
        return
    from ontoshell.session.tuning_loop import profile

    _print(stage, replies.ShowProfile(profile(stage.session, verdict, folder=step.script.folder)))


def _print(stage: Stage, report: Report) -> None:
    as_json = stage.printer.format in ("json", "jsonl")
    if as_json:
        stage.printer.line(visible_lines(json_text(reply_record(report))))
    else:
        stage.printer.line(reply_text(report, stage.printer.columns))
