"""A small write with its literal values taken out as parameters, so that a script's lines share their SQL."""

from collections.abc import Iterator
from functools import lru_cache

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_write
from ontoshell.cypher.parser import parse
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.semantics import analyze
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Span
from ontoshell.model.frozen import frozen
from ontoshell.model.values import Parameters

_LONGEST = 2000
_PLACEHOLDER = "$`literal {}`"


@frozen
class Shape:
    text: str
    query: s.Query
    resolved: Resolved
    values: Parameters
    spans: tuple[Span, ...]  # of the literals, in the original text

    @property
    def creates_and_changes(self) -> bool:
        clauses = self.query.parts[0].clauses
        creates = any(isinstance(each, s.Create | s.Merge) for each in clauses)
        return creates and any(
            isinstance(each, s.Set) or (isinstance(each, s.Merge) and (each.on_create or each.on_match))
            for each in clauses
        )

    def original(self, span: Span) -> Span:
        """Where a part of `text` is in the text that the user wrote."""

        def position(at: int) -> int:
            for number, literal in enumerate(self.spans):
                if at > literal.start:
                    at += literal.end - literal.start - len(_PLACEHOLDER.format(number))
            return at

        return Span(position(span.start), position(span.end))


@lru_cache(maxsize=1)
def shape_of(text: str) -> Shape | None:
    """None unless it only matches, creates, merges and sets, and is valid."""
    if len(text) > _LONGEST or "`literal " in text:
        return None
    query = parse(text)
    if not isinstance(query, s.Query) or len(query.parts) > 1 or query.features:
        return None
    clauses = query.parts[0].clauses
    if not all(isinstance(each, s.Match | s.Create | s.Merge | s.Set) for each in clauses):
        return None
    literals = sorted(_values(query), key=lambda literal: literal.span.start)
    pieces: list[str] = []
    done = 0
    for number, literal in enumerate(literals):
        pieces += (text[done : literal.span.start], _PLACEHOLDER.format(number))
        done = literal.span.end
    shaped = "".join(pieces) + text[done:]
    analysed = _analysed(shaped)
    if analysed is None:
        return None
    values = {_PLACEHOLDER.format(at).strip("$`"): literal.value for at, literal in enumerate(literals)}
    return Shape(shaped, *analysed, values, tuple(literal.span for literal in literals))


def _values(query: s.Query) -> Iterator[s.Literal]:
    """The numbers and strings that properties are set or compared to. No check depends on which they are."""
    for part in s.walk(query):
        match part:
            case (
                s.MapEntry(value=s.Literal() as literal)
                | s.SetProperty(value=s.Literal() as literal)
                | s.Binary("=", s.Property(), s.Literal() as literal)
            ) if type(literal.value) in (int, float, str):
                yield literal


@lru_cache(maxsize=256)
def _analysed(text: str) -> tuple[s.Query, Resolved] | None:
    try:
        query = parse(text)
        return (query, analyze(query)) if isinstance(query, s.Query) and is_write(query) else None
    except StatementError:
        return None
