"""What every node of the syntax tree shares: a span, immutability, and equality that ignores spans."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar, dataclass_transform

from ontoshell.model.findings import Span

NOWHERE = Span(0, 0)

_T = TypeVar("_T")


def place(*, default: Span = NOWHERE, kw_only: bool = True) -> Any:
    """A span field. The defaults are parameters because type checkers read them from here."""
    return field(default=default, kw_only=kw_only)


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(place,))
def node(cls: type[_T]) -> type[_T]:
    # Equality and repr are inherited, since generating them for sixty classes would slow every start.
    return dataclass(frozen=True, slots=True, eq=False, repr=False)(cls)


@node
class Node:
    __match_args__: ClassVar[tuple[str, ...]]
    span: Span = place(default=NOWHERE)

    def identity(self) -> tuple[object, ...]:
        return tuple([getattr(self, name) for name in self.__match_args__])

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Node) and type(other) is type(self) and self.identity() == other.identity()
        )

    def __hash__(self) -> int:
        return hash((type(self), self.identity()))

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({', '.join(repr(getattr(self, name)) for name in self.__match_args__)})"
        )
