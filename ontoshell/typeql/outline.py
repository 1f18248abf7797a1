"""A query's stages and their statements, as far as brackets and semicolons tell them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from ontoshell.model.findings import Span
from ontoshell.typeql.lexer import STAGES, Token, code_tokens

DEFINING = frozenset({"define", "redefine", "undefine"})
WRITING = DEFINING | {"insert", "put", "update", "delete"}
ANONYMOUS = "$_"

Statement = tuple[Token, ...]  # without its `;`


class Stage(NamedTuple):
    keyword: Token
    statements: list[Statement]

    @property
    def name(self) -> str:
        return self.keyword.text

    @property
    def tokens(self) -> list[Token]:
        return [token for statement in self.statements for token in statement]

    @property
    def span(self) -> Span:
        return Span(self.keyword.start, (self.tokens or [self.keyword])[-1].end)


def with_depths(tokens: Sequence[Token]) -> Iterator[tuple[Token, int]]:
    """A bracket has the depth of what is around it."""
    depth = 0
    for token in tokens:
        depth -= token.text in (")", "]", "}")
        yield token, depth
        depth += token.text in ("(", "[", "{")


@lru_cache(maxsize=8)
def stages_of(text: str) -> tuple[Stage, ...]:
    """The stages of a function's body belong to the `define` that holds it."""
    stages: list[Stage] = []
    statement: list[Token] = []
    in_function = False
    for token, depth in with_depths(code_tokens(text)):
        if token.text == ";" and not depth:
            if statement and stages:
                stages[-1].statements.append(tuple(statement))
                in_function = (in_function or statement[0].text == "fun") and statement[0].text != "return"
            statement = []
        elif not statement and not in_function and token.text in STAGES:
            stages.append(Stage(token, []))
        else:
            statement.append(token)
    if statement and stages:
        stages[-1].statements.append(tuple(statement))
    return tuple(stages)


def span_of(stages: Sequence[Stage]) -> Span:
    return Span(stages[0].span.start, stages[-1].span.end)


def leading_matches(stages: Sequence[Stage]) -> list[Stage]:
    return list(takewhile(lambda stage: stage.name == "match", stages))


def variables_in(tokens: Sequence[Token]) -> list[str]:
    names = (token.text for token in tokens if token.kind == "variable" and token.text != ANONYMOUS)
    return list(dict.fromkeys(names))


def unconnected_parts(matches: Sequence[Stage]) -> list[list[Statement]]:
    """The statements, in groups that share no variable."""
    parts: list[tuple[set[str], list[Statement]]] = []
    for statement in (statement for stage in matches for statement in stage.statements):
        names, members = set(variables_in(statement)), [statement]
        for part in [part for part in parts if part[0] & names]:
            parts.remove(part)
            names |= part[0]
            members += part[1]
        parts.append((names, sorted(members, key=lambda each: each[0].start)))
    return sorted((members for _, members in parts), key=lambda members: members[0][0].start)


def match_of(text: str, statements: Sequence[Statement]) -> str:
    return "match " + " ".join(f"{text[each[0].start : each[-1].end]};" for each in statements)


def column_order(stages: Sequence[Stage]) -> list[str]:
    """The names that a read's rows have, in the order of the text."""
    names: list[str] = []
    for stage in stages:
        nested = list(with_depths(stage.tokens))
        if stage.name == "fetch":
            pairs = pairwise(nested)
            keys = (key for (key, depth), (after, _) in pairs if depth == 1 and after.text == ":")
            return [key.text[1:-1] for key in keys if key.kind == "string"]
        if stage.name == "match":
            plain = [each for each in stage.statements if each[0].text not in ("not", "{")]
            names += variables_in([token for statement in plain for token in statement])
        elif stage.name in ("select", "reduce"):
            names = variables_in([token for token, depth in nested if not depth])
    return [name[1:] for name in dict.fromkeys(names)]


def with_limit(text: str, limit: int) -> str | None:
    """None where a limit can't be added, or would change nothing."""
    stages = stages_of(text)
    if not stages or any(stage.name in WRITING for stage in stages):
        return None
    last = stages[-1]
    if last.name == "fetch":
        return f"{text[: last.span.start]}limit {limit}; {text[last.span.start :]}"
    return None if last.name == "reduce" else f"{text[: last.span.end]}; limit {limit};"
