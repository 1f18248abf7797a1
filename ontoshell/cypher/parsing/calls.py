"""Function calls, and what looks like one but has a syntax of its own."""

from typing import Any, Literal

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.features import Feature
from ontoshell.cypher.parsing.patterns import PatternParser
from ontoshell.cypher.vocabulary import AGGREGATES
from ontoshell.model.findings import Edit, Fix, Span

NORMAL_FORMS = frozenset({"NFC", "NFD", "NFKC", "NFKD"})
_QUANTIFIERS: dict[str, Literal["all", "any", "none", "single"]] = {
    "all": "all",
    "any": "any",
    "none": "none",
    "single": "single",
}
_TRIMS = {"BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}


class CallParser(PatternParser):
    def call(self, name: str, name_span: Span) -> s.Expression:
        start = name_span.start
        self.advance()
        if name == "count" and self.phrase("*", ")"):
            return s.CountStar(span=self.since(start))
        if f"{name}()" in s.CSV_PLACE:
            self.expect(")")
            return s.Variable(f"{name}()", span=self.since(start))
        if name == "reduce":
            return self._reduce(start)
        if name in ("filter", "extract"):
            return self._old_comprehension(name, name_span)
        if name == "trim" and self._is_trim_from():
            return self._trim_from(name_span)
        if quantifier := _QUANTIFIERS.get(name):
            variable, source = self.iteration()
            self.expect("WHERE")
            condition = self.expression()
            self.expect(")")
            return s.Quantifier(quantifier, variable, source, condition, span=self.since(start))
        distinct = self.accept("DISTINCT")
        if name in AGGREGATES and self.key == "ALL" and not distinct and self._is_all_keyword():
            self.uses(Feature.AGGREGATE_ALL)
            self.advance()
        arguments = self._normalize_arguments() if name == "normalize" else self.listed(self.expression, ")")
        if name == "exists" and len(arguments) == 1 and isinstance(arguments[0], s.PatternPredicate):
            return s.PatternPredicate(arguments[0].pattern, in_exists=True, span=self.since(start))
        return s.FunctionCall(name, arguments, distinct, name_span=name_span, span=self.since(start))

    def iteration(self) -> tuple[s.Variable, s.Expression]:
        variable = self.declaration()
        self.expect("IN")
        return variable, self.expression(before_bar=True)

    def normal_form(self) -> s.NormalForm:
        if self.key not in NORMAL_FORMS:
            self.fail("NFC, NFD, NFKC or NFKD", NORMAL_FORMS)
        name: Any = self.key
        form = s.NormalForm(name, span=self.here)
        self.advance()
        return form

    def _is_all_keyword(self) -> bool:
        """And neither a variable of that name, nor `all(x IN …)`."""
        if self.word in self.declared or self.peek() in (")", ","):
            return False
        is_quantifier = self.peek() == "(" and self.peek(3) == "IN"
        return not (is_quantifier and self.follows_in_bracket("WHERE", self.token_at(self.end)[2]))

    def _normalize_arguments(self) -> tuple[s.Expression, ...]:
        arguments = [] if self.key == ")" else [self.expression()]
        if self.accept(","):
            self.uses(Feature.NORMAL_FORM)
            arguments.append(self.normal_form())
        self.expect(")", "',' or ')'")
        return tuple(arguments)

    def _is_trim_from(self) -> bool:
        """`from` may also be a variable, a property or a label."""
        previous, depth = "(", 0
        for kind, word, _, end in lexer.scan(self.text, self.start):
            key = word.upper() if kind == "name" else kind
            depth += (kind in lexer.CLOSERS) - (kind in (")", "]", "}"))
            if depth < 0 or (depth == 0 and kind == ","):
                break
            if depth == 0 and key == "FROM" and previous not in (".", ":"):
                return word not in self.declared or (previous in _TRIMS and self.token_at(end)[1] != ")")
            previous = key
        return False

    def _trim_from(self, name_span: Span) -> s.FunctionCall:
        self.uses(Feature.TRIM_FROM, name_span)
        name = "trim"
        if self.key in _TRIMS and self.word not in self.declared:
            name = _TRIMS[self.key]
            self.advance()
        character = None if self.key == "FROM" else self.expression()
        if (
            isinstance(character, s.Literal)
            and isinstance(character.value, str)
            and len(character.value) != 1
        ):
            self.error("Before FROM, trim() takes one character. For several, use btrim().", character.span)
        self.expect("FROM")
        arguments = (self.expression(), character) if character else (self.expression(),)
        self.expect(")")
        return s.FunctionCall(name, arguments, name_span=name_span, span=self.since(name_span.start))

    def _old_comprehension(self, name: str, name_span: Span) -> s.ListComprehension:
        remedy = "Write [x IN list WHERE condition | value]."
        if self.peek() != "IN":
            self.refuse(f"{name}()", remedy, name_span)
        opening = self.since(name_span.start)
        variable, source = self.iteration()
        where = self.where(before_bar=True)
        projection = self.expression() if self.accept("|") else None
        fix = Fix("Write a list comprehension", (Edit(opening, "["), Edit(self.here, "]")))
        self.expect(")")
        self.outdated(f"{name}()", remedy, name_span, fix)
        return s.ListComprehension(variable, source, where, projection, span=self.since(name_span.start))

    def _reduce(self, start: int) -> s.Reduce:
        accumulator = self.declaration()
        self.expect("=")
        initial = self.expression()
        self.expect(",")
        variable, source = self.iteration()
        self.expect("|")
        step = self.expression()
        self.expect(")")
        return s.Reduce(accumulator, initial, variable, source, step, span=self.since(start))
