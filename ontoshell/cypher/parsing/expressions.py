"""Expressions, by precedence climbing with openCypher's operator table."""

from abc import abstractmethod
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from ontoshell.cypher import facts, lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.features import Feature
from ontoshell.cypher.parsing.calls import NORMAL_FORMS, CallParser
from ontoshell.cypher.parsing.cursor import respelling
from ontoshell.cypher.parsing.patterns import SHORTEST
from ontoshell.cypher.parsing.value_types import value_type
from ontoshell.cypher.text import quote_name
from ontoshell.model.findings import Edit, Fix, Span
from ontoshell.model.spelling import nearest

_NOT, _COMPARISON, _PREDICATE, _SIGN = 4, 5, 6, 10
_PRECEDENCE = {
    "OR": 1,
    "XOR": 2,
    "AND": 3,
    **dict.fromkeys(("=", "<>", "!=", "<", "<=", ">", ">="), _COMPARISON),
    **dict.fromkeys(("IS", "IN", "STARTS", "ENDS", "CONTAINS", "=~", "NOT"), _PREDICATE),
    **dict.fromkeys(("+", "-", "||"), 7),
    **dict.fromkeys(("*", "/", "%"), 8),
    "^": 9,
    **dict.fromkeys((".", "[", ":"), 11),
}
_CONSTANTS: dict[str, bool | None] = {"TRUE": True, "FALSE": False, "NULL": None}
_FLOAT_NAMES = {"NaN": "nan", "Inf": "inf", "Infinity": "inf"}
_SUBQUERIES: dict[str, Literal["EXISTS", "COUNT", "COLLECT"]] = {
    "EXISTS": "EXISTS",
    "COUNT": "COUNT",
    "COLLECT": "COLLECT",
}
# These may name a variable, but if none was declared they show that an expression is missing.
_STRUCTURE = frozenset(
    "MATCH OPTIONAL WHERE RETURN WITH UNWIND CREATE MERGE SET REMOVE DELETE DETACH CALL FOREACH UNION "  # noqa: SIM905
    "ORDER SKIP LIMIT AS AND OR XOR IN IS WHEN THEN ELSE END DISTINCT".split()
)


