"""A small write with its literal values taken out as parameters, so that a script's lines share their SQL."""

from collections import Counter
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
    replaced: tuple[tuple[Span, str], ...]  # parts of the original text, and what stands for each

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
            for part, substitute in self.replaced:
                if at > part.start:
                    at += part.end - part.start - len(substitute)
            return at

        return Span(position(span.start), position(span.end))


class _Slot(NamedTuple):
    """What to take out: which of the text's varying tokens it is, and whether a minus leads it."""

    at: int
    negative: bool


# By the text around the varying tokens, and their kinds, which decide the tree: one parse serves all.
_slots: dict[tuple[str, ...], Sequence[_Slot] | None] = {}


@lru_cache(maxsize=1)
def shape_of(text: str) -> Shape | None:
    """None unless it only matches, creates, merges and sets, and is valid."""
    if len(text) > _LONGEST or "`literal " in text:
        return None
    tokens = _varying_tokens(text)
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
        values, replaced = {}, []
        for number, (at, negative) in enumerate(slots):
            if is_value := tokens[at][0] != "name":
                values[_NAME.format(number)] = _value(tokens[at], negative)
            part = Span(spans[at].start - negative, spans[at].end)
            replaced.append((part, _PLACEHOLDER.format(number) if is_value else ""))
    except StatementError:
        return None
    first, *rest = _around(text, [part for part, _ in replaced])
    shaped = first + "".join([new + piece for (_, new), piece in zip(replaced, rest, strict=True)])
    analysed = _analysed(shaped)
    return analysed and Shape(shaped, *analysed, values, tuple(replaced))


def _varying_tokens(text: str) -> list[lexer.Token]:
    """Numbers, strings, and the numbered names that exports give to nodes and never mention again."""
    tokens = [*lexer.scan(text)]
    uses = Counter(word.strip("`") for _, word, _, _ in tokens)
    return [
        (kind, word, start, end)
        for kind, word, start, end in tokens
        if kind in ("string", "integer", "float")
        or (kind == "name" and word[-1].isdigit() and uses[word] == 1)
    ]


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
    parts = s.walk(query, lambda part: not isinstance(part, s.Expression))
    elements = (part for part in parts if isinstance(part, s.NodePattern | s.RelationshipPattern))
    removable = {each.span for each in _values(query)} | {e.variable.span for e in elements if e.variable}
    return [
        _Slot(at, negative)
        for at, span in enumerate(spans)
        for negative in (False, True)
        if Span(span.start - negative, span.end) in removable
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
