"""What a script prints for a colon command's reply, and for EXPLAIN and PROFILE.

It is imported at the first of these, as a script of plain statements starts sooner without it.
"""

from ontoshell.batch.printing import Printer
from ontoshell.config.history import History
from ontoshell.config.secrets import starred
from ontoshell.output import DRAWING_FORMATS
from ontoshell.output.console import Console
from ontoshell.output.drawing_formats import schema_drawn
from ontoshell.output.formats import format_named
from ontoshell.output.history import history_listing
from ontoshell.output.replies import reply_record, reply_text
from ontoshell.output.text import visible, visible_lines
from ontoshell.output.values import json_text
from ontoshell.session import replies


def print_reply(reply: replies.Reply, printer: Printer, console: Console) -> None:
    match reply:
        case replies.Done() | replies.RunFile() | replies.SwitchSession() | replies.Exit():
            pass
        case replies.Listing(columns, rows, _, remark):
            if columns:
                printer.rows(columns, [rows])
            if remark:
                console.say(visible_lines(remark))
        case replies.ShowSchema(schema) if printer.format in DRAWING_FORMATS:
            printer.line(schema_drawn(printer.format, schema))
        case replies.ShowHistory(search) if search:
            runs = History(lambda text: console.say(visible(text))).runs()
            print_reply(history_listing(runs, search), printer, console)
        case replies.ShowHistory():
            entries = History(lambda text: console.say(visible(text))).entries()
            printer.rows(["statement"], [[[starred(entry)] for entry in entries]])
        case replies.SetFormat(None):
            console.say(f"The format is {printer.format}.")
        case replies.SetFormat(name):
            printer.format = format_named(name or "")
        case replies.SetTiming(on):
            printer.timing = not printer.timing if on is None else on
        case _ if printer.format in ("json", "jsonl"):
            printer.line(visible_lines(json_text(reply_record(reply))), "json")
        case replies.Text(is_sql=True):
            printer.line(reply_text(reply), "postgresql")
        case _:
            printer.line(reply_text(reply, printer.columns))
