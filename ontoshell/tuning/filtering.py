"""A clause's conditions in a forecast: each waits until its variables are bound, and then thins the rows."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.cypher.text import quote_name
from ontoshell.tuning.flow import ABOUT_ONE, Bound, Flow
from ontoshell.tuning.index_advice import compared_property
from ontoshell.tuning.rewrites import source
from ontoshell.tuning.selectivity import Condition, node_pattern
from ontoshell.tuning.sizes import known, length, number
from ontoshell.tuning.surroundings import Surroundings

PATTERN_EXPRESSIONS = (
    s.PatternPredicate,
    s.PatternComprehension,
    s.ShortestPathExpression,
    s.SubqueryExpression,
)
_USUAL_SHARE = {"=": 0.1, "<>": 0.95, "IN": 0.2, "STARTS WITH": 0.05, "ENDS WITH": 0.05, "CONTAINS": 0.05}
# Functions that give different results for different values, by and large.
_KEEP_VALUES_APART = (
    *("id", "elementid", "coalesce", "trim", "tolower", "toupper", "lower", "upper"),
    *("tostring", "tointeger", "tofloat", "date", "datetime"),
)


def is_equality(condition: s.Expression, holds: Callable[[s.Expression], bool] = lambda _: True) -> bool:
    """Whether every row that passes does so by an equality or a pattern, for which `holds` is true."""
    match condition:
        case s.Logical("OR", operands):
            return all(is_equality(operand, holds) for operand in operands)
        case s.Logical("AND", operands):
            return any(is_equality(operand, holds) for operand in operands)
        case s.Quantifier("any" | "single", _, _, where):
            return is_equality(where) and holds(condition)
        case s.Binary("=" | "IN") | s.PatternPredicate() | s.SubqueryExpression():
            return holds(condition)
    return False


class Filtering:
    def __init__(self, around: Surroundings, flow: Flow) -> None:
        self._around, self._flow, self._selectivity = around, flow, around.selectivity
        self._waiting: dict[Condition, None] = {}
        self._about: defaultdict[str, list[Condition]] = defaultdict(list)

    def add(self, expression: s.Expression, text: str) -> None:
        condition = Condition(expression, text, frozenset(variable_names(expression)))
        self._waiting[condition] = None
        if not any(isinstance(node, PATTERN_EXPRESSIONS) for node in s.walk(expression)):
            for name in condition.names:
                self._about[name].append(condition)

    def drop(self, conditions: Iterable[Condition]) -> None:
        for condition in conditions:
            del self._waiting[condition]

    def own(self, name: str) -> list[Condition]:
        """The conditions on this element alone."""
        return [each for each in self._about[name] if len(each.names) == 1 and each in self._waiting]

    def lookups(self, name: str, unbound: set[str]) -> list[Condition]:
        """The conditions that find this element by a value of rows that are there already."""
        shared = (each for each in self._about[name] if len(each.names) > 1)
        return [each for each in shared if each.names & unbound == {name} and is_equality(each.expression)]

    def own_share(self, name: str, element: Bound, conditions: list[Condition]) -> float:
        if not conditions:
            return 1.0
        share = self._selectivity.measured(name, element, conditions)
        if share is None and conditions[1:]:
            share = math.prod(self.own_share(name, element, [condition]) for condition in conditions)
        elif share is None:
            share = self._share(conditions[0].expression, {name: element})
        return max(share, 1 / max(1.0, self._selectivity.size(element)))

    def lookup_share(self, name: str, element: Bound, lookup: Condition) -> float:
        outer = math.prod(part.rows for part in self._flow.parts_of(lookup.names))
        return min(1.0, outer * self._share(lookup.expression, {name: element}))

    def apply_own(self, name: str) -> None:
        element, conditions = self._flow.variables.get(name), self.own(name)
        if not (conditions and element and element.part and element.kind != "value"):
            return
        share, part = self.own_share(name, element, conditions), element.part.root
        self.drop(conditions)
        looked_up = any(is_equality(condition.expression) for condition in conditions)
        part.rows *= share
        part.anchored |= looked_up
        picked = element.picked or (looked_up and self._selectivity.size(element) * share <= ABOUT_ONE)
        # After a hop it may be reached many times or never, so its own degree would mislead.
        lookup = self._lookup(name, element, conditions) if picked and not element.after else ""
        distinct = element.distinct * share
        self._flow.variables[name] = replace(element, distinct=distinct, picked=picked, lookup=lookup)

    def _lookup(self, name: str, element: Bound, conditions: list[Condition]) -> str:
        values = {}
        for condition in conditions:
            match compared_property(condition.expression, name), condition.expression:
                case (key, s.Literal() | s.Parameter() as value), s.Binary("="):
                    values[quote_name(key.key)] = source(self._around.text, value)
        entries = ", ".join(f"{key}: {value}" for key, value in values.items())
        is_whole = element.kind == "node" and len(values) == len(conditions)
        return node_pattern("n", element, f" {{{entries}}}") if is_whole else ""

    def apply_ready(self, unbound: set[str]) -> None:
        flow = self._flow
        for name in sorted(self._about.keys() - unbound):
            self.apply_own(name)
        ready = [condition for condition in self._waiting if condition.names.isdisjoint(unbound)]
        self.drop(ready)
        for condition in ready:
            share, parts = self._share(condition.expression, {}), flow.parts_of(condition.names)
            joins = is_equality(
                condition.expression, lambda each: len(flow.parts_of(variable_names(each))) > 1
            )
            if len(parts) == 1 or joins:
                part = flow.join(parts)
                part.rows *= share
                part.anchored |= is_equality(condition.expression) and part.rows <= ABOUT_ONE
            else:
                flow.share *= share

    def _share(self, condition: s.Expression, coming: dict[str, Bound]) -> float:
        """What a condition keeps, where the planner can't be asked. `coming` is not bound yet."""
        match condition:
            case s.Logical("AND", operands):
                return math.prod(self._share(operand, coming) for operand in operands)
            case s.Logical(_, operands):
                return 1 - math.prod(1 - self._share(operand, coming) for operand in operands)
            case s.Unary("NOT", operand):
                return max(0.01, 1 - self._share(operand, coming))
            case s.PatternPredicate() | s.SubqueryExpression("EXISTS"):
                return -math.expm1(-self._around.matches_per_row(self._flow, condition))
            case s.Binary("=", left, right) if values := max(
                self._values(left, coming), self._values(right, coming)
            ):
                return 1 / values
            case s.Binary("IN", left, right) if values := self._values(left, coming):
                return min(1.0, length(known(right, self._flow, self._around.parameters)) / values)
            case s.Binary(operator):
                return _USUAL_SHARE.get(operator, 1 / 3)
            case s.Literal(value):
                return 1.0 if value is True else 0.0
            case s.IsNull(_, negated):
                return 0.9 if negated else 0.1
        return 0.5

    def _values(self, expression: s.Expression, coming: dict[str, Bound]) -> float:
        """How many different values it has over the whole graph; 0 if that can't be told."""
        match expression:
            case s.Variable(name) | s.Property(s.Variable(name)):
                element = coming.get(name) or self._flow.variables.get(name, Bound())
                if element.kind == "value":
                    return 0.0
                if isinstance(expression, s.Property):
                    return self._selectivity.values(element, expression.key)
                return max(1.0, self._selectivity.size(element))
            case s.FunctionCall(function, (argument, *_)) if function in _KEEP_VALUES_APART:
                return self._values(argument, coming)
            case s.Binary("+" | "-" | "*", left, right):
                return max(self._values(left, coming), self._values(right, coming))
            case s.Binary("%", _, modulus):
                return max(1.0, abs(number(known(modulus, self._flow, self._around.parameters)) or 2.0))
        return 0.0
