"""What every node of the syntax tree shares: a span, immutability, and equality that ignores spans."""

from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from typing import Any, TypeVar, cast, dataclass_transform

from ontoshell.model.findings import Span

NOWHERE = Span(0, 0)

_T = TypeVar("_T")


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def node(cls: type[_T]) -> type[_T]:
    """A frozen, slotted dataclass, whose constructor is generated at first use to keep start-up quick."""
    cls.__doc__ = cls.__doc__ or cls.__name__
    made: Any = dataclass(slots=True, init=False, eq=False, repr=False)(cls)

    def first_use(self: object, *values: object, **named: object) -> None:
        made.__init__ = _constructor(made)
        made.__init__(self, *values, **named)

    made.__init__ = first_use
    return cast(type[_T], made)


def _constructor(cls: Any) -> Any:
    """It writes straight to the slots, as `__setattr__` refuses."""
    space: dict[str, Any] = {}
    positional: list[str] = []
    keywords: list[str] = []
    body = []
    for each in fields(cls):
        name = each.name
        space[f"set_{name}"], space[f"default_{name}"] = getattr(cls, name).__set__, each.default
        parameter = name if each.default is MISSING else f"{name}=default_{name}"
        (keywords if each.kw_only else positional).append(parameter)
        body.append(f"set_{name}(self, {name})")
    exec(f"def {cls.__name__}({', '.join(['self', *positional, '*', *keywords])}): {'; '.join(body)}", space)
    return space[cls.__name__]


@node
class Node:
    span: Span = field(default=NOWHERE, kw_only=True)

    def named_fields(self) -> dict[str, object]:
        """The fields that carry meaning, which are all but the spans."""
        names: tuple[str, ...] = self.__match_args__
        return {name: getattr(self, name) for name in names}

    def identity(self) -> tuple[object, ...]:
        return tuple(self.named_fields().values())

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(name)

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Node) and type(other) is type(self) and self.identity() == other.identity()
        )

    def __hash__(self) -> int:
        return hash((type(self), self.identity()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.named_fields().values()))})"
