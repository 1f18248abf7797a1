"""Standard error as JSON records, one a line, for `--messages json`. The keys are a public promise."""

import io
import json
import re
from contextlib import suppress
from typing import Any, TextIO

from ontoshell.model.errors import OntoshellError, StatementError, as_finding
from ontoshell.model.findings import Span
from ontoshell.output.records import Record, finding_record, position_record
from ontoshell.output.reports import Source


class JsonMessages(io.TextIOBase):
    """It stands in for standard error, so that whatever is said as plain text becomes a notice."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.json_messages = self

    def write(self, text: str) -> int:
        if message := text.strip().removeprefix("notice: "):
            self.record("notice", message=message)
        return len(text)

    def record(self, type: str, **fields: Any) -> None:
        line = json.dumps({"type": type, **fields}, separators=(",", ":"))  # ASCII, so safe on a terminal
        with suppress(OSError):  # nobody reading the messages is no reason to stop the work
            print(line, file=self._stream, flush=True)

    def error(self, error: OntoshellError, text: str = "", source: Source | None = None) -> None:
        code = re.sub("(?<=[a-z])(?=[A-Z])", "-", type(error).__name__.removeprefix("Ontoshell")).lower()
        place = position_record(Span(0, len(text)), text, source) if text else None
        fields: Record = {"code": code, "message": error.message, "position": place, "fix": None}
        if text and isinstance(error, StatementError):
            found = finding_record(as_finding(error), text, source)
            fields = {key: found[key] for key in fields}
        self.record("error", **fields, exit_code=error.exit_code)
