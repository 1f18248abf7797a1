"""Expressions and patterns as text."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import assert_never

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parsing.value_types import spell_type
from ontoshell.cypher.text import literal, quote_name
from ontoshell.cypher.vocabulary import vocabulary

_NOT, _COMPARISON, _PREDICATE, _SIGN, _LABEL_TEST, _POSTFIX, ATOM = 4, 5, 6, 10, 11, 12, 13
_LEVELS = {
    **{"OR": 1, "XOR": 2, "AND": 3, "+": 7, "-": 7, "||": 7, "*": 8, "/": 8, "%": 8, "^": 9},
    **dict.fromkeys(("=", "<>", "<", "<=", ">", ">="), _COMPARISON),
}


def precedence(expression: s.Expression) -> int:
    """How tightly it holds together as an operand, leaving its own parentheses aside."""
    match expression:
        case s.Binary(operator) | s.Logical(operator):
            return _LEVELS.get(operator, _PREDICATE)
        case s.Unary(operator):
            return _NOT if operator == "NOT" else _SIGN
        case s.IsNull() | s.IsNormalized():
            return _PREDICATE
        case s.IsType():
            return _COMPARISON  # A type may swallow the sign after it.
        case s.HasLabels():
            return _LABEL_TEST
        case s.Property() | s.Subscript() | s.Slice():
            return _POSTFIX
        case s.PatternPredicate(in_exists=False):
            return _NOT
    return ATOM


class ExpressionPrinter(ABC):
    """`verbatim` has the text to use for some nodes, by their id."""

    def __init__(self, verbatim: Mapping[int, str] | None = None) -> None:
        self.verbatim = verbatim or {}

    @abstractmethod
    def query(self, query: s.Query) -> str: ...

    def expression(self, expression: s.Expression, floor: int = 0) -> str:
        """In parentheses if it was written in them, or holds together less tightly than `floor`."""
        pairs = expression.parentheses
        if id(expression) in self.verbatim:
            text, pairs = self.verbatim[id(expression)], 0
        else:
            text = self._bare(expression)
        pairs = pairs or (not expression.parentheses and precedence(expression) < floor)
        return "(" * pairs + text + ")" * pairs

    def expressions(self, expressions: Iterable[s.Expression]) -> str:
        return ", ".join(map(self.expression, expressions))

    def after(self, keyword: str, expression: s.Expression | None) -> str:
        return "" if expression is None else f" {keyword} {self.expression(expression)}"

    def _bare(self, expression: s.Expression) -> str:
        show, level = self.expression, precedence(expression)
        match expression:
            case s.Literal(float(value)) if not math.isfinite(value):
                return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "(-Infinity)"
            case s.Literal(value):
                return literal(value)
            case s.Parameter(name):
                return "$" + (name if name.isdecimal() else quote_name(name))
            case s.Variable(name):
                return name if name in s.CSV_PLACE else quote_name(name)
            case s.NormalForm(name):
                return name
            case s.ListLiteral((s.Binary("IN", s.Variable(), parentheses=0) as only,)):
                return f"[({show(only)})]"  # else it is a list comprehension
            case s.ListLiteral(items):
                return f"[{self.expressions(items)}]"
            case s.MapLiteral(entries):
                return "{" + ", ".join(map(self.entry, entries)) + "}"
            case s.MapProjection(subject, entries, all_properties):
                selectors = [".*"] * all_properties + [self._selector(subject, entry) for entry in entries]
                return f"{show(subject)} {{{', '.join(selectors)}}}"
            case s.DynamicProperty(subject, _, index) | s.Subscript(subject, index):
                return f"{show(subject, level)}[{show(index)}]"
            case s.Property(subject, key):
                return f"{show(subject, level)}.{quote_name(key)}"
            case s.Slice(subject, start, end):
                return f"{show(subject, level)}[{show(start) if start else ''}..{show(end) if end else ''}]"
            case s.HasLabels(subject, labels):
                return show(subject, _POSTFIX) + self.labels(labels)
            case s.Unary("NOT", operand):
                return f"NOT {show(operand, level)}"
            case s.Unary(sign, operand):
                text = show(operand, level)
                # A minus before a number would become part of it, and two signs could pass for an arrow.
                return f"{sign}({text})" if text[0] in "0123456789-+" else sign + text
            case s.Binary(operator, left, right):
                return f"{show(left, level + (level == _COMPARISON))} {operator} {show(right, level + 1)}"
            case s.Logical(operator, operands):
                return f" {operator} ".join(show(operand, level + 1) for operand in operands)
            case s.IsNull(operand, negated):
                return f"{show(operand, level)} IS {'NOT ' * negated}NULL"
            case s.IsType(operand, wanted):
                return f"{show(operand, _PREDICATE)} IS :: {spell_type(wanted)}"
            case s.IsNormalized(operand, form):
                return f"{show(operand, level)} IS {form} NORMALIZED"
            case s.FunctionCall(name, arguments, distinct):
                known = vocabulary().functions.get(name)
                spelled = known.name if known else ".".join(map(quote_name, name.split(".")))
                return f"{spelled}({'DISTINCT ' * distinct}{self.expressions(arguments)})"
            case s.CountStar():
                return "count(*)"
            case s.Case(tested, branches, default):
                whens = "".join(f" WHEN {show(each.condition)} THEN {show(each.result)}" for each in branches)
                return f"CASE{' ' + show(tested) if tested else ''}{whens}{self.after('ELSE', default)} END"
        return self._binding_form(expression)

    def _binding_form(self, expression: s.Expression) -> str:
        show = self.expression
        match expression:
            case s.ListComprehension(variable, source, where, projection):
                head = f"{show(variable)} IN {self.before_bar(source)}"
                head += f" WHERE {self.before_bar(where)}" if where else ""
                return f"[{head}{self.after('|', projection)}]"
            case s.Quantifier(kind, variable, source, condition):
                return f"{kind}({show(variable)} IN {self.before_bar(source)} WHERE {show(condition)})"
            case s.Reduce(accumulator, initial, variable, source, step):
                loop = f"{show(variable)} IN {self.before_bar(source)} | {show(step)}"
                return f"reduce({show(accumulator)} = {show(initial)}, {loop})"
            case s.PatternComprehension(pattern, where, value):
                condition_text = f" WHERE {self.before_bar(where)}" if where else ""
                return f"[{self.path(pattern)}{condition_text} | {show(value)}]"
            case s.PatternPredicate(pattern, in_exists):
                return f"exists({self.path(pattern)})" if in_exists else self.path(pattern)
            case s.ShortestPathExpression(pattern):
                return self.path(pattern)
            case s.SubqueryExpression(subquery_kind, query):
                return f"{subquery_kind} {{ {self.query(query)} }}"
        raise TypeError(f"{type(expression).__name__} is no part of the language.")

    def before_bar(self, expression: s.Expression) -> str:
        """Here a `|` between labels or types could be taken for the one that follows."""
        text = self.expression(expression)
        is_open = any(isinstance(part, s.LabelOr | s.IsType) for part in s.walk(expression))
        return f"({text})" if is_open and "|" in text and not expression.parentheses else text

    def entry(self, entry: s.MapEntry) -> str:
        return f"{quote_name(entry.key)}: {self.expression(entry.value)}"

    def _selector(self, subject: s.Variable, entry: s.MapEntry) -> str:
        if entry.value == s.Property(subject, entry.key):
            return f".{quote_name(entry.key)}"
        return quote_name(entry.key) if entry.value == s.Variable(entry.key) else self.entry(entry)

    def labels(self, terms: Sequence[s.LabelTerm]) -> str:
        if len(terms) > 1 and not all(isinstance(term, s.Name | s.DynamicLabel) for term in terms):
            return ":" + self.label(s.LabelAnd(tuple(terms)))
        return "".join(f":{self.label(term)}" for term in terms)

    def label(self, term: s.LabelTerm, floor: int = 0) -> str:
        match term:
            case s.Name(name):
                return quote_name(name)
            case s.AnyLabel():
                return "%"
            case s.DynamicLabel(expression, is_any):
                return f"${'any' * is_any}({self.expression(expression)})"
            case s.LabelNot(operand):
                return "!" + self.label(operand, 2)
            case s.LabelOr(operands) | s.LabelAnd(operands):
                sign, level = ("|", 0) if isinstance(term, s.LabelOr) else ("&", 1)
                text = sign.join(self.label(operand, level + 1) for operand in operands)
                return f"({text})" if level < floor else text
            case _:
                assert_never(term)

    def path(self, path: s.PathPattern) -> str:
        parts = []
        for node, before, after in zip(
            path.nodes, (None, *path.relationships), (*path.relationships, None), strict=True
        ):
            beside = [hop for hop in (before, after) if hop]
            is_implied = (
                node == s.NodePattern() and beside and all(isinstance(hop, s.PathGroup) for hop in beside)
            )
            parts += ["" if is_implied else self.node(node), self.hop(after) if after else ""]
        text = "".join(parts)
        if path.shortest:
            text = f"{'shortestPath' if path.shortest == 'one' else 'allShortestPaths'}({text})"
        if selector := path.selector:
            word, _, groups = selector.kind.upper().partition(" ")
            text = " ".join(filter(None, (word, str(selector.count), groups, text)))
        return f"{self.expression(path.variable)} = {text}" if path.variable else text

    def node(self, node: s.NodePattern) -> str:
        return self.verbatim.get(id(node)) or f"({self._inside(node, self.labels(node.labels))})"

    def hop(self, hop: s.RelationshipPattern) -> str:
        if id(hop) in self.verbatim:
            return self.verbatim[id(hop)]
        length = hop.length
        if isinstance(hop, s.PathGroup):
            group = f"({self.path(hop.pattern)}{self.after('WHERE', hop.where)})"
            return group + (_quantifier(length) if length else "")
        types = ":" + "|".join(self.label(term, 1) for term in hop.types) if hop.types else ""
        inside = self._inside(hop, types + (_range(length) if length and not length.is_quantifier else ""))
        arrow = (
            "<" * (hop.direction == "left")
            + (f"-[{inside}]-" if inside or length else "--")
            + ">" * (hop.direction == "right")
        )
        return arrow + (_quantifier(length) if length and length.is_quantifier else "")

    def _inside(self, element: s.NodePattern | s.RelationshipPattern, labels: str) -> str:
        head = (self.expression(element.variable) if element.variable else "") + labels
        properties = f" {self.expression(element.properties)}" if element.properties else ""
        return (head + properties + self.after("WHERE", element.where)).lstrip()


def _range(length: s.Length) -> str:
    if length.maximum is None:
        return "*" if length.minimum == 1 else f"*{length.minimum}.."
    return (
        f"*{length.minimum}" if length.minimum == length.maximum else f"*{length.minimum}..{length.maximum}"
    )


def _quantifier(length: s.Length) -> str:
    if length.maximum is None:
        return {0: "*", 1: "+"}.get(length.minimum, f"{{{length.minimum},}}")
    return (
        f"{{{length.minimum}}}"
        if length.minimum == length.maximum
        else f"{{{length.minimum},{length.maximum}}}"
    )
