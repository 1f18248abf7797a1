"""Patterns and label expressions, and telling a pattern from a bracketed expression without backtracking."""

import re
from abc import ABC, abstractmethod
from typing import Literal

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.features import Feature
from ontoshell.cypher.parsing.cursor import Cursor, respelling
from ontoshell.model.findings import Edit, Fix, Span

SHORTEST: dict[str, Literal["one", "all"]] = {"SHORTESTPATH": "one", "ALLSHORTESTPATHS": "all"}
_AFTER_NODE_VARIABLE = frozenset({")", ":", "{", "parameter", "WHERE", "IS"})
_AFTER_IS_IN_A_TEST = frozenset({"NULL", "NOT", ":", "TYPED", "NORMALIZED", "NFC", "NFD", "NFKC", "NFKD"})
_SELECTORS = frozenset({"SHORTEST", "ANY", "ALL"})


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

    def old_parameter(self) -> s.Parameter | None:
        """`{name}`, if that is next."""
        kind, _, end = self.token_at(self.end)
        if kind not in ("name", "quoted", "integer") or self.token_at(end)[1] != "}":
            return None
        start = self.start
        self.advance()
        word = self.word
        self.advance()
        self.advance()
        span = self.since(start)
        joined = re.match(lexer.NAME_CHARACTER, self.text[span.end : span.end + 1])
        message = f"Expected ':' and a value after {word}. A parameter is written ${word}."
        edit = Edit(span, f"${word}{' ' if joined else ''}")
        self.mistaken(message, span, Fix("Write parameters with $", (edit,)))
        return s.Parameter(lexer.unquote(word), span=span)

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
        _, key, after = self.token_at(position)
        is_quantified = key == "{" and self.token_at(after)[1] in ("integer", ",")
        return key == ">" or is_quantified or self._node_opening(position) is not None

    def _node_opening(self, position: int) -> int | None:
        _, key, opened = self.token_at(position)
        if key != "(":
            return None
        kind, key, position = self.token_at(opened)
        if kind in lexer.NAMES and key != "WHERE":
            before = key
            _, key, position = self.token_at(position)
            following = self.token_at(position)[1]
            if (key == ":" and following == ":") or (key == "IS" and following in _AFTER_IS_IN_A_TEST):
                return None
            key = before if before == "IS" else key
        return opened if key in _AFTER_NODE_VARIABLE else None

    def path(self) -> s.PathPattern:
        start = self.start
        variable = None
        if self.kind in lexer.NAMES and self.peek() == "=":
            variable = self.declaration()
            self.advance()
        selector = self._selector() if self.key in _SELECTORS else None
        shortest = None if selector else SHORTEST.get(self.key)
        if shortest:
            self.advance()
            self.expect("(")
        nodes, hops = self._chain()
        if shortest:
            self.expect(")")
        return s.PathPattern(variable, nodes, hops, shortest, selector, span=self.since(start))

    def _selector(self) -> s.Selector | None:
        """None for ALL, which is what a pattern gives anyway."""
        start, word = self.start, self.key
        self.advance()
        selector: s.Selector | None
        if word != "SHORTEST" and self.accept("SHORTEST"):
            self._path_word()
            selector = s.Selector("shortest groups" if word == "ALL" else "shortest", span=self.since(start))
        elif word == "ALL":
            self._path_word()
            selector = None
        else:
            count = self._bound("paths")
            self._path_word()
            groups = word == "SHORTEST" and (self.accept("GROUP") or self.accept("GROUPS"))
            if count == 0 or (count is None and word == "SHORTEST" and not groups):
                self.error(f"{word} needs a number of paths, at least 1, as in {word} 1.", self.since(start))
            kind: Literal["shortest", "shortest groups", "any"] = (
                "any" if word == "ANY" else "shortest groups" if groups else "shortest"
            )
            selector = s.Selector(kind, count or 1, span=self.since(start))
        feature = Feature.ANY_SELECTOR if selector and selector.kind == "any" else Feature.SHORTEST_SELECTOR
        self.uses(feature if selector else Feature.ALL_SELECTOR, self.since(start))
        return selector

    def _path_word(self) -> None:
        if self.key in ("PATH", "PATHS"):
            self.advance()

    def _chain(self) -> tuple[tuple[s.NodePattern, ...], tuple[s.RelationshipPattern, ...]]:
        nodes = [self._node_beside_group()]
        hops: list[s.RelationshipPattern] = []
        while self.key in ("-", "<", "("):
            if self.key != "(":
                hops.append(self._relationship())
                nodes.append(self._node_beside_group())
            elif self._starts_group():
                hops.append(self.nested(self._group))
                nodes.append(self._node_beside_group() if self.key == "(" else self._implied_node())
            else:
                self.fail("a relationship or ',' between two nodes")
        return tuple(nodes), tuple(hops)

    def _starts_group(self) -> bool:
        if self.key != "(":
            return False
        kind, key, end = self.token_at(self.end)
        return key == "(" or (kind in lexer.NAMES and self.token_at(end)[1] == "=")

    def _node_beside_group(self) -> s.NodePattern:
        return self._implied_node() if self._starts_group() else self._node()

    def _implied_node(self) -> s.NodePattern:
        return s.NodePattern(span=Span(self.previous_end, self.previous_end))

    def _group(self) -> s.PathGroup:
        start = self.start
        self.advance()
        pattern = self.path()
        if pattern.selector or pattern.shortest:
            self.error("A shortest path or a selector can't stand inside parentheses.", pattern.span)
        where = self.where()
        self.expect(")", "')' to close the pattern")
        length = self._quantifier() if self.key in ("{", "+", "*") else None
        self.uses(Feature.PATH_GROUP, self.since(start))
        return s.PathGroup(length=length, where=where, pattern=pattern, span=self.since(start))

    def _node(self) -> s.NodePattern:
        start = self.start
        self.expect("(", "a node in parentheses, such as (n)")
        variable = self._element_variable()
        labels = self.labels() if self.key in (":", "IS") else ()
        properties = self._properties()
        where = self.where()
        self.expect(")", "')' to close the node")
        return s.NodePattern(variable, labels, properties, where, span=self.since(start))

    def _element_variable(self) -> s.Variable | None:
        if self.kind not in lexer.NAMES or self.key == "WHERE":
            return None
        if self.key == "IS" and (
            self.peek() not in (*_AFTER_NODE_VARIABLE, "]", "*") or self._dynamic_label_follows()
        ):
            return None
        return self.declaration()

    def _dynamic_label_follows(self) -> bool:
        return (self.peek(), self.peek(2)) == ("parameter", "(")

    def label_sign(self) -> bool:
        """Take the ':' or IS before a label."""
        if self.key == "IS":
            self.uses(Feature.IS_LABEL)
        return self.accept(":") or self.accept("IS")

    def _properties(self) -> s.MapLiteral | s.Parameter | None:
        if self.key == "{":
            return self.old_parameter() or self.map_literal()
        return self.parameter() if self.key == "parameter" else None

    def _relationship(self) -> s.RelationshipPattern:
        start = self.start
        left = self.accept("<")
        self.expect("-")
        variable = length = properties = where = None
        types: tuple[s.LabelTerm, ...] = ()
        if self.accept("["):
            variable = self._element_variable()
            if self.label_sign():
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
            fix = Fix("Add the *", (Edit(Span(start, start), "*"),))
            self.error(
                "A range of hops starts with *, as in *1..3.", self.here, "InvalidRelationshipPattern", fix
            )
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

    def _bound(self, counted: str = "hops") -> int | None:
        if self.key in ("-", "float", "parameter"):
            message = f"A number of {counted} must be written as a whole number, 0 or more."
            self.error(message, self.here, "InvalidRelationshipPattern")
        if self.key != "integer":
            return None
        bound = int(lexer.decode_number("integer", self.word, self.here))
        self.advance()
        return bound

    def labels(self, *, bar_may_end: bool = False) -> tuple[s.LabelTerm, ...]:
        self.label_sign()
        return self.label_terms(bar_may_end=bar_may_end)

    def label_terms(self, *, bar_may_end: bool = False) -> tuple[s.LabelTerm, ...]:
        terms: list[s.LabelTerm] = []
        while not terms or (self.key == ":" and self.peek() != ":" and self.accept(":")):
            term = self._label_or(bar_may_end=bar_may_end)
            terms += term.operands if isinstance(term, s.LabelAnd) else [term]
            if isinstance(term, s.LabelOr) and (self.key == ":" or len(terms) > 1):
                self.error("Mixing ':' and '|' between labels is ambiguous. Use '&' for ':'.", term.span)
        return tuple(terms)

    def label_name(self) -> s.Name:
        if self.word == "$" or self.key == "parameter":
            self.refuse("A label or type taken from a parameter or expression")
        return self.name("a label or type name")

    def label(self) -> s.Name | s.DynamicLabel:
        if self.word != "$" and self.key != "parameter":
            return self.name("a label or type name")
        start, sign = self.start, self.word.upper()
        if sign not in ("$", "$ALL", "$ANY") or self.peek() != "(":
            if self.key != "parameter":
                self.fail("a label or type name")
            fix = respelling(self.here, f"$({self.word})")
            self.outdated("A label or type taken from a bare parameter", f"{fix.title}.", self.here, fix)
            return s.DynamicLabel(self.parameter(), span=self.since(start))
        self.advance()
        self.advance()
        expression = self.expression()
        self.expect(")")
        self.uses(Feature.DYNAMIC_LABEL, self.since(start))
        return s.DynamicLabel(expression, sign == "$ANY", span=self.since(start))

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
            return self.label()
        if self.accept("!"):
            return s.LabelNot(self.nested(self._label_atom), span=self.since(start))
        if self.accept("%"):
            return s.AnyLabel(span=self.since(start))
        self.expect("(", "a label or type name")
        term = self.nested(self._label_or)
        self.expect(")")
        return term
