"""TypeQL's tokens. Scanning never fails, so that unfinished text can be read too."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ontoshell.cypher.lexer import STRING

STAGES = frozenset(
    {"define", "undefine", "redefine", "with", "match", "insert", "put", "update", "delete"}
    | {"select", "distinct", "require", "sort", "limit", "offset", "reduce", "fetch"}
)
KEYWORDS = STAGES | frozenset(
    {"entity", "relation", "attribute", "struct", "fun", "return", "first", "last", "end"}
    | {"sub", "sub!", "owns", "relates", "plays", "value", "as", "label", "from", "of"}
    | {"isa", "isa!", "has", "links", "is", "iid", "let", "in", "not", "or", "try", "like", "contains"}
    | {"asc", "desc", "groupby"}
)
VALUE_TYPES = frozenset(
    {"string", "integer", "double", "decimal", "boolean", "date", "datetime", "datetime-tz", "duration"}
)
FUNCTIONS = frozenset(
    {"count", "sum", "max", "min", "mean", "median", "std", "list", "round", "abs", "floor", "ceil", "length"}
)

_TOKEN = rf"""(?sx) (?P<comment>\#[^\r\n]*)
    | (?P<string>{STRING})
    | (?P<unclosed>['"].*)
    | (?P<variable>\$[\w-]*)
    | (?P<annotation>@[\w-]*)
    | (?P<number>\d{{4}}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?|\d+(?:\.\d+)?(?:[eE][+-]?\d+)?(?:dec)?)
    | (?P<name>(?:isa|sub)!|\w[\w-]*)
    | (?P<sign>[^\s\ufeff])"""


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def scan(text: str, position: int = 0) -> Iterator[Token]:
    for found in re.compile(_TOKEN).finditer(text, position):
        yield Token(found.lastgroup or "", found[0], *found.span())


def code_tokens(text: str) -> list[Token]:
    return [token for token in scan(text) if token.kind != "comment"]


def comments(text: str) -> list[str]:
    return [token.text for token in scan(text) if token.kind == "comment"]
