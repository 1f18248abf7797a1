"""What every node of the syntax tree shares: a span, immutability, and equality that ignores spans."""

from dataclasses import field

from ontoshell.model.findings import Span
from ontoshell.model.frozen import frozen

NOWHERE = Span(0, 0)


@frozen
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
