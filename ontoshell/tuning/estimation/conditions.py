"""A clause's conditions in a forecast: each waits until its variables are bound, and then thins the rows."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.cypher.text import quote_name
from ontoshell.tuning.estimation.cardinality import ABOUT_ONE, NAMESAKES, Bound, Flow, Lookup
from ontoshell.tuning.estimation.context import Surroundings
from ontoshell.tuning.estimation.list_sizes import known, length, number
from ontoshell.tuning.estimation.probes import SAMPLE, Condition, all_of

PATTERN_EXPRESSIONS = (
    s.PatternPredicate,
    s.PatternComprehension,
    s.ShortestPathExpression,
    s.SubqueryExpression,
)
_VARYING = (s.FunctionCall, *PATTERN_EXPRESSIONS)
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
            share = self._sampled_share(name, element, conditions[0])
        return max(share, 1 / max(1.0, self._selectivity.size(element)))

    def _sampled_share(self, name: str, element: Bound, condition: Condition) -> float:
        guess, size = self._share(condition.expression, {name: element}), self._selectivity.size(element)
        # A sample is the first rows, and those of several labels would all have the same one.
        is_fair = size <= SAMPLE or len(element.population or element.types) == 1
        kept = self._around.probes.kept_of_sample(name, element, condition) if size and is_fair else None
        if kept is None:
            return guess
        self._selectivity.overruled = True
        if size <= SAMPLE or kept > NAMESAKES:
            return min(1.0, kept / min(size, SAMPLE))
        return min(guess, (kept + 1) / SAMPLE)  # a key's one match may just happen to be in the sample

    def _kept_share(self, name: str, element: Bound, conditions: list[Condition]) -> float:
        """What a write may destroy is worth a count, as statistics know nothing of the latest changes."""
        kept = self._around.probes.kept(name, element, conditions) if self._around.changes_existing else None
        if kept is None:
            return self.own_share(name, element, conditions)
        self._selectivity.overruled = True
        size = max(1.0, self._selectivity.size(element))
        estimate = 0.0 if kept.is_whole else size * self.own_share(name, element, conditions)
        return min(1.0, max(1.0, kept.or_more(estimate)) / size)

    def lookup_share(self, name: str, element: Bound, lookup: Condition) -> float:
        outer = math.prod(part.rows for part in self._flow.parts_of(lookup.names))
        return min(1.0, outer * self._share(lookup.expression, {name: element}))

    def apply_own(self, name: str) -> None:
        element, conditions = self._flow.variables.get(name), self.own(name)
        if not (conditions and element and element.part and element.kind != "value"):
            return
        # After a hop the statement meets only some of the label, and a count would read all of it.
        share_of = self.own_share if element.after else self._kept_share
        lookup = self._narrowed(name, element, conditions)
        is_worth_counting = element.after and lookup and self._around.writes
        counted = self._around.probes.share_found(element.lookup, lookup) if is_worth_counting else None
        share, part = counted or share_of(name, element, conditions), element.part.root
        self.drop(conditions)
        looked_up = any(is_equality(condition.expression) for condition in conditions)
        part.rows *= share
        part.anchored |= looked_up
        picked = element.picked or (looked_up and self._selectivity.size(element) * share <= ABOUT_ONE)
        distinct = element.distinct * share
        self._flow.variables[name] = replace(element, distinct=distinct, picked=picked, lookup=lookup)

    def _narrowed(self, name: str, element: Bound, conditions: list[Condition]) -> Lookup | None:
        """How to find the node again, now that it has met these conditions."""
        own = self._around.probes.lookup(name, element, conditions) if element.kind == "node" else None
        if own and element.lookup and element.lookup.name == name:
            clauses = f"{element.lookup.clauses} MATCH ({quote_name(name)}) WHERE {all_of(conditions)}"
            return replace(element.lookup, clauses=clauses)
        # After a hop it may be reached many times or never, so its own degree would mislead.
        return None if element.after else own

    def lookup_by(self, name: str, node: Bound, lookups: list[Condition]) -> Lookup | None:
        """How to find a node by the values of one other variable, such as an UNWIND's."""
        match list({other for lookup in lookups for other in lookup.names} - {name}):
            case [other] if (earlier := self._flow.variables.get(other, Bound()).lookup) and (
                earlier.name == other
            ):
                own = self._around.probes.lookup(name, node, lookups)
                return earlier.then(own) if own else None
        return None

    def apply_ready(self, unbound: set[str]) -> None:
        flow = self._flow
        for name in sorted(self._about.keys() - unbound):
            self.apply_own(name)
        ready = [condition for condition in self._waiting if condition.names.isdisjoint(unbound)]
        self.drop(ready)
        for condition in ready:
            share, parts = self._shared_share(condition), flow.parts_of(condition.names)
            joins = is_equality(
                condition.expression, lambda each: len(flow.parts_of(variable_names(each))) > 1
            )
            if len(parts) == 1 or joins:
                part = flow.join(parts)
                part.rows *= share
                part.anchored |= is_equality(condition.expression) and part.rows <= ABOUT_ONE
            else:
                flow.share *= share

    def _shared_share(self, condition: Condition) -> float:
        """For a condition that has a pattern in it, or is not about one element."""
        match [(name, self._flow.variables.get(name, Bound())) for name in condition.names]:
            case [] if not any(isinstance(node, _VARYING) for node in s.walk(condition.expression)):
                # It keeps all rows or none, as `1 = 1` or `$everything` does.
                return float(condition.expression not in (s.Literal(False), s.Literal(None)))
            case [(name, element)] if element.kind == "node" and not element.picked:
                return self._sampled_share(name, element, condition)
        self._selectivity.overruled |= not is_equality(condition.expression)
        return self._share(condition.expression, {})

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
