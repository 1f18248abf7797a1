"""Values and results as text."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ontoshell.output.message_records import JsonMessages

DRAWING_FORMATS = ("mermaid", "dot", "html")
FORMATS = ("table", "vertical", "csv", "tsv", "json", "jsonl", "plain", "markdown", *DRAWING_FORMATS)


def json_messages() -> "JsonMessages | None":
    """What stands in for standard error under `--messages json`. Asking imports nothing."""
    messages: JsonMessages | None = getattr(sys.stderr, "json_messages", None)
    return messages
