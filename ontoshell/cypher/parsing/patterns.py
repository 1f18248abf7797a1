"""Patterns and label expressions, and telling a pattern from a bracketed expression without backtracking."""

from abc import ABC, abstractmethod
from typing import Literal

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.parsing.cursor import Cursor

SHORTEST: dict[str, Literal["one", "all"]] = {"SHORTESTPATH": "one", "ALLSHORTESTPATHS": "all"}
_AFTER_NODE_VARIABLE = frozenset({")", ":", "{", "parameter", "WHERE"})
_USE_A_RANGE = "Repeat one relationship instead, as in -[:KNOWS]->{1,3}."


class PatternParser(Cursor, ABC):
    bar_ends_expression = False  # true before the `|` of a comprehension, reduce or FOREACH

    @abstractmethod
    def expression(self, *, before_bar: bool = False) -> s.Expression: ...

    @abstractmethod
    def map_literal(self) -> s.MapLiteral: ...

    def parameter(self) -> s.Parameter:
        parameter = s.Parameter(lexer.unquote(self.word[1:]), span=self.here)
        self.advance()
        return parameter

    def where(self, *, before_bar: bool = False) -> s.Expression | None:
        return self.expression(before_bar=before_bar) if self.accept("WHERE") else None

    def starts_pattern(self, position: int) -> bool:
        """Whether a node and a relationship are next from there."""
        opened = self._node_opening(position)
        if opened is None:
            return False
        _, key, position = self.token_at(self.bracket_end(opened))
        if key == "<":
            _, key, position = self.token_at(position)
        if key != "-":
            return False
        _, key, position = self.token_at(position)
        if key == "[":
            return (
                self.token_at(position)[1] in (":", "*")
                or self.token_at(self.bracket_end(position))[1] == "-"
            )
        if key != "-":
            return False
        return self.token_at(position)[1] in (">", "{") or self._node_opening(position) is not None

    def _node_opening(self, position: int) -> int | None:
        _, key, opened = self.token_at(position)
        if key != "(":
            return None
        kind, key, position = self.token_at(opened)
        if kind in lexer.NAMES and key != "WHERE":
            _, key, _ = self.token_at(position)
        return opened if key in _AFTER_NODE_VARIABLE else None

    def path(self) -> s.PathPattern:
        start = self.start
        variable = None
        if self.kind in lexer.NAMES and self.peek() == "=":
            variable = self.declaration()
            self.advance()
        if self.key in ("SHORTEST", "ANY", "ALL"):
            self.refuse(f"The path selector {self.key}", "Use shortestPath() or allShortestPaths().")
        shortest = SHORTEST.get(self.key)
        if shortest:
            self.advance()
            self.expect("(")
        nodes = [self._node()]
        relationships = []
        while self.key in ("-", "<"):
            relationships.append(self._relationship())
            nodes.append(self._node())
        if shortest:
            self.expect(")")
        elif self.key == "(":
            if self.peek() == "(":
                self.refuse("A quantified path pattern", _USE_A_RANGE)
            self.fail("a relationship or ',' between two nodes")
        return s.PathPattern(variable, tuple(nodes), tuple(relationships), shortest, span=self.since(start))

    def _node(self) -> s.NodePattern:
        start = self.start
        self.expect("(", "a node in parentheses, such as (n)")
        if self.key == "(":
            self.refuse("A quantified or parenthesised path pattern", _USE_A_RANGE)
        variable = self._element_variable()
        labels = self.labels() if self.key == ":" else ()
        properties = self._properties()
        where = self.where()
        self.expect(")", "')' to close the node")
        return s.NodePattern(variable, labels, properties, where, span=self.since(start))

    def _element_variable(self) -> s.Variable | None:
        variable = self.declaration() if self.kind in lexer.NAMES and self.key != "WHERE" else None
        if self.key == "IS":
            self.refuse("IS before a label or type", "Write a colon instead.")
        return variable

    def _properties(self) -> s.MapLiteral | s.Parameter | None:
        if self.key == "{":
            return self.map_literal()
        return self.parameter() if self.key == "parameter" else None

    def _relationship(self) -> s.RelationshipPattern:
        start = self.start
        left = self.accept("<")
        self.expect("-")
        variable = length = properties = where = None
        types: tuple[s.LabelTerm, ...] = ()
        if self.accept("["):
            variable = self._element_variable()
            if self.accept(":"):
                term = self._label_or(of_types=True)
                types = term.operands if isinstance(term, s.LabelOr) else (term,)
                if self.key == ":":
                    self.error("A relationship has one type. For either of two, write :A|B.", self.here)
            length = self._length()
            properties = self._properties()
            where = self.where()
            self.expect("]", "']' to close the relationship")
        self.expect("-", "'-' to go on with the relationship, as in --> or -[:TYPE]->")
        right = self.accept(">")
        if self.key in ("{", "+", "*"):
            if length:
                self.error("A relationship takes a range of hops or a quantifier, not both.", self.here)
            length = self._quantifier()
        direction: s.Direction = "both" if left == right else "left" if left else "right"
        return s.RelationshipPattern(
            variable, types, direction, length, properties, where, span=self.since(start)
        )

    def _length(self) -> s.Length | None:
        start = self.start
        if self.key in ("..", "integer"):
            self.error("A range of hops starts with *, as in *1..3.", self.here, "InvalidRelationshipPattern")
        if not self.accept("*"):
            return None
        minimum = maximum = self._bound()
        if self.accept(".."):
            maximum = self._bound()
        return s.Length(1 if minimum is None else minimum, maximum, span=self.since(start))

    def _quantifier(self) -> s.Length:
        start, sign = self.start, self.key
        self.advance()
        if sign != "{":
            return s.Length(1 if sign == "+" else 0, None, is_quantifier=True, span=self.since(start))
        minimum = maximum = self._bound()
        if self.accept(","):
            maximum = self._bound()
        elif minimum is None:
            self.fail("a number of hops, as in {1,3}")
        self.expect("}")
        if maximum is not None and maximum < max(minimum or 0, 1):
            message = "A quantifier's upper bound must be at least 1, and at least its lower bound."
            self.error(message, self.since(start), "InvalidRelationshipPattern")
        return s.Length(minimum or 0, maximum, is_quantifier=True, span=self.since(start))

    def _bound(self) -> int | None:
        if self.key in ("-", "float", "parameter"):
            message = "A number of hops must be written as a whole number, 0 or more."
            self.error(message, self.here, "InvalidRelationshipPattern")
        if self.key != "integer":
            return None
        bound = int(lexer.decode_number("integer", self.word, self.here))
        self.advance()
        return bound

    def labels(self, *, bar_may_end: bool = False) -> tuple[s.LabelTerm, ...]:
        terms: list[s.LabelTerm] = []
        while self.accept(":"):
            term = self._label_or(bar_may_end=bar_may_end)
            terms += term.operands if isinstance(term, s.LabelAnd) else [term]
            if isinstance(term, s.LabelOr) and (self.key == ":" or len(terms) > 1):
                self.error("Mixing ':' and '|' between labels is ambiguous. Use '&' for ':'.", term.span)
        return tuple(terms)

    def label_name(self) -> s.Name:
        if self.word == "$" or self.key == "parameter":
            self.refuse("A label or type taken from a parameter or expression")
        return self.name("a label or type name")

    def _label_or(self, *, of_types: bool = False, bar_may_end: bool = False) -> s.LabelTerm:
        start = self.start
        operands = [self._label_and()]
        # In `[x IN l WHERE x:A|B | x.name]`, the last bar is the comprehension's.
        while self.key == "|" and (not bar_may_end or self.follows_in_bracket("|", self.end)):
            self.advance()
            if of_types:
                self.accept(":")
            operands.append(self._label_and())
        return operands[0] if len(operands) == 1 else s.LabelOr(tuple(operands), span=self.since(start))

    def _label_and(self) -> s.LabelTerm:
        start = self.start
        operands = self.separated(self._label_atom, "&")
        return operands[0] if len(operands) == 1 else s.LabelAnd(operands, span=self.since(start))

    def _label_atom(self) -> s.LabelTerm:
        start = self.start
        if self.kind != "symbol":
            return self.label_name()
        if self.accept("!"):
            return s.LabelNot(self.nested(self._label_atom), span=self.since(start))
        if self.accept("%"):
            return s.AnyLabel(span=self.since(start))
        self.expect("(", "a label or type name")
        term = self.nested(self._label_or)
        self.expect(")")
        return term
