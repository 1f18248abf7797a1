"""Rows as cypher-shell's `--format plain` prints them, for scripts that already read that."""

import math
from collections.abc import Iterable, Iterator, Sequence

from ontoshell.model.values import Row
from ontoshell.output.text import visible_lines
from ontoshell.output.values import Notation, float_text


def plain_chunks(columns: Sequence[str], batches: Iterable[Sequence[Row]]) -> Iterator[str]:
    """As there, no rows means no header."""
    header = ", ".join(columns) + "\n"
    for batch in filter(None, batches):
        yield visible_lines(header + "".join([", ".join(map(_PLAIN.write, row)) + "\n" for row in batch]))
        header = ""


def _double_quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'


def _java_float(number: float) -> str:
    if not math.isfinite(number) or number == 0 or 1e-3 <= abs(number) < 1e7:
        return float_text(number)
    from decimal import Decimal

    digits, exponent = f"{Decimal(repr(number)).normalize():E}".split("E")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"


_PLAIN = Notation(_double_quoted, _java_float, str.upper)
