"""What one MATCH does to the rows: it is walked outwards from its most selective node, as a planner would."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import conjuncts
from ontoshell.cypher.text import quote_name
from ontoshell.model.frozen import frozen
from ontoshell.tuning.estimation.cardinality import NAMESAKES, Bound, Flow, Lookup, Part
from ontoshell.tuning.estimation.conditions import Filtering
from ontoshell.tuning.estimation.context import Scan, Surroundings, Walk
from ontoshell.tuning.estimation.graph_shape import Hop, Population, distinct_among
from ontoshell.tuning.estimation.probes import Condition, Count, arrow, node_pattern
from ontoshell.tuning.estimation.var_length import Walking
from ontoshell.tuning.rewrites import source

_USUAL_PATH_LENGTH = 4


@frozen
class _Step:
    """One relationship of the pattern, taken in one of its two directions."""

    start: str
    end: str
    hop: Hop
    relationship: s.RelationshipPattern
    shortest: bool
    backwards: bool


def elements_of(pattern: s.PathPattern) -> list[s.NodePattern | s.RelationshipPattern]:
    return [*pattern.nodes, *pattern.relationships]


def _name(element: s.NodePattern | s.RelationshipPattern) -> str:
    return element.variable.name if element.variable else f"unnamed_{element.span.start}"


class Matching:
    def __init__(
        self, around: Surroundings, flow: Flow, patterns: Sequence[s.PathPattern], where: s.Expression | None
    ) -> None:
        self._around, self._flow, self._shape = around, flow, around.shape
        self._patterns = patterns
        self._nodes: dict[str, list[s.NodePattern]] = {}
        self._steps: list[_Step] = []
        self._filtering = Filtering(around, flow)
        self._filtered_sizes: dict[str, float] = {}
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
        self._filtering.apply_ready(self._unbound)
        while self._steps or self._unbound & self._nodes.keys():
            ready = [way for way in self._steps if way.start not in self._unbound]
            if ready:
                self._expand(min(ready, key=self._effort))
            else:
                self._start(
                    min((name for name in self._nodes if name in self._unbound), key=self._start_size)
                )
            self._filtering.apply_ready(self._unbound)
        for pattern in self._patterns:
            if pattern.variable:
                size = sum(_USUAL_PATH_LENGTH if step.length else 1 for step in pattern.relationships) + 1
                part = self._flow.variables[_name(pattern.nodes[0])].part
                self._flow.variables[pattern.variable.name] = Bound(part=part, size=size)
        self._unbound.clear()
        self._filtering.apply_ready(self._unbound)

    def _take_in(self, pattern: s.PathPattern) -> None:
        for node in pattern.nodes:
            self._nodes.setdefault(_name(node), []).append(node)
        for left, relationship, right in zip(
            pattern.nodes, pattern.relationships, pattern.nodes[1:], strict=False
        ):
            outgoing = None if relationship.direction == "both" else relationship.direction == "right"
            hop = Hop(relationship.type_names, outgoing)
            shortest = bool(pattern.shortest)
            self._steps.append(_Step(_name(left), _name(right), hop, relationship, shortest, backwards=False))
            self._steps.append(
                _Step(_name(right), _name(left), hop.reversed(), relationship, shortest, backwards=True)
            )
        for element in elements_of(pattern):
            name = _name(element)
            for entry in element.properties.entries if isinstance(element.properties, s.MapLiteral) else ():
                subject = s.Property(s.Variable(name), entry.key)
                text = (
                    f"{quote_name(name)}.{quote_name(entry.key)} = ({source(self._around.text, entry.value)})"
                )
                equality = s.Binary("=", subject, entry.value, span=entry.span)
                self._filtering.add(equality, text)
            self._wait_for(element.where)

    def _wait_for(self, where: s.Expression | None) -> None:
        for condition in conjuncts(where):
            self._filtering.add(condition, source(self._around.text, condition))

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
            for way in self._steps:
                may_stay = way.relationship.length and not way.relationship.length.minimum
                if way.start == name and not may_stay:
                    choices.append(self._shape.starts(way.hop))
        return min(choices, key=self._shape.nodes, default=None)

    def _narrow(self, name: str) -> None:
        bound = self._flow.variables[name]
        part = bound.part or self._flow.join(())
        population = self._populations[name]
        self._flow.variables[name] = replace(bound, kind="node", part=part, population=population)

    def _node(self, name: str) -> Bound:
        return Bound("node", population=self._populations[name])

    def _start_size(self, name: str) -> float:
        node, filtering = self._node(name), self._filtering
        if name not in self._filtered_sizes:
            share = filtering.own_share(name, node, filtering.own(name))
            self._filtered_sizes[name] = self._shape.nodes(node.population) * share
        shares = (filtering.lookup_share(name, node, each) for each in filtering.lookups(name, self._unbound))
        return self._filtered_sizes[name] * math.prod(shares)

    def _start(self, name: str) -> None:
        node, written, filtering = self._node(name), self._nodes[name][0], self._filtering
        self._around.selectivity.review(node)
        lookups = filtering.lookups(name, self._unbound)
        shares = {each.expression: filtering.lookup_share(name, node, each) for each in lookups}
        shares |= {each.expression: filtering.own_share(name, node, [each]) for each in filtering.own(name)}
        if shares and written.label_names:
            self._around.scans.append(Scan(written, name, shares))
        self._around.spread.note_start(name, node, shares)
        node = replace(node, lookup=filtering.lookup_by(name, node, lookups))
        size = self._shape.nodes(node.population)
        shown = name if written.variable else source(self._around.text, written)
        self._bind(
            name, node, self._flow.add(Part(size, [shown], written.span, anchored=bool(lookups))), size
        )

    def _bind(self, name: str, element: Bound, part: Part, distinct: float) -> None:
        distinct = min(distinct, self._around.selectivity.size(element))
        self._flow.variables[name] = replace(element, part=part, distinct=distinct)
        self._unbound.discard(name)
        self._filtering.apply_own(name)
        self._around.touched += part.rows * self._flow.repeats if element.after else 0.0

    def _fan(self, step: _Step, target: Population) -> float:
        start = self._flow.variables[step.start]
        fan = self._shape.fan_out(step.hop, start.population, target, picked=start.picked, after=start.after)
        if fan and (degree := self._counted_degree(step, start)):
            share = self._shape.share_to(step.hop, start.population, target)
            fan = (degree.or_more(fan / share) or fan / share) * share
        came_by = self._arrived_by.get(step.start)
        # Within one MATCH, the relationship just walked can't be walked back.
        return max(fan / 10, fan - 1) if came_by == step.hop.reversed() and came_by.types else fan

    def _counted_degree(self, step: _Step, start: Bound) -> Count | None:
        """A few named nodes may be hubs. For more, a plain read's count would be running the query."""
        probes, is_new = self._around.probes, step.end in self._unbound
        if step.relationship.length or (is_new and self._around.writes):
            return probes.degree(start.lookup, step.hop)
        if is_new and self._flow.distinct(start) <= NAMESAKES:
            return probes.degree(start.lookup, step.hop, "cheap")
        return None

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
            self._around.spread.note_fan(start, step.hop)
            lookup = self._lookup_beyond(step) if part.rows <= NAMESAKES else None
            end = replace(self._node(step.end), after=step.hop, lookup=lookup)
            self._bind(step.end, end, part, self._ends(step, starts, fan))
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
            self._filtering.drop(self._per_hop(step))
            flow.variables[name] = Bound(part=part, size=_USUAL_PATH_LENGTH, item=element)
            self._unbound.discard(name)
        else:
            self._bind(name, element, part, starts * part.rows / rows_before if rows_before else 0.0)

    def _lookup_beyond(self, step: _Step) -> Lookup | None:
        earlier = self._flow.variables[step.start].lookup
        if earlier is None or step.relationship.length:
            return None
        end = node_pattern(step.end, self._node(step.end))
        return earlier.then(Lookup(f"MATCH ({quote_name(earlier.name)}){arrow(step.hop)}{end}", (step.end,)))

    def _ends(self, step: _Step, starts: float, fan: float) -> float:
        """How many different nodes a step reaches."""
        target = self._populations[step.end]
        if not step.relationship.length:
            return self._shape.reached(step.hop, starts * fan, target)
        if self._shape.is_forest(step.hop) and starts <= 1:
            return starts * fan
        ends = distinct_among(starts * fan, self._shape.nodes(target))
        return ends if self._around.lists_paths else max(ends, fan)

    def _per_hop(self, step: _Step) -> list[Condition]:
        """The conditions written inside a variable-length pattern, which each of its hops must meet."""
        span = step.relationship.span
        own = self._filtering.own(_name(step.relationship))
        return [condition for condition in own if span.start <= condition.expression.span.start < span.end]

    def _walk(self, step: _Step, bounds: s.Length) -> float:
        """The rows that one start node gives, noting the paths walked for them."""
        around, flow = self._around, self._flow
        start, target = flow.variables[step.start], self._populations[step.end]
        rows = math.prod(part.rows for part in flow.parts_of([step.start])) * flow.repeats
        element = Bound("relationship", types=step.hop.types)
        passing = self._filtering.own_share(_name(step.relationship), element, self._per_hop(step))
        hop = self._shape.narrowed(step.hop, start.population)
        walking = Walking(around, start, hop, bounds, self._fan(step, None), passing, step.shortest, rows)
        around.walks.append(
            Walk(step.relationship, bounds, step.shortest, step.backwards, rows, walking.walked)
        )
        around.touched += walking.walked(bounds.maximum) * rows
        may_stay = not bounds.minimum and (None in (target, start.population) or target == start.population)
        return walking.kept * self._shape.share_to(hop, None, target) + may_stay
