"""What one MATCH does to the rows: it is walked outwards from its most selective node, as a planner would."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import conjuncts, variable_names
from ontoshell.cypher.text import quote_name
from ontoshell.tuning.flow import ABOUT_ONE, Bound, Flow, Part
from ontoshell.tuning.graph_shape import Hop, Population, distinct_among
from ontoshell.tuning.rewrites import source
from ontoshell.tuning.selectivity import Condition, usual_share
from ontoshell.tuning.sizes import known, length
from ontoshell.tuning.surroundings import Scan, Surroundings, Walk

PATTERN_EXPRESSIONS = (
    s.PatternPredicate,
    s.PatternComprehension,
    s.ShortestPathExpression,
    s.SubqueryExpression,
)
_USUAL_PATH_LENGTH = 4


@dataclass(frozen=True, slots=True)
class _Step:
    """One relationship of the pattern, taken in one of its two directions."""

    start: str
    end: str
    hop: Hop
    relationship: s.RelationshipPattern
    shortest: bool
    backwards: bool = False

    def reversed(self) -> "_Step":
        return replace(
            self, start=self.end, end=self.start, hop=self.hop.reversed(), backwards=not self.backwards
        )


def elements_of(pattern: s.PathPattern) -> list[s.NodePattern | s.RelationshipPattern]:
    return [*pattern.nodes, *pattern.relationships]


def _name(element: s.NodePattern | s.RelationshipPattern) -> str:
    return element.variable.name if element.variable else f"unnamed_{element.span.start}"


def _has_pattern(expression: s.Expression) -> bool:
    return any(isinstance(node, PATTERN_EXPRESSIONS) for node in s.walk(expression))


def _joins(condition: s.Expression) -> bool:
    match condition:
        case s.Binary(operator):
            return operator in ("=", "IN")
        case s.Logical("OR", operands):
            return all(map(_joins, operands))
        case s.Logical("AND", operands):
            return any(map(_joins, operands))
        case s.Quantifier("any" | "single", _, _, where):
            return _joins(where)
    return isinstance(condition, s.PatternPredicate | s.SubqueryExpression)


class Matching:
    def __init__(
        self, around: Surroundings, flow: Flow, patterns: Sequence[s.PathPattern], where: s.Expression | None
    ) -> None:
        self._around, self._flow, self._shape = around, flow, around.shape
        self._patterns = patterns
        self._nodes: dict[str, list[s.NodePattern]] = {}
        self._steps: list[_Step] = []
        self._waiting: list[Condition] = []
        self._arrived_by: dict[str, Hop] = {}
        for pattern in patterns:
            self._take_in(pattern)
        self._wait_for(where)
        self._populations = {name: self._population(name) for name in self._nodes}
        declared = {*self._nodes, *(_name(step.relationship) for step in self._steps)}
        self._unbound = declared - flow.variables.keys()
        self._unbound |= {pattern.variable.name for pattern in patterns if pattern.variable}

    def apply(self) -> None:
        for name in self._nodes.keys() - self._unbound:
            self._narrow(name)
        self._filter()
        while self._steps or self._unbound & self._nodes.keys():
            ways = (way for step in self._steps for way in (step, step.reversed()))
            ready = [way for way in ways if way.start not in self._unbound]
            if ready:
                self._expand(min(ready, key=self._effort))
            else:
                self._start(
                    min((name for name in self._nodes if name in self._unbound), key=self._start_size)
                )
            self._filter()
        for pattern in self._patterns:
            if pattern.variable:
                size = sum(_USUAL_PATH_LENGTH if step.length else 1 for step in pattern.relationships) + 1
                part = self._flow.variables[_name(pattern.nodes[0])].part
                self._flow.variables[pattern.variable.name] = Bound(part=part, size=size)
        self._unbound.clear()
        self._filter()

    def _take_in(self, pattern: s.PathPattern) -> None:
        for node in pattern.nodes:
            self._nodes.setdefault(_name(node), []).append(node)
        for left, relationship, right in zip(
            pattern.nodes, pattern.relationships, pattern.nodes[1:], strict=False
        ):
            outgoing = None if relationship.direction == "both" else relationship.direction == "right"
            hop = Hop(relationship.type_names, outgoing)
            self._steps.append(_Step(_name(left), _name(right), hop, relationship, bool(pattern.shortest)))
        for element in elements_of(pattern):
            name = _name(element)
            for entry in element.properties.entries if isinstance(element.properties, s.MapLiteral) else ():
                subject = s.Property(s.Variable(name), entry.key)
                text = (
                    f"{quote_name(name)}.{quote_name(entry.key)} = ({source(self._around.text, entry.value)})"
                )
                equality = s.Binary("=", subject, entry.value, span=entry.span)
                self._waiting.append(Condition(equality, text, frozenset(variable_names(equality))))
            self._wait_for(element.where)

    def _wait_for(self, where: s.Expression | None) -> None:
        for part in conjuncts(where):
            self._waiting.append(
                Condition(part, source(self._around.text, part), frozenset(variable_names(part)))
            )

    def _population(self, name: str) -> Population:
        """A node's smallest label, or else whatever its relationships say that it must be."""
        choices: list[Population] = []
        for term in (term for node in self._nodes[name] for term in node.labels):
            options = term.operands if isinstance(term, s.LabelOr) else (term,)
            if all(isinstance(option, s.Name) for option in options):
                choices.append(frozenset(option.name for option in options if isinstance(option, s.Name)))
        if name in self._flow.variables and self._flow.variables[name].population is not None:
            choices.append(self._flow.variables[name].population)
        if not choices and name not in self._flow.variables:
            for way in (way for step in self._steps for way in (step, step.reversed())):
                may_stay = way.relationship.length and not way.relationship.length.minimum
                if way.start == name and not may_stay:
                    choices.append(self._shape.starts(way.hop))
        return min(choices, key=self._shape.nodes, default=None)

    def _narrow(self, name: str) -> None:
        bound = self._flow.variables[name]
        part = bound.part or self._flow.join(())
        population = self._populations[name]
        self._flow.variables[name] = replace(bound, kind="node", part=part, population=population)

    def _own_conditions(self, name: str) -> list[Condition]:
        return [
            condition
            for condition in self._waiting
            if condition.names == {name} and not _has_pattern(condition.expression)
        ]

    def _lookups(self, name: str) -> list[Condition]:
        """The conditions that find this node by a value of rows that are there already."""
        return [
            condition
            for condition in self._waiting
            if condition.names & self._unbound == {name}
            and len(condition.names) > 1
            and _joins(condition.expression)
        ]

    def _own_share(self, name: str, element: Bound, conditions: list[Condition]) -> float:
        if not conditions:
            return 1.0
        selectivity = self._around.selectivity
        share = selectivity.measured(name, element, conditions)
        if share is None:
            share = (
                math.prod(self._own_share(name, element, [condition]) for condition in conditions)
                if conditions[1:]
                else self._share(conditions[0].expression, {name: element})
            )
        return max(share, 1 / max(1.0, selectivity.size(element)))

    def _node(self, name: str) -> Bound:
        return Bound("node", population=self._populations[name])

    def _lookup_share(self, name: str, lookup: Condition) -> float:
        outer = math.prod(part.rows for part in self._flow.parts_of(lookup.names))
        return min(1.0, outer * self._share(lookup.expression, {name: self._node(name)}))

    def _start_size(self, name: str) -> float:
        node = self._node(name)
        size = self._shape.nodes(node.population) * self._own_share(name, node, self._own_conditions(name))
        return size * math.prod(self._lookup_share(name, lookup) for lookup in self._lookups(name))

    def _start(self, name: str) -> None:
        size, node = self._shape.nodes(self._populations[name]), self._nodes[name][0]
        shares = {each.expression: self._lookup_share(name, each) for each in self._lookups(name)}
        for each in self._own_conditions(name):
            shares[each.expression] = self._own_share(name, self._node(name), [each])
        if shares and node.label_names:
            self._around.scans.append(Scan(node, name, shares))
        shown = name if node.variable else source(self._around.text, node)
        self._bind(name, self._node(name), self._flow.add(Part(size, [shown], node.span)), size)

    def _bind(self, name: str, element: Bound, part: Part, different: float) -> None:
        """The part's rows have gained this element, so many `different` ones: apply its conditions."""
        conditions = self._own_conditions(name)
        looked_up = any(_joins(condition.expression) for condition in (*conditions, *self._lookups(name)))
        share = self._own_share(name, element, conditions)
        self._waiting = [condition for condition in self._waiting if condition not in conditions]
        candidates = self._around.selectivity.size(element) * share
        part.rows *= share
        part.anchored |= looked_up
        distinct = min(candidates, different * share)
        picked = looked_up and candidates <= ABOUT_ONE
        self._flow.variables[name] = replace(element, part=part, distinct=distinct, picked=picked)
        self._unbound.discard(name)
        self._around.touched += part.rows * self._flow.repeats if element.after else 0.0

    def _fan(self, step: _Step, target: Population) -> float:
        start = self._flow.variables[step.start]
        fan = self._shape.fan_out(step.hop, start.population, target, picked=start.picked, after=start.after)
        came_by = self._arrived_by.get(step.start)
        # Within one MATCH, the relationship just walked can't be walked back.
        return max(fan / 10, fan - 1) if came_by == step.hop.reversed() and came_by.types else fan

    def _effort(self, step: _Step) -> tuple[bool, float]:
        rows = math.prod(part.rows for part in self._flow.parts_of([step.start]))
        is_walk = bool(step.relationship.length)
        return is_walk, rows * self._fan(step, None) if is_walk or step.end in self._unbound else 0.0

    def _expand(self, step: _Step) -> None:
        flow, relationship = self._flow, step.relationship
        self._steps = [other for other in self._steps if other.relationship is not relationship]
        self._around.hops += 1
        name, start, target = _name(relationship), flow.variables[step.start], self._populations[step.end]
        fan = self._walk(step, relationship.length) if relationship.length else self._fan(step, target)
        starts = flow.distinct(start)
        part = flow.join(flow.parts_of({step.start, step.end, name} - self._unbound))
        part.names = part.names or [step.start]
        rows_before = part.rows
        part.rows *= fan
        if step.end in self._unbound:
            self._bind(
                step.end, replace(self._node(step.end), after=step.hop), part, self._ends(step, starts, fan)
            )
            part.names += [step.end] if self._nodes[step.end][0].variable else []
            self._arrived_by[step.end] = step.hop
        else:
            part.rows /= max(1.0, self._shape.nodes(target))
        if not start.after and not relationship.length:
            # Its rows now favour nodes with many such hops, just as if it had been reached from their ends.
            self._arrived_by[step.start] = step.hop.reversed()
            flow.variables[step.start] = replace(start, after=None if start.picked else step.hop.reversed())
        element = Bound("relationship", types=step.hop.types)
        if name not in self._unbound:
            part.rows /= max(1.0, self._shape.relationships(step.hop.types))
        elif relationship.length:
            self._waiting = [condition for condition in self._waiting if condition not in self._per_hop(step)]
            flow.variables[name] = Bound(part=part, size=_USUAL_PATH_LENGTH, item=element)
            self._unbound.discard(name)
        else:
            self._bind(name, element, part, starts * part.rows / rows_before if rows_before else 0.0)

    def _ends(self, step: _Step, starts: float, fan: float) -> float:
        """How many different nodes a step reaches."""
        target = self._populations[step.end]
        if not step.relationship.length:
            return self._shape.reached(step.hop, starts * fan, target)
        ends = distinct_among(starts * fan, self._shape.nodes(target))
        return ends if self._around.lists_paths else max(ends, fan)

    def _per_hop(self, step: _Step) -> list[Condition]:
        """The conditions written inside a variable-length pattern, which each of its hops must meet."""
        span = step.relationship.span
        own = self._own_conditions(_name(step.relationship))
        return [condition for condition in own if span.start <= condition.expression.span.start < span.end]

    def _walk(self, step: _Step, bounds: s.Length) -> float:
        """The rows that one start node gives, noting the paths walked for them."""
        shape, around, flow = self._shape, self._around, self._flow
        start, target = flow.variables[step.start], self._populations[step.end]
        rows = math.prod(part.rows for part in flow.parts_of([step.start])) * flow.repeats
        element = Bound("relationship", types=step.hop.types)
        passing = self._own_share(_name(step.relationship), element, self._per_hop(step))
        first = self._fan(step, None)
        reachable = shape.nodes(shape.starts(step.hop.reversed()))
        lists_paths = around.lists_paths and not step.shortest

        def paths(maximum: int | None) -> tuple[float, float]:
            walked, kept = shape.paths(step.hop, first, bounds.minimum, maximum, passing)
            if lists_paths:
                return walked, kept
            return distinct_among(walked, reachable), distinct_among(kept, reachable)

        walked, kept = paths(bounds.maximum)
        around.walks.append(
            Walk(
                step.relationship, bounds, step.shortest, step.backwards, rows, lambda depth: paths(depth)[0]
            )
        )
        around.touched += walked * rows
        arriving = shape.edges(step.hop, None, None)
        on_target = min(1.0, shape.edges(step.hop, None, target) / arriving) if arriving else 1.0
        may_stay = not bounds.minimum and (None in (target, start.population) or target == start.population)
        return kept * on_target + may_stay

    def _filter(self) -> None:
        flow = self._flow
        for name in {name for condition in self._waiting for name in condition.names} - self._unbound:
            element = flow.variables.get(name)
            if element and element.part and element.kind != "value" and self._own_conditions(name):
                self._refilter(name, element, element.part.root)
        ready = [condition for condition in self._waiting if not condition.names & self._unbound]
        self._waiting = [condition for condition in self._waiting if condition.names & self._unbound]
        for condition in ready:
            share, parts = self._share(condition.expression, {}), flow.parts_of(condition.names)
            if len(parts) == 1 or (parts and _joins(condition.expression)):
                part = flow.join(parts)
                part.rows *= share
                part.anchored |= _joins(condition.expression) and part.rows <= ABOUT_ONE
            else:
                flow.share *= share

    def _refilter(self, name: str, element: Bound, part: Part) -> None:
        """Conditions on an element that an earlier clause bound."""
        conditions = self._own_conditions(name)
        share = self._own_share(name, element, conditions)
        self._waiting = [condition for condition in self._waiting if condition not in conditions]
        part.rows *= share
        part.anchored |= any(_joins(condition.expression) for condition in conditions)
        self._flow.variables[name] = replace(element, distinct=element.distinct * share)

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
            case s.Binary("=" | "IN" as operator, left, right):
                sides = [left] if operator == "IN" else [left, right]
                if values := max(self._values(side, coming) for side in sides):
                    wanted = (
                        length(known(right, self._flow, self._around.parameters)) if operator == "IN" else 1
                    )
                    return min(1.0, wanted / values)
        return usual_share(condition)

    def _values(self, expression: s.Expression, coming: dict[str, Bound]) -> float:
        """How many different values it has over the whole graph; 0 if it is not an element's."""
        for name in sorted(variable_names(expression)):
            element = coming.get(name) or self._flow.variables.get(name)
            if element and element.kind != "value":
                subject = s.Variable(name)
                keys = (
                    node.key
                    for node in s.walk(expression)
                    if isinstance(node, s.Property) and node.subject == subject
                )
                key = next(keys, None)
                selectivity = self._around.selectivity
                return selectivity.values(element, key) if key else max(1.0, selectivity.size(element))
        return 0.0
