"""Patterns of no fixed length: variable-length relationships, groups and shortest paths."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.pattern_graph import Condition, PatternEdge, PatternGroup, PatternPath
from ontoshell.engines.sampling.reader import Element
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.evaluation import column, values
from ontoshell.tuning.estimation.filtering import filtered
from ontoshell.tuning.estimation.hops import Hop, Step, follow
from ontoshell.tuning.estimation.rows import Rows
from ontoshell.tuning.estimation.sample import Traversal
from ontoshell.tuning.estimation.shortest_paths import ShortestPaths
from ontoshell.tuning.estimation.values import UNKNOWN, SampledPath
from ontoshell.tuning.estimation.var_length import Reach, repeated

END = "end of the path so far"
_TAKEN = "relationship just taken"
_WORK_OF_A_PATH = 6
_WORK_OF_A_VISIT = 30


class StepCondition(NamedTuple):
    """What each relationship, or each node, of a path must meet. The condition calls it `variable`."""

    variable: Binding | None
    on_nodes: bool
    test: s.Expression
    written: Condition | None = None  # the condition on the whole path that it comes from


def step_conditions(
    context: Context, edge: PatternEdge, waiting: Sequence[Condition], unbound: set[Binding]
) -> Iterator[StepCondition]:
    """Those in the pattern, and those such as `all(r IN relationships(p) WHERE …)`."""
    resolved = context.resolved
    for condition in edge.step_conditions:
        yield StepCondition(edge.each, False, condition.expression)
    for condition in waiting:
        match condition.expression:
            case s.Quantifier("all" | "none" as kind, variable, source, where):
                name, (whole,) = "relationships", [source]
                if isinstance(source, s.FunctionCall) and len(source.arguments) == 1:
                    name, (whole,) = source.name, source.arguments
                item, owner = resolved.binding_of(variable), resolved.binding_of(whole)
                is_ours = owner is not None and owner is (
                    edge.binding if whole is source else edge.path.binding
                )
                if (
                    is_ours
                    and name in ("nodes", "relationships")
                    and unbound.isdisjoint(resolved.free_bindings(where))
                ):
                    test = where if kind == "all" else s.Unary("NOT", where)
                    yield StepCondition(item, name == "nodes", test, condition)


def _passing(context: Context, rows: Rows, conditions: Sequence[StepCondition]) -> Rows:
    for condition in conditions:
        rows.columns[condition.variable] = rows.columns[END if condition.on_nodes else _TAKEN]
        rows = filtered(context, rows, condition.test)
    return rows


def _extend(rows: Rows, key: Hashable, items: list[Any], backwards: bool) -> None:
    pairs = zip(rows.columns[key], items, strict=True)
    rows.columns[key] = [[item, *before] if backwards else [*before, item] for before, item in pairs]


def var_length(
    context: Context, rows: Rows, edge: PatternEdge, hop: Hop, step: Step, conditions: Sequence[StepCondition]
) -> Rows:
    """Leaves each path's last node in the column END."""
    backwards, bounds = step.source is not edge.left.binding, edge.syntax.length or s.Length(1, 1)

    def deeper(rows: Rows, size: int) -> Rows:
        rows = _passing(
            context, follow(context, rows, hop, Step(END, _TAKEN, END, step.used), size), conditions
        )
        _extend(rows, edge.binding, rows.columns[_TAKEN], backwards)
        return rows

    rows = rows.scaled(1)
    rows.columns |= {END: rows.columns[step.source], edge.binding: [[]] * len(rows)}
    rows = _passing(context, rows, [each for each in conditions if each.on_nodes])
    return _traversed(context, rows, edge.syntax, bounds, backwards, deeper, [edge.binding], hop)


def group(
    context: Context,
    rows: Rows,
    pattern: PatternGroup,
    source: Binding,
    hop: Hop,
    once: Callable[[Rows, Binding], Rows],
) -> Rows:
    """`once` matches the group's own pattern from the node that it is given. Leaves the last in END."""
    backwards = source is not pattern.left.binding
    (inner,) = pattern.inner.paths
    first, last = [inner.nodes[at].binding for at in ((-1, 0) if backwards else (0, -1))]

    def deeper(rows: Rows, size: int) -> Rows:
        rows = context.thinned(rows, size).scaled(1)
        rows.columns[first] = rows.columns[END]
        rows = once(rows, first)
        rows.columns[END] = column(context, last, rows)
        for inside, outside in pattern.lists.items():
            _extend(rows, outside, column(context, inside, rows), backwards)
        return rows

    rows, lists = rows.scaled(1), [*pattern.lists.values()]
    rows.columns[END] = rows.columns[source]
    for each in lists:
        rows.columns[each] = [[]] * len(rows)
    bounds = pattern.syntax.length or s.Length(1, 1)
    return _traversed(context, rows, pattern.syntax, bounds, backwards, deeper, lists, hop)


