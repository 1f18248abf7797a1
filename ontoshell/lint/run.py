"""`ontoshell check`: which files are read, how problems are printed, and the exit code."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ontoshell.cypher.script_files import Script
from ontoshell.lint.paths import script_names
from ontoshell.lint.problems import Checker, Problem
from ontoshell.model.errors import OntoshellError, StatementError, UsageError
from ontoshell.output.console import Console
from ontoshell.output.records import finding_record
from ontoshell.output.reports import error_text, finding_text
from ontoshell.output.text import visible_lines
from ontoshell.output.values import json_text
from ontoshell.tuning.figures import exactly

if TYPE_CHECKING:
    from ontoshell.session.session import Session


def check_files(
    paths: Sequence[str], *, session: Session | None, as_json: bool, allow: Collection[str] = ()
) -> int:
    checker, console = Checker(session, allow), Console()
    # By place and message, as a file may be both named and sourced.
    problems: dict[str, Problem] = {}
    unread = False
    for name in script_names(paths):
        try:
            script = Script.from_file(name)
        except StatementError as error:
            console.say(error_text(error))
            unread = True
            continue
        for problem in checker.file(script):
            line = finding_text(problem.finding, problem.text, problem.source)
            if problems.setdefault(line, problem) is problem and not as_json:
                _print(line)
    if as_json:
        records = [
            finding_record(each.finding, each.text, each.source) | {"severity": each.severity}
            for each in problems.values()
        ]
        text = json_text(list(records), indent=True)
        if sys.stdout.isatty():
            from ontoshell.output.highlighting import highlighted

            text = highlighted(visible_lines(text), "json")
        _print(text)

    counts = Counter(problem.severity for problem in problems.values())
    found = ", ".join(exactly(counts[kind], kind) for kind in ("error", "warning", "hint") if counts[kind])
    if checker.statements or not unread:
        console.say(f"Checked {exactly(checker.statements, 'statement')}: {found or 'nothing found'}.")
    if unread:
        return UsageError.exit_code
    return OntoshellError.exit_code if counts["error"] or counts["warning"] else 0


def _print(text: str) -> None:
    with suppress(BrokenPipeError):  # `check | head` must still fail if the files do
        sys.stdout.buffer.write(text.encode(errors="backslashreplace") + b"\n")
        sys.stdout.buffer.flush()
