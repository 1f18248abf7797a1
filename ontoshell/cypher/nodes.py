"""What every node of the syntax tree shares: a span, immutability, and equality that ignores spans."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

from ontoshell.model.findings import Span

NOWHERE = Span(0, 0)

_T = TypeVar("_T")


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def node(cls: type[_T]) -> type[_T]:
    # Generating equality, a repr and a docstring for each of sixty classes would slow every start.
    cls.__doc__ = cls.__doc__ or cls.__name__
    return dataclass(frozen=True, slots=True, eq=False, repr=False)(cls)


@node
class Node:
    span: Span = field(default=NOWHERE, kw_only=True)

    def named_fields(self) -> dict[str, object]:
        """The fields that carry meaning, which are all but the spans."""
        names: tuple[str, ...] = self.__match_args__
        return {name: getattr(self, name) for name in names}

    def identity(self) -> tuple[object, ...]:
        return tuple(self.named_fields().values())

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Node) and type(other) is type(self) and self.identity() == other.identity()
        )

    def __hash__(self) -> int:
        return hash((type(self), self.identity()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.named_fields().values()))})"
