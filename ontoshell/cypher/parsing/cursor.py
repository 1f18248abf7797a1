"""Stepping through tokens, the limits on a statement, and the wording of syntax errors.

Only the current token is held, so memory follows the tree and not the text.
"""

import sys
from collections.abc import Callable, Iterable
from typing import NoReturn, TypeVar

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.features import Feature, FeatureUse
from ontoshell.model.errors import CypherSyntaxError, StatementError, Unsupported
from ontoshell.model.findings import Edit, Fix, Span
from ontoshell.model.spelling import did_you_mean, nearest

MAX_CHARACTERS = 32_000_000
MAX_NESTING = 200
_SPARE_REPEATS = 10_000
_MOST_ERRORS = 20
# Within these, every pass over a tree fits Python's usual recursion limit.
_SHALLOW, _SHORT = 12, 1000

_T = TypeVar("_T")
_match = lexer.TOKEN.match
_new = tuple.__new__  # A NamedTuple's own constructor costs twice as much.


def _allow_deep_recursion() -> None:
    """The limit on nesting bounds the depth of trees. This leaves every pass over them room to recurse."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_NESTING * 50))


def respelling(span: Span, text: str) -> Fix:
    return Fix(f"Write {text}" if len(text) <= 40 else "Respell it", (Edit(span, text),))


class Cursor:
    """`key` is a name in upper case, a symbol, or else the token's kind, which is in lower case.

    Given a list for `errors`, it recovers from those that it can, and adds them there.
    """

    def __init__(self, text: str, errors: list[StatementError] | None = None) -> None:
        if len(text) > MAX_CHARACTERS:
            message = f"A statement may have at most {MAX_CHARACTERS:,} characters. Split it up."
            raise CypherSyntaxError(message, Span(0, 1), kind="StatementTooLarge")
        if len(text) > _SHORT:
            _allow_deep_recursion()
        self.text = text
        self.errors = errors
        self.features: list[FeatureUse] = []
        self.kind = self.key = self.word = ""
        self.start = self.end = self.previous_end = 0
        self.depth = 0
        self.deepest = 0
        self.declared: set[str] = set()
        self._bracket_ends: dict[int, int] = {}
        self._repeats_left = len(text) + _SPARE_REPEATS
        self.advance()

    def advance(self) -> None:
        self.previous_end = self.end
        match = _match(self.text, self.end)
        assert match is not None
        self.kind = kind = match.lastgroup or ""
        self.start, self.end = match.span(kind)
        self.word = word = match[kind]
        self.key = word if kind == "symbol" else word.upper() if kind == "name" else kind

    def token_at(self, position: int) -> tuple[str, str, int]:
        """The kind, key and end of the first token from there."""
        match = _match(self.text, position)
        assert match is not None
        kind = match.lastgroup or ""
        return kind, match[kind].upper() if kind in ("symbol", "name") else kind, match.end()

    def peek(self, distance: int = 1) -> str:
        key, position = self.key, self.end
        for _ in range(distance):
            _, key, position = self.token_at(position)
        return key

    def bracket_end(self, opened: int) -> int:
        """The end of the bracket whose opening sign ends at `opened`. No text is scanned twice."""
        pending = [opened]
        position = opened
        while opened not in self._bracket_ends:
            _, key, position = self.token_at(position)
            if key in lexer.CLOSERS:
                pending.append(position)
                if len(pending) > MAX_NESTING:
                    self.too_deep()
            elif key in (")", "]", "}", "end"):
                self._bracket_ends[pending.pop()] = position
        return self._bracket_ends[opened]

    def follows_in_bracket(self, wanted: str, position: int) -> bool:
        """Whether that token comes before the end of the bracket, outside any inner one."""
        while True:
            _, key, position = self.token_at(position)
            if key in (wanted, ")", "]", "}", "end"):
                return key == wanted
            if key in lexer.CLOSERS:
                position = self.bracket_end(position)

    def accept(self, key: str) -> bool:
        if self.key != key:
            return False
        self.advance()
        return True

    def expect(self, key: str, expected: str = "") -> None:
        if self.key != key:
            self.fail(expected or (key if key.isalpha() else f"'{key}'"), [key])
        self.advance()

    def phrase(self, first: str, *rest: str) -> bool:
        """Take these keywords if the first of them is next."""
        if not self.accept(first):
            return False
        for key in rest:
            self.expect(key)
        return True

    def separated(self, item: Callable[[], _T], separator: str = ",") -> tuple[_T, ...]:
        items = [item()]
        while self.key == separator:
            self.advance()
            items.append(item())
        return tuple(items)

    def listed(self, item: Callable[[], _T], closer: str) -> tuple[_T, ...]:
        """The rest of a bracket that holds any number of items."""
        items = () if self.key == closer else self.separated(item)
        if self.key != closer:
            self.fail(f"',' or '{closer}'")
        self.advance()
        return items

    @property
    def here(self) -> Span:
        return _new(Span, (self.start, self.end))

    def since(self, start: int) -> Span:
        return _new(Span, (start, self.previous_end))

    def identifier(self, expected: str) -> str:
        name = self.word
        if self.kind != "name":
            if self.kind != "quoted":
                self.fail(expected)
            name = lexer.unquote(name)
        self.advance()
        return name

    def name(self, expected: str) -> s.Name:
        span = self.here
        return s.Name(self.identifier(expected), span=span)

    def declaration(self) -> s.Variable:
        span = self.here
        name = self.identifier("a variable name")
        self.declared.add(name)
        return s.Variable(name, span=span)

    def nested(self, part: Callable[[], _T]) -> _T:
        self.depth += 1
        if self.depth > self.deepest:
            self.deepen()
        result = part()
        self.depth -= 1
        return result

    def deepen(self) -> None:
        """What has been read of this expression gets one more node above it."""
        self.deepest += 1
        if self.deepest > _SHALLOW:
            _allow_deep_recursion()
            if self.deepest > MAX_NESTING:
                self.too_deep()

    def repeat(self, part: s.Node) -> None:
        """Account for a part that the tree holds twice, since nesting those doubles it at every level."""
        self._repeats_left -= sum(1 for _ in s.walk(part))
        if self._repeats_left < 0:
            self.error("This is nested too deeply to repeat. Name it with WITH.", part.span, "NestingTooDeep")

    def too_deep(self) -> NoReturn:
        message = f"Brackets and operators may nest at most {MAX_NESTING} deep. Name some parts with WITH."
        self.error(message, self.here, "NestingTooDeep")

    def uses(self, feature: Feature, span: Span | None = None) -> None:
        self.features.append(FeatureUse(feature, span or self.here))

    def report(self, error: StatementError) -> None:
        """Returns only when recovering."""
        if self.errors is None or error.kind == "NestingTooDeep" or len(self.errors) >= _MOST_ERRORS:
            raise error
        if not self.errors or self.errors[-1].span != error.span:
            self.errors.append(error)

    def mistaken(self, message: str, span: Span, fix: Fix | None) -> None:
        """A wrong spelling whose meaning is plain, so that reading can go straight on."""
        self.report(CypherSyntaxError(message, span, kind="UnexpectedSyntax", fix=fix))

    def outdated(self, spelling: str, remedy: str, span: Span, fix: Fix) -> None:
        """Like `mistaken`, for what older releases of Neo4j took."""
        self.report(Unsupported(f"{spelling} is not supported. {remedy}", span, kind="Unsupported", fix=fix))

    def error(
        self, message: str, span: Span, kind: str = "UnexpectedSyntax", fix: Fix | None = None
    ) -> NoReturn:
        raise CypherSyntaxError(message, span, kind=kind, fix=fix)

    def refuse(self, feature: str, remedy: str = "", span: Span | None = None) -> NoReturn:
        message = f"{feature} is not supported. {remedy}".rstrip()
        raise Unsupported(message, span or self.here, kind="Unsupported")

    def fail(self, expected: str, keywords: Iterable[str] = ()) -> NoReturn:
        if self.kind in ("unclosed", "stray"):
            raise lexer.fault((self.kind, self.word, self.start, self.end), self.text)
        if self.key == "end":
            self.error(
                f"Expected {expected}, but the statement ends.", Span(self.previous_end, self.previous_end)
            )
        shown = self.word if len(self.word) <= 30 else self.word[:29] + "…"
        shown = " ".join(shown.split()) if self.kind in ("string", "quoted") else f"'{shown}'"
        meant = nearest(self.word, keywords) if keywords and self.kind == "name" else None
        meant = None if meant == self.key else meant
        remedy, fix = did_you_mean(meant), respelling(self.here, meant) if meant else None
        if self.kind == "string" and self.start == self.previous_end > 0 and self.text[self.start - 1] == "'":
            remedy = r" Write a quote inside a string as \'."
        self.error(f"Expected {expected}, but found {shown}.{remedy}", self.here, fix=fix)
