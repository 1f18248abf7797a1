"""The nodes of a SQL expression. Queries, which are nodes too, are in `queries`.

A plain `str` among a node's parts is SQL text that holds no parameter and no helper function: a keyword, a
name or a quoted literal.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from string import Formatter
from typing import NoReturn, TypeAlias

HELPER_SCHEMA = "ontoshell"

_HELPER_CALL = re.compile(rf"\b{HELPER_SCHEMA}\.(\w+)(?=\()")


class Sql:
    __slots__ = ()

    def parts(self) -> Sequence[Part]:
        """What it is written as, from left to right."""
        raise NotImplementedError

    def __str__(self) -> NoReturn:
        """Pasted into a string, a node would lose its parameters."""
        raise TypeError("Put SQL together with raw(), and turn it into text with generate().")


Part: TypeAlias = Sql | str


class Raw(Sql):
    """Text with other nodes in it. Make one with `raw` or `separated`."""

    __slots__ = ("_parts",)

    def __init__(self, *parts: Part) -> None:
        self._parts = parts

    def parts(self) -> Sequence[Part]:
        return self._parts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Raw) and self._parts == other._parts

    def __hash__(self) -> int:
        return hash(self._parts)

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self._parts!r}"


class Atom(Sql):
    """A name, with no node inside it."""

    __slots__ = ("text",)
    text: str

    def parts(self) -> Sequence[Part]:
        return (self.text,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Atom) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.text!r})"


class Column(Atom):
    __slots__ = ()

    def __init__(self, alias: str, name: str) -> None:
        self.text = f"{alias}.{name}"


class HelperName(Atom):
    """One of the functions in compiler/values/sql, which a database that has an extension may lack."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name, self.text = name, f"{HELPER_SCHEMA}.{name}"


class Placeholder(Sql):
    """The generator numbers each when it first writes it. Follow it with a cast."""

    __slots__ = ()


class Parameter(Placeholder):
    """A Cypher parameter, whose value may change from one run of the SQL to the next."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name


class Argument(Placeholder):
    """A value in PostgreSQL's text format."""

    __slots__ = ("text",)

    def __init__(self, text: str | None) -> None:
        self.text = text


def raw(template: str, /, *positional: Part | int, **named: Part | int) -> Sql:
    """A template in the syntax of `str.format`. It comes from our source code, never from a user's text."""
    parts: list[Part] = []
    for text, field in _parsed(template):
        parts += text
        if field is not None:
            value = positional[field] if isinstance(field, int) else named[field]
            parts.append(str(value) if isinstance(value, int) else value)
    return Raw(*parts)


@cache
def _parsed(template: str) -> list[tuple[list[Part], int | str | None]]:
    """Each run of text, with the field that follows it."""
    runs: list[tuple[list[Part], int | str | None]] = []
    unnumbered = 0
    for text, name, _, _ in Formatter().parse(template):
        pieces = enumerate(_HELPER_CALL.split(text))
        parts = [HelperName(piece) if at % 2 else piece for at, piece in pieces if piece]
        field = unnumbered if name == "" else int(name) if name and name.isdigit() else name
        unnumbered += name == ""
        runs.append((parts, field))
    return runs


def _between(separator: str, items: Iterable[Part]) -> list[Part]:
    parts: list[Part] = []
    for item in items:
        parts += (separator, item)
    return parts[1:]


def separated(separator: str, items: Iterable[Part]) -> Sql:
    return Raw(*_between(separator, items))


def commas(items: Iterable[Part]) -> Sql:
    return separated(", ", items)


def all_of(conditions: Iterable[Part]) -> Sql:
    return Raw("(", separated(" AND ", list(conditions) or ["true"]), ")")


def helper(name: str, *arguments: Part) -> Sql:
    return Raw(HelperName(name), "(", *_between(", ", arguments), ")")


TRUE, FALSE = Raw("true"), Raw("false")
