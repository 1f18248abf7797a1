"""What is said about a statement before it runs."""

from enum import StrEnum
from typing import NamedTuple

from ontoshell.model.frozen import frozen


class Span(NamedTuple):
    """Characters (never bytes) of a statement's text, from 0, with `end` excluded."""

    start: int
    end: int


class Severity(StrEnum):
    WARNING = "warning"  # holds the statement back
    HINT = "hint"


@frozen
class Edit:
    span: Span
    text: str


@frozen
class Fix:
    """A mechanical remedy: edits to the statement, or another `statement` to run, such as CREATE INDEX."""

    title: str
    edits: tuple[Edit, ...] = ()
    statement: str | None = None

    def apply(self, text: str) -> str:
        for edit in sorted(self.edits, key=lambda edit: edit.span, reverse=True):
            text = text[: edit.span.start] + edit.text + text[edit.span.end :]
        return text


@frozen
class Finding:
    code: str
    severity: Severity
    message: str
    span: Span | None = None
    fix: Fix | None = None
    is_false_alarm: bool = False  # an engine's own warning, which our figures contradict
    figure: float | None = None  # the size that the message states, which an agreement to it then covers

    @property
    def is_misreading(self) -> bool:
        return self.code.startswith("misread-")


def line_and_column(text: str, offset: int) -> tuple[int, int]:
    """Both count from 1."""
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
