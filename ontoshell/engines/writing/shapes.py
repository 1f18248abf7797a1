"""A small write with its literal values taken out as parameters, so that a script's lines share their SQL."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_write
from ontoshell.cypher.parser import parse
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.semantics import analyze
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Span
from ontoshell.model.frozen import frozen
from ontoshell.model.values import Parameters, Value

_LONGEST = 2000
_MOST_SHAPES = 256
_NAME = "literal {}"
_PLACEHOLDER = f"$`{_NAME}`"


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


class _Slot(NamedTuple):
    """A value to take out: which of the text's numbers and strings it is, and whether a minus leads it."""

    at: int
    negative: bool


# By the text around the numbers and strings, and their kinds, which decide the tree: one parse serves all.
_slots: dict[tuple[str, ...], Sequence[_Slot] | None] = {}


@lru_cache(maxsize=1)
def shape_of(text: str) -> Shape | None:
    """None unless it only matches, creates, merges and sets, and is valid."""
    if len(text) > _LONGEST or "`literal " in text:
        return None
    tokens = [token for token in lexer.scan(text) if token[0] in ("string", "integer", "float")]
    spans = [Span(start, end) for _, _, start, end in tokens]
    outline = (*_around(text, spans), *(token[0] for token in tokens))
    try:
        try:
            slots = _slots[outline]
        except KeyError:
            if len(_slots) >= _MOST_SHAPES:
                _slots.clear()
            slots = _slots[outline] = _find_slots(text, spans)
        if slots is None:
            return None
        values = {_NAME.format(n): _value(tokens[at], negative) for n, (at, negative) in enumerate(slots)}
    except StatementError:
        return None
    taken = tuple(Span(spans[at].start - negative, spans[at].end) for at, negative in slots)
    first, *rest = _around(text, taken)
    shaped = first + "".join([_PLACEHOLDER.format(n) + piece for n, piece in enumerate(rest)])
    analysed = _analysed(shaped)
    return analysed and Shape(shaped, *analysed, values, taken)


def _around(text: str, spans: Sequence[Span]) -> list[str]:
    starts, ends = [0, *(span.end for span in spans)], [*(span.start for span in spans), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _value(token: lexer.Token, negative: bool) -> Value:
    kind, word, start, end = token
    if kind == "string":
        return lexer.decode_string(word, Span(start, end))
    return lexer.decode_number(kind, word, Span(start, end), negative=negative)


def _find_slots(text: str, spans: Sequence[Span]) -> list[_Slot] | None:
    query = parse(text)
    if not isinstance(query, s.Query) or len(query.parts) > 1 or query.features:
        return None
    if not all(isinstance(each, s.Match | s.Create | s.Merge | s.Set) for each in query.parts[0].clauses):
        return None
    values = {literal.span for literal in _values(query)}
    return [
        _Slot(at, negative)
        for at, span in enumerate(spans)
        for negative in (False, True)
        if Span(span.start - negative, span.end) in values
    ]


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


@lru_cache(maxsize=_MOST_SHAPES)
def _analysed(text: str) -> tuple[s.Query, Resolved] | None:
    try:
        query = parse(text)
        return (query, analyze(query)) if isinstance(query, s.Query) and is_write(query) else None
    except StatementError:
        return None
