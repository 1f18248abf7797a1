"""What is known of a value before the statement runs. Every type includes null, and ANY means "not known"."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, reduce
from typing import NamedTuple


class Type(NamedTuple):
    kind: str
    item: Type | None = None  # of a LIST

    @property
    def element(self) -> Type:
        return self.item or ANY

    @property
    def described(self) -> str:
        return describe(self.kind)

    def may_be(self, *kinds: str) -> bool:
        if self.kind in kinds or self.kind in ("ANY", "NULL") or "ANY" in kinds:
            return True
        if self.kind == "NUMBER":
            return "INTEGER" in kinds or "FLOAT" in kinds
        return self.kind in ("INTEGER", "FLOAT") and "NUMBER" in kinds


ANY = Type("ANY")
NULL = Type("NULL")
BOOLEAN = Type("BOOLEAN")
INTEGER = Type("INTEGER")
FLOAT = Type("FLOAT")
NUMBER = Type("NUMBER")
STRING = Type("STRING")
MAP = Type("MAP")
NODE = Type("NODE")
RELATIONSHIP = Type("RELATIONSHIP")
PATH = Type("PATH")

NUMBERS = frozenset({INTEGER, FLOAT, NUMBER})
OF_LITERAL: dict[type, Type] = {bool: BOOLEAN, int: INTEGER, float: FLOAT, str: STRING, type(None): NULL}
_NAMED = {known.kind: known for known in (BOOLEAN, *NUMBERS, STRING, MAP, NODE, RELATIONSHIP, PATH)}


def describe(kind: str) -> str:
    return f"{'an' if kind[0] in 'AI' else 'a'} {kind.lower()}"


def list_of(item: Type) -> Type:
    return Type("LIST", item)


def join(types: Iterable[Type]) -> Type:
    """The type of a value that may have any of these."""
    return reduce(_join, types, NULL)


def _join(one: Type, other: Type) -> Type:
    if one == other or other == NULL:
        return one
    if one == NULL:
        return other
    if one.kind == other.kind == "LIST":
        return list_of(_join(one.element, other.element))
    return NUMBER if one in NUMBERS and other in NUMBERS else ANY


@cache
def named(text: str) -> Type:
    """The type that a signature's text stands for. Unions and temporal types are ANY."""
    if text == "LIST":
        return list_of(ANY)
    if text.startswith("LIST<"):
        return list_of(named(text[5:-1]))
    return _NAMED.get(text, ANY)


@cache
def accepted_kinds(text: str) -> tuple[str, ...]:
    """The kinds that such a parameter takes. An integer does for a float, and an element for a map."""
    text = "MAP|NODE|RELATIONSHIP" if text == "MAP" else text
    kinds = (option.partition("<")[0].rstrip("?") for option in text.split("|"))
    return tuple("NUMBER" if kind == "FLOAT" else kind for kind in kinds)