class ExpressionParser(CallParser):
    @abstractmethod
    def subquery_body(self) -> s.Query: ...

    def expression(self, *, before_bar: bool = False) -> s.Expression:
        outer_bar, outer_deepest = self.bar_ends_expression, self.deepest
        self.bar_ends_expression, self.deepest = before_bar, self.depth
        self.depth += 1
        self.deepen()
        result = self._climb(0)
        self.depth -= 1
        self.bar_ends_expression = outer_bar
        if outer_deepest > self.deepest:
            self.deepest = outer_deepest
        return result

    def target(self) -> s.Expression:
        """What SET and REMOVE act on: an atom with its properties and subscripts."""
        start = self.start
        self.deepest, outer_deepest = self.depth, self.deepest
        subject = self._atom()
        while self.key in (".", "["):
            subject = self._postfix(subject, start)
            self.deepen()
        self.deepest = max(self.deepest, outer_deepest)
        return subject

    def _climb(self, floor: int) -> s.Expression:
        start = self.start
        left = self._prefixed() if self.key in ("NOT", "-", "+") else self._atom()
        return self._operators(left, floor, start)

    def _operators(self, left: s.Expression, floor: int, start: int) -> s.Expression:
        while (level := _PRECEDENCE.get(self.key, 0)) > floor:
            if self.key == ":" and self.peek() == ":":
                if floor >= _PREDICATE:
                    break
                self.uses(Feature.BARE_TYPE_TEST)
                left = self._is_test(left, start)
            elif self.key == "NOT":
                if self.peek() not in ("IN", "CONTAINS", "STARTS", "ENDS"):
                    break
                left = self._misplaced_not(left, start)
            elif level > _SIGN:
                left = self._postfix(left, start)
            elif level < _NOT:
                left = self._logical(left, level, start)
            elif level == _COMPARISON:
                left = self._comparisons(left, start)
            elif self.key == "IS":
                left = self._is_test(left, start)
            else:
                operator = self.key
                self.advance()
                if operator in ("STARTS", "ENDS"):
                    self.expect("WITH")
                    operator += " WITH"
                left = s.Binary(operator, left, self._next_operand(level), span=self.since(start))
            self.deepen()
        return left

    def _misplaced_not(self, left: s.Expression, start: int) -> s.Expression:
        span = self.here
        self.advance()
        test = self._operators(left, _COMPARISON, start)
        opening, closing = ("(NOT ", ")") if _PRECEDENCE.get(self.key, 0) > _NOT else ("NOT ", "")
        edits = (
            Edit(Span(start, start), opening),
            Edit(Span(span.start, span.end + self.text.startswith(" ", span.end)), ""),
            Edit(Span(self.previous_end, self.previous_end), closing),
        )
        self.mistaken("NOT goes before the whole test, as in NOT x IN list.", span, Fix("Move NOT", edits))
        return s.Unary("NOT", test, span=self.since(start))

    def _next_operand(self, level: int) -> s.Expression:
        """Operands stand side by side, so their depths don't add up."""
        earlier, self.deepest = self.deepest, self.depth
        operand = self._climb(level)
        self.deepest = max(earlier, self.deepest)
        return operand

    def _prefixed(self) -> s.Expression:
        start = self.start
        operator: Any = self.key
        self.advance()
        if operator == "-" and self.key in ("integer", "float"):
            return self._number(start, negative=True)
        operand = self.nested(lambda: self._climb(_NOT if operator == "NOT" else _SIGN))
        return s.Unary(operator, operand, span=self.since(start))

    def _logical(self, first: s.Expression, level: int, start: int) -> s.Expression:
        operator: Any = self.key
        operands = [first]
        while self.accept(operator):
            operands.append(self._next_operand(level))
        return s.Logical(operator, tuple(operands), span=self.since(start))

    def _comparisons(self, left: s.Expression, start: int) -> s.Expression:
        links: list[s.Expression] = []
        while _PRECEDENCE.get(self.key) == _COMPARISON:
            if links:
                self.repeat(left)
            operator = "<>" if self.key == "!=" else self.key
            self.advance()
            if operator == "=" == self.key:
                span = Span(self.previous_end - 1, self.end)
                self.mistaken("Cypher compares with a single '='.", span, respelling(span, "="))
                self.advance()
            right = self._climb(_COMPARISON)
            links.append(s.Binary(operator, left, right, span=self.since(left.span.start)))
            left = right
        return links[0] if len(links) == 1 else s.Logical("AND", tuple(links), span=self.since(start))

    def _is_test(self, operand: s.Expression, start: int) -> s.Expression:
        keyword = self.here
        negated = self.accept("IS") and self.accept("NOT")
        test: s.Expression
        if self.phrase(":", ":") or self.accept("TYPED"):
            wanted = value_type(self, bar_may_end=self.bar_ends_expression)
            test = s.IsType(operand, wanted, span=self.since(start))
        elif self.key == "NORMALIZED" or self.key in NORMAL_FORMS:
            form = self.normal_form().name if self.key in NORMAL_FORMS else "NFC"
            self.expect("NORMALIZED")
            self.uses(Feature.IS_NORMALIZED, self.since(keyword.start))
            test = s.IsNormalized(operand, form, span=self.since(start))
        elif not negated and self._label_follows(operand):
            self.uses(Feature.IS_LABEL, keyword)
            test = s.HasLabels(
                operand, self.label_terms(bar_may_end=self.bar_ends_expression), span=self.since(start)
            )
        else:
            self.expect("NULL", "NULL" if negated else "NULL or NOT NULL")
            return s.IsNull(operand, negated, span=self.since(start))
        return s.Unary("NOT", test, span=test.span) if negated else test

    def _label_follows(self, operand: s.Expression) -> bool:
        """A word close to NULL or NOT is taken for a slip: as a label, it would fail unnoticed."""
        if not isinstance(operand, s.Variable) or self.key in _CONSTANTS or self.key in _STRUCTURE:
            return False
        if self.kind == "name":
            return not nearest(self.word, ["NULL", "NOT"])
        return self.key in ("quoted", "!", "%", "(") or self.word.startswith("$")

    def _postfix(self, subject: s.Expression, start: int) -> s.Expression:
        if self.accept("."):
            key_span = self.here
            key = self.identifier("a property name")
            return s.Property(subject, key, key_span=key_span, span=self.since(start))
        if self.key == ":":
            labels = self.labels(bar_may_end=self.bar_ends_expression)
            return s.HasLabels(subject, labels, span=self.since(start))
        self.advance()
        first = None if self.key == ".." else self.expression()
        if first is not None and self.accept("]"):
            return s.Subscript(subject, first, span=self.since(start))
        self.expect("..", "']' or '..'")
        last = None if self.key == "]" else self.expression()
        self.expect("]")
        return s.Slice(subject, first, last, span=self.since(start))

    def _atom(self) -> s.Expression:
        key = self.key
        if key == "string":
            span = self.here
            text = s.Literal(lexer.decode_string(self.word, span), span=span)
            self.advance()
            return text
        if key in ("integer", "float"):
            return self._number(self.start)
        if self.kind in lexer.NAMES:
            return self._named()
        if key == "parameter":
            return self.parameter()
        if key == "{":
            return self.old_parameter() or self.map_literal()
        if key == "[":
            return self._bracketed()
        if key == "bad_number":
            raise lexer.fault((key, self.word, self.start, self.end), self.text)
        if key != "(":
            self.fail("an expression")
        return self._parenthesised()

    def _number(self, start: int, *, negative: bool = False) -> s.Literal:
        span = Span(start, self.end)
        number = s.Literal(lexer.decode_number(self.key, self.word, span, negative=negative), span=span)
        self.advance()
        return number

    def _parenthesised(self) -> s.Expression:
        start = self.start
        if self.starts_pattern(start):
            return s.PatternPredicate(self.path(), span=self.since(start))
        self.advance()
        inner = self.expression()
        self.expect(")")
        return replace(inner, span=self.since(start), parentheses=inner.parentheses + 1)

    def _bracketed(self) -> s.Expression:
        start = self.start
        self.advance()
        following = self.peek() if self.kind in lexer.NAMES and self.key not in _CONSTANTS else ""
        if following == "IN":
            return self._list_comprehension(start)
        if self.key == "(" or following == "=":
            opening = self.token_at(self.end)[2] if following else self.start
            if self.starts_pattern(opening) and self.follows_in_bracket("|", self.start):
                pattern = self.path()
                where = self.where(before_bar=True)
                self.expect("|")
                projection = self.expression()
                self.expect("]")
                return s.PatternComprehension(pattern, where, projection, span=self.since(start))
        return s.ListLiteral(self.listed(self.expression, "]"), span=self.since(start))

    def _list_comprehension(self, start: int) -> s.Expression:
        follows = partial(self.follows_in_bracket, position=self.start)
        if follows(",") and not follows("WHERE") and not follows("|"):
            return s.ListLiteral(self.listed(self.expression, "]"), span=self.since(start))  # [a IN b, c]
        variable, source = self.iteration()
        where = self.where(before_bar=True)
        projection = self.expression() if self.accept("|") else None
        self.expect("]")
        return s.ListComprehension(variable, source, where, projection, span=self.since(start))

    def map_literal(self) -> s.MapLiteral:
        start = self.start
        self.advance()
        return s.MapLiteral(self.listed(self._map_entry, "}"), span=self.since(start))

    def _map_entry(self) -> s.MapEntry:
        key_span = self.here
        if self.key == "string":
            key = lexer.decode_string(self.word, key_span)
            message = "A map's key takes no quotes: write {name: 1}, or {`my key`: 1}."
            self.mistaken(message, key_span, respelling(key_span, quote_name(key)))
            self.advance()
        else:
            key = self.identifier("a key")
        self.expect(":")
        return s.MapEntry(key, self.expression(), key_span=key_span, span=self.since(key_span[0]))

    def _named(self) -> s.Expression:
        key, span = self.key, self.here
        if key in _CONSTANTS:
            self.advance()
            return s.Literal(_CONSTANTS[key], span=span)
        if self.word not in self.declared:
            if key == "CASE":
                return self._case()
            if key in _STRUCTURE:
                self.fail("an expression")
            if self.word in _FLOAT_NAMES:
                value = float(_FLOAT_NAMES[self.word])
                self.advance()
                return s.Literal(value, span=span)
        if key in SHORTEST and self.peek() == "(":
            return s.ShortestPathExpression(self.path(), span=self.since(span.start))
        names = [self.identifier("a name")]
        if self.key == "." and self._names_a_function():
            while self.accept("."):
                names.append(self.identifier("a name"))
        if self.key == "(":
            return self.call(".".join(names).lower(), self.since(span.start))
        variable = s.Variable(names[0], span=span)
        if self.key != "{":
            return variable
        if key in _SUBQUERIES and self.peek() != ".":
            query = self.nested(self.subquery_body)
            return s.SubqueryExpression(_SUBQUERIES[key], query, span=self.since(span.start))
        return self._map_projection(variable)

    def _names_a_function(self) -> bool:
        key, position = self.key, self.end
        while key == ".":
            _, key, position = self.token_at(self.token_at(position)[2])
        return key == "("

    def _map_projection(self, subject: s.Variable) -> s.MapProjection:
        def selector() -> s.MapEntry | None:
            start = self.start
            dotted = self.accept(".")
            if dotted and self.accept("*"):
                return None
            if not dotted and self.peek() == ":":
                return self._map_entry()
            key_span = self.here
            key = self.identifier("a property name" if dotted else ".property, a variable or key: value")
            span = self.since(start)
            value = (
                s.Property(subject, key, key_span=key_span, span=span)
                if dotted
                else s.Variable(key, span=span)
            )
            return s.MapEntry(key, value, key_span=key_span, span=span)

        self.advance()
        selectors = self.listed(selector, "}")
        entries = tuple(entry for entry in selectors if entry is not None)
        return s.MapProjection(
            subject, entries, len(entries) < len(selectors), span=self.since(subject.span.start)
        )

    def _case(self) -> s.Case:
        start = self.start
        self.advance()
        subject = None if self.key == "WHEN" else self.expression()
        branches: list[s.When] = []
        tests: set[int] = set()  # the branches that say how to compare, as in WHEN > 1
        while self.key == "WHEN" or not branches:
            branch_start = self.start
            self.expect("WHEN")
            options = (
                self.separated(partial(self._case_option, subject))
                if subject
                else [(self.expression(), False)]
            )
            self.expect("THEN")
            result = self.expression()
            for _ in options[1:]:
                self.repeat(result)
            tests |= {len(branches) + at for at, (_, is_test) in enumerate(options) if is_test}
            branches += [s.When(condition, result, span=self.since(branch_start)) for condition, _ in options]
        default = self.expression() if self.accept("ELSE") else None
        self.expect("END", "WHEN, ELSE or END" if default is None else "END")
        if subject is None or not tests:
            return s.Case(subject, tuple(branches), default, span=self.since(start))
        if facts.is_random(subject):
            self.refuse(
                "A comparison after WHEN on a random value", "Name the value with WITH.", subject.span
            )
        for at, branch in enumerate(branches):
            self.repeat(subject)
            if at not in tests:
                equality = s.Binary("=", subject, branch.condition, span=branch.condition.span)
                branches[at] = replace(branch, condition=equality)
        self.deepen()
        return s.Case(None, tuple(branches), default, span=self.since(start))

    def _case_option(self, subject: s.Expression) -> tuple[s.Expression, bool]:
        """A value, or else a test on the subject."""
        start = self.start
        is_test = _PRECEDENCE.get(self.key) in (_COMPARISON, _PREDICATE) and self.key != "NOT"
        if not (is_test or self.key == ":") or self.word in self.declared:
            return self.expression(), False
        self.uses(Feature.EXTENDED_CASE)
        test = self.nested(lambda: self._operators(subject, _NOT, start))
        return replace(test, span=self.since(start)), True
