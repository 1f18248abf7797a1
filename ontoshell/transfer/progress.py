"""How a transfer tells what it is doing, and what it did."""

from collections.abc import Callable
from typing import TypeAlias

# Gets what is being done, and its share if that is known. It may raise `Cancelled`.
Progress: TypeAlias = Callable[[str, float | None], None]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('x') else 's'}"