def _traversed(
    context: Context,
    rows: Rows,
    syntax: s.RelationshipPattern,
    bounds: s.Length,
    backwards: bool,
    deeper: Callable[[Rows, int], Rows],
    lists: Sequence[Hashable],
    hop: Hop,
) -> Rows:
    starts = rows.total
    if not context.lists_paths and bounds.minimum <= 1:
        # With no direction, a cycle back to the start is missed.
        context.is_inexact |= syntax.direction == "both" and bounds.minimum == 1
        deeper = Reach(
            rows, END, deeper, min(hop.relationships, hop.targets), with_start=not bounds.minimum
        ).deeper
    with context.unnoted():
        rows, levels = repeated(context, rows, bounds, deeper, lists, hop.relationships)
    if not context.lists_paths:
        rows, levels = _at_most(starts * min(hop.relationships, hop.targets), rows, levels)
    traversal = Traversal(syntax, bounds, False, backwards, starts, levels, starts >= hop.sources / 2)
    context.notes.traversals.append(traversal)
    context.notes.touched += traversal.paths
    context.notes.work += (starts + traversal.paths) * _WORK_OF_A_PATH
    return rows


def reached(
    context: Context, rows: Rows, bounds: s.Length, deeper: Callable[[Rows, int], Rows], hop: Hop
) -> Rows:
    """A breadth-first search from each node in END, which then holds those at a distance in bounds."""
    starts, most = rows.total, min(hop.relationships, hop.targets)
    deeper = Reach(rows, END, deeper, most, with_start=True).deeper
    with context.unnoted():
        rows, levels = repeated(context, rows, bounds, deeper, (), hop.relationships)
    context.observe()
    rows, levels = _at_most(starts * most, rows, levels)
    context.notes.touched += sum(levels)
    context.notes.work += (starts + sum(levels)) * _WORK_OF_A_VISIT
    return rows


def _at_most(most: float, rows: Rows, levels: list[float]) -> tuple[Rows, list[float]]:
    share = most / sum(levels) if sum(levels) > most else 1.0
    return rows.scaled(share), [each * share for each in levels]


def shortest(
    context: Context,
    rows: Rows,
    edge: PatternEdge,
    hops: tuple[Hop, Hop],
    conditions: Sequence[StepCondition],
) -> Rows:
    def test(relationships: list[Element], nodes: list[Element]) -> list[bool]:
        steps = rows.take([0] * len(nodes))
        passed = [True] * len(nodes)
        for condition in conditions:
            steps.columns[condition.variable] = nodes if condition.on_nodes else relationships
            truths = values(context, condition.test, steps)
            context.guesses += any(truth is UNKNOWN for truth in truths)
            passed = [a and (b is True or b is UNKNOWN) for a, b in zip(passed, truths, strict=True)]
        return passed

    bounds, selector = edge.syntax.length or s.Length(1, 1), edge.path.syntax.selector
    every = edge.path.syntax.shortest == "all" or bool(selector and selector.kind == "shortest groups")
    ends = (column(context, edge.left.binding, rows), column(context, edge.right.binding, rows))
    search = ShortestPaths(context, hops, bounds, test if conditions else None)
    after, paths, visited = search.between(rows, ends, every=every)
    after.columns[edge.binding] = paths if edge.syntax.length else [UNKNOWN] * len(after)
    if selector and selector.count > 1:
        context.guesses += 1
        after = after.scaled(selector.count)
    context.notes.traversals.append(Traversal(edge.syntax, bounds, True, False, rows.total, [visited]))
    context.notes.touched += visited
    context.notes.work += visited * _WORK_OF_A_VISIT
    return after


def path_values(context: Context, rows: Rows, path: PatternPath) -> list[Any]:
    def built(first: Any, *steps: Any) -> Any:
        taken = [each for step in steps for each in (step if type(step) is list else [step])]
        if not all(type(each) is Element and each.id >= 0 for each in (first, *taken)):
            return UNKNOWN
        ids = [first.id]
        for relationship in taken:
            ids.append(sum(relationship.ends) - ids[-1])
        return SampledPath(tuple(map(context.reader.node, ids)), tuple(taken))

    steps = [step.binding if isinstance(step, PatternEdge) else None for step in path.steps]
    return [*map(built, *(column(context, each, rows) for each in (path.nodes[0].binding, *steps)))]
