"""Frozen, slotted dataclasses that are cheap to define.

`dataclass(frozen=True)` compiles six methods for each class when its module is imported, which was a fifth of
the time of a short batch run. Here the others are shared, and the constructor is compiled at its first use.
"""

from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, cast, dataclass_transform

_T = TypeVar("_T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[_T]) -> type[_T]:
    """Methods that the class defines or inherits are kept. `__post_init__` is not called."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # else `dataclass` makes one, slowly
    made: Any = dataclass(slots=True, init=False, eq=False, repr=False)(cls)
    compared = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))

    def first_use(self: object, /, *values: object, **named: object) -> None:
        made.__init__ = _constructor(made)
        made.__init__(self, *values, **named)

    def equals(self: object, other: object) -> bool:
        return compared(self) == compared(other) if type(other) is type(self) else NotImplemented

    shared = {"__eq__": equals, "__hash__": lambda self: hash(compared(self)), "__repr__": _repr}
    for name, method in shared.items():
        if getattr(made, name) is getattr(object, name) or _is_shared(getattr(made, name)):
            setattr(made, name, method)
    made.__init__ = first_use
    made.__setattr__ = made.__delattr__ = _refuse
    made.__setstate__ = _restore
    return cast(type[_T], made)


def _is_shared(method: object) -> bool:
    """A base class's, which knows only that class's fields."""
    return getattr(method, "__module__", None) == __name__


def _constructor(cls: Any) -> Any:
    """It writes straight to the slots, as `__setattr__` refuses."""
    space: dict[str, Any] = {"MISSING": MISSING}
    positional: list[str] = []
    keywords: list[str] = []
    body = []
    for each in fields(cls):
        name = value = parameter = each.name
        space[f"_set_{name}"], space[f"_default_{name}"] = getattr(cls, name).__set__, each.default
        if each.default_factory is not MISSING:
            space[f"_make_{name}"] = each.default_factory
            value = f"_make_{name}() if {name} is MISSING else {name}"
        if each.default is not MISSING or each.default_factory is not MISSING:
            parameter = f"{name}=_default_{name}"
        (keywords if each.kw_only else positional).append(parameter)
        body.append(f"_set_{name}(self, {value})")
    parameters = ", ".join(["self", *positional, *(["*", *keywords] if keywords else [])])
    exec(f"def {cls.__name__}({parameters}): {'; '.join(body) or 'pass'}", space)
    return space[cls.__name__]


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__name__}({', '.join(shown)})"


def _restore(self: object, state: tuple[None, dict[str, object]]) -> None:
    """For `copy` and `pickle`, which would otherwise assign the slots."""
    for name, value in state[1].items():
        object.__setattr__(self, name, value)


def _refuse(self: object, name: str, *value: object) -> None:
    raise FrozenInstanceError(name)
