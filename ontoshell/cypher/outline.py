"""What surrounds the end of an unfinished statement: its clause and its open brackets.

It is a forgiving single pass over tokens. The variables come from `unfinished`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal

from ontoshell.cypher import lexer
from ontoshell.cypher.highlighting import keywords
from ontoshell.cypher.lexer import Token
from ontoshell.cypher.vocabulary import vocabulary

Role = Literal["query", "node", "relationship", "properties", "projection", "map", "call", "list"]

_CLAUSES = frozenset(
    {"MATCH", "UNWIND", "WITH", "RETURN", "CREATE", "MERGE", "SET", "REMOVE", "DELETE", "FOREACH", "CALL"}
    | {"YIELD", "LOAD", "UNION", "WHERE", "ORDER", "SKIP", "LIMIT", "SHOW", "DROP"}
)
_AFTER_ELEMENT_VARIABLE = frozenset({":", ")", "]", "{", "*", "WHERE"})


class Element:
    """A node or relationship of a pattern. `beside` is the one to its left, where there is an arrow."""

    def __init__(
        self,
        *,
        is_node: bool,
        names: Iterable[str] = (),
        beside: Element | None = None,
        leftward: bool = False,
    ) -> None:
        self.is_node = is_node
        self.names = list(names)  # labels or types
        self.beside = beside
        self.leftward = leftward
        self.rightward = False


Variables = dict[str, Element | None]


class Bracket:
    def __init__(self, role: Role, element: Element | None = None, function: str = "") -> None:
        self.role = role
        self.element = element
        self.function = function
        self.clause = ""


class Outline:
    def __init__(self, tokens: Sequence[Token], variables: Variables) -> None:
        self.brackets = [Bracket("query")]
        self.variables = variables
        self.procedure = ""
        self.in_labels = False
        self.after_value = False
        self._words = [lexer.unquote(word) if kind == "quoted" else word for kind, word, _, _ in tokens]
        self._kinds = [token[0] for token in tokens]
        self.keys = [word.upper() if kind == "name" else kind for kind, word, _, _ in tokens]
        self._closed: Element | None = None
        for index in range(len(tokens)):
            self._read(index)

    @property
    def inner(self) -> Bracket:
        return self.brackets[-1]

    @property
    def query(self) -> Bracket:
        return next(bracket for bracket in reversed(self.brackets) if bracket.role == "query")

    def key(self, index: int) -> str:
        return self.keys[index] if 0 <= index < len(self.keys) else ""

    def dotted_name(self, index: int) -> str:
        """The name, with its namespace, whose last part is at the index."""
        first = index
        while self.key(first - 1) == "." and first >= 2 and self._kinds[first - 2] in lexer.NAMES:
            first -= 2
        return "".join(self._words[first : index + 1])

    def _read(self, index: int) -> None:
        kind = self._kinds[index]
        if kind in lexer.NAMES:
            self._read_name(index)
            return
        if kind in lexer.CLOSERS:
            self.brackets.append(self._opened(kind, index))
        elif kind in (")", "]", "}") and len(self.brackets) > 1:
            self._closed = self.brackets.pop().element
        elif kind == ">" and self.key(index - 2) == "]" and self._closed:
            self._closed.rightward = True
        is_star = kind == "*" and self.key(index - 1) in ("WITH", "RETURN", "DISTINCT")
        if kind == ":":
            is_entry = self.inner.role in ("map", "properties", "projection") and self.key(index - 2) in (
                "{",
                ",",
            )
            self.in_labels = not is_entry
        elif kind not in ("|", "&", "!") or self.inner.role in ("list", "call"):
            self.in_labels = False
        self.after_value = is_star or kind in (")", "]", "}", "string", "integer", "float", "parameter")

    def _read_name(self, index: int) -> None:
        word, key = self._words[index], self.keys[index]
        before, after = self.key(index - 1), self.key(index + 1)
        inner = self.inner
        self.after_value = True
        if self.in_labels and before in (":", "|", "&", "!"):
            if inner.element and before != "!" and not inner.clause:
                inner.element.names.append(word)
            return
        self.in_labels = False
        if before == "." or (after == ":" and inner.role in ("map", "properties", "projection")):
            return
        if before == "AS":
            return
        if inner.element and before in ("(", "[") and after in _AFTER_ELEMENT_VARIABLE and key != "WHERE":
            known = self.variables.get(word)
            inner.element.names = list(known.names) if known else []
        elif key in keywords() and word not in self.variables:
            self.after_value = key in ("END", "ASC", "DESC", "ASCENDING", "DESCENDING")
            if key in _CLAUSES and before not in ("STARTS", "ENDS", "CSV"):
                inner.clause = key
        elif inner.role == "query" and inner.clause == "CALL":
            self.procedure = word

    def _opened(self, sign: str, index: int) -> Bracket:
        before = self.key(index - 1)
        named = index > 0 and self._kinds[index - 1] in lexer.NAMES
        inner = self.inner
        if sign == "[":
            if before == "-" and self.key(index - 2) in (")", "<"):
                leftward = self.key(index - 2) == "<"
                return Bracket("relationship", Element(is_node=False, beside=self._closed, leftward=leftward))
            return Bracket("list")
        if sign == "(":
            function = self.dotted_name(index - 1).lower() if named else ""
            if function and (
                before not in keywords() or vocabulary().signature(function) or before == "FOREACH"
            ):
                if inner.clause == "CALL":
                    self.procedure = function
                return Bracket("call", function=function)
            hop = self._closed if before in ("-", ">") and self._closed and not self._closed.is_node else None
            return Bracket("node", Element(is_node=True, beside=hop))
        if before in ("EXISTS", "COUNT", "COLLECT", "CALL") or (before == ")" and inner.clause == "CALL"):
            return Bracket("query")
        if inner.role in ("node", "relationship") and not inner.clause:
            return Bracket("properties", inner.element)
        if named and self._words[index - 1] in self.variables:
            return Bracket("projection", self.variables[self._words[index - 1]])
        return Bracket("map")
