"""JSON as a stream of values, and as parameters."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ontoshell.files.source import Source, open_source
from ontoshell.model.errors import StatementError

_BLANK = re.compile(r"\s*")
_LONGEST_TOKEN = 16  # such as -Infinity: an error this near the buffer's end may only be a lack of text


def _integer(digits: str) -> int:
    if len(digits) > 20 or not -(2**63) <= (number := int(digits)) < 2**63:
        raise StatementError(f"The integer {digits[:40]} does not fit in 64 bits. Put it in quotes.")
    return number


DECODER = json.JSONDecoder(parse_int=_integer)


class _Reader:
    def __init__(self, source: Source) -> None:
        self.line = 1
        self._name = source.name
        self._chunks = source.chunks()
        self._text, self._at = "", 0

    def peek(self) -> str:
        """The next character that is not white space. Empty at the end."""
        while True:
            blank = _BLANK.match(self._text, self._at)
            self._move(blank.end() if blank else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, sign: str) -> bool:
        found = self.peek() == sign
        self._at += found
        return found

    def value(self) -> tuple[int, Any]:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated")
                if (unfinished or len(self._text) - error.pos < _LONGEST_TOKEN) and self._read_more():
                    continue
                self._move(error.pos)
                raise self.error(error.msg.removesuffix(" at").removesuffix(" starting")) from None
            except StatementError as error:
                raise StatementError(f"Line {self.line} of {self._name}: {error.message}") from None
            except RecursionError:
                raise self.error("It is nested too deeply") from None
            if end < len(self._text) or not self._read_more():  # A number may go on.
                line = self.line
                self._move(end)
                return line, value

    def error(self, reason: str) -> StatementError:
        if self.peek():
            reason += f" at: {self._text[self._at : self._at + 20].splitlines()[0]}"
        else:
            reason = "It ends too early, as if cut off."
        return StatementError(f"Line {self.line} of {self._name} is not valid JSON. {reason}")

    def _move(self, position: int) -> None:
        self.line += self._text.count("\n", self._at, position)
        self._at = position

    def _read_more(self) -> bool:
        """It doubles what is unread, so that a long value is not parsed again for each chunk."""
        parts = [self._text[self._at :]]
        for chunk in self._chunks:
            parts.append(chunk)
            if len(parts) * len(chunk) > len(parts[0]):
                break
        if len(parts) > 1:
            self._text, self._at = "".join(parts), 0
        return len(parts) > 1


def json_items(source: Source) -> Iterator[tuple[int, Any]]:
    """The items of an array, or the values of JSON Lines, each with the number of its first line."""
    reader = _Reader(source)
    while reader.peek():
        if not reader.take("["):
            yield reader.value()
        elif not reader.take("]"):
            yield reader.value()
            while not reader.take("]"):
                if not reader.take(","):
                    raise reader.error("Expecting ',' or ']'")
                yield reader.value()


def json_documents(source: Source) -> Iterator[Any]:
    """The one value of a JSON file, or those of JSON Lines."""
    reader = _Reader(source)
    while reader.peek():
        yield reader.value()[1]


def as_parameters(value: Any) -> dict[str, Any] | None:
    return {"rows": value} if isinstance(value, list) else value if isinstance(value, dict) else None


def read_parameters(path: str) -> dict[str, Any]:
    """An object's entries. An array, or JSON Lines, is the one parameter `rows`."""
    with open_source(path) as source:
        values = list(json_documents(source))
    is_lines = len(values) > 1 or path.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))
    parameters = as_parameters(values if is_lines else values[0] if values else None)
    if parameters is None:
        raise StatementError(f"{source.name} must hold a JSON object of parameters, or an array of rows.")
    return parameters
