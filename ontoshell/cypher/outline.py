"""What surrounds the end of an unfinished statement: its clause, its open brackets and its variables.

The parser needs whole statements, so this is a forgiving single pass over tokens instead.
"""

from __future__ import annotations

from collections.abc import Sequence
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
_WITHIN_PROJECTION = frozenset({"WHERE", "ORDER", "SKIP", "LIMIT"})
_AFTER_ELEMENT_VARIABLE = frozenset({":", ")", "]", "{", "*", "WHERE"})


class Element:
    """A node or relationship of a pattern. `beside` is the one to its left, where there is an arrow."""

    def __init__(self, *, is_node: bool, beside: Element | None = None, leftward: bool = False) -> None:
        self.is_node = is_node
        self.names: list[str] = []  # labels or types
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
        self.locals: list[str] = []
        self.carried: Variables | None = None  # what the WITH or RETURN being read passes on
        self.outside: Variables = {}
        self.imports = False  # whether a subquery's RETURN adds to the variables outside


class Outline:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.brackets = [Bracket("query")]
        self.variables: Variables = {}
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
            self._close()
        elif kind == ">" and self.key(index - 2) == "]" and self._closed:
            self._closed.rightward = True
        is_star = kind == "*" and self.key(index - 1) in ("WITH", "RETURN", "DISTINCT")
        if is_star and self.inner.carried is not None:
            self.inner.carried |= self.variables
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
            is_rename = self.key(index - 3) in (",", "WITH", "RETURN", "DISTINCT")
            self._carry(word, self.variables.get(self._words[index - 2]) if is_rename else None)
        elif inner.element and before in ("(", "[") and after in _AFTER_ELEMENT_VARIABLE and key != "WHERE":
            known = self.variables.get(word)
            inner.element.names = known.names if known else []
            self.variables[word] = known or inner.element
        elif key in keywords() and word not in self.variables:
            self.after_value = key in ("END", "ASC", "DESC", "ASCENDING", "DESCENDING")
            if key in _CLAUSES and before not in ("STARTS", "ENDS", "CSV"):
                self._start_clause(key)
        elif inner.role != "query":
            binds = after == "IN" or (after == "=" and (inner.function == "reduce" or inner.role == "list"))
            if binds and before in ("(", "[", ",") and word not in self.variables:
                inner.locals.append(word)
                self.variables[word] = None
        elif inner.clause == "CALL":
            self.procedure = word
        elif (after == "=" and inner.clause in ("MATCH", "CREATE", "MERGE")) or inner.clause == "YIELD":
            self.variables[word] = None
        elif inner.clause in ("WITH", "RETURN") and before in (",", "WITH", "RETURN", "DISTINCT"):
            is_whole_item = after in _CLAUSES or after in (",", "}", "OPTIONAL", "DETACH")
            if is_whole_item:
                self._carry(word, self.variables.get(word))

    def _carry(self, name: str, element: Element | None) -> None:
        self.variables[name] = element
        if self.inner.carried is not None:
            self.inner.carried[name] = element

    def _start_clause(self, key: str) -> None:
        inner = self.inner
        inner.clause = key
        if inner.role != "query" or key in _WITHIN_PROJECTION:
            return
        if key == "UNION":
            self.variables = dict(inner.outside)
        elif inner.carried is not None:
            self.variables = inner.outside | inner.carried
        inner.carried = {} if key in ("WITH", "RETURN") else None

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
            query = Bracket("query")
            query.outside, query.imports = dict(self.variables), before in ("CALL", ")")
            return query
        if inner.role in ("node", "relationship") and not inner.clause:
            return Bracket("properties", inner.element)
        if named and self._words[index - 1] in self.variables:
            return Bracket("projection", self.variables[self._words[index - 1]])
        return Bracket("map")

    def _close(self) -> None:
        closed = self.brackets.pop()
        self._closed = closed.element
        for name in closed.locals:
            self.variables.pop(name, None)
        if closed.role == "query":
            returned = closed.carried if closed.imports and closed.carried else {}
            self.variables = closed.outside | returned
