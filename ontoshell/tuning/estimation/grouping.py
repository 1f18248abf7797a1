"""Grouping a sample, and its aggregates.

A sample has only some of a group's rows. So where groups belong to nodes, the clauses are matched again from
each sampled node, which shows its group's true size, and with that how many such groups it stands for.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.bindings import Binding
from ontoshell.engines.sampling.reader import Element
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.distinct import group_weights, grouped
from ontoshell.tuning.estimation.evaluation import column, values
from ontoshell.tuning.estimation.rows import UNSAMPLED, Rows, concatenated
from ontoshell.tuning.estimation.values import UNKNOWN, identity, is_number, list_of, sort_key

_NEARLY_ALL = 0.9
_FEWEST_REMATCHED = 30
_MOSTLY_FOUND = 0.75
_DOUBT = 1.5  # of a number of groups that rests on frequencies alone


@dataclass(slots=True)
class Rematch:
    """The clauses since the last grouping or LIMIT, the rows before them, and where they can start."""

    before: Rows
    nodes: set[Binding]
    run: Callable[[Rows, Binding], Rows]


class Groups(NamedTuple):
    """`rows` has the first row of each group. `members` are positions in `sample`."""

    rows: Rows
    sample: Rows
    members: list[list[int]]
    shares: list[float]  # of its members' weight, what belongs to one group


Key = s.Expression | Binding


def key_values(context: Context, key: Key, rows: Rows) -> list[Any]:
    return column(context, key, rows) if isinstance(key, Binding) else values(context, key, rows)


def groups_of(
    context: Context,
    rows: Rows,
    keys: Sequence[Key],
    rematch: Rematch | None = None,
    enough: float = math.inf,
) -> Groups:
    """Once the sample itself has `enough` groups, how many more there are doesn't matter."""
    if enough <= len(rows) and len((seen := _by_frequency(context, rows, keys)).rows) >= enough:
        context.observe()
        return seen
    context.observe()
    is_sampled = context.is_partial and any(weight > 1 for weight in rows.weights)
    node = _grouping_node(context, rows, keys, rematch.nodes) if rematch and is_sampled else None
    again = (
        _rematched(context, rows, node, rematch, has_more_keys=len(keys) > 1) if rematch and node else None
    )
    groups = _by_frequency(context, again or rows, keys)
    found = groups.rows.flattened() if again else groups.rows
    most = math.prod(_most_values(context, key) for key in keys) * sum(rows.repeats)
    return groups._replace(
        rows=found.scaled(most / found.total) if is_sampled and found.total > most else found
    )


def _by_frequency(context: Context, rows: Rows, keys: Sequence[Key]) -> Groups:
    columns = [key_values(context, key, rows) for key in keys]
    unknown = any(value is UNKNOWN for each in columns for value in each)
    context.guesses += unknown
    identities = ([object() if value is UNKNOWN else identity(value) for value in each] for each in columns)
    members = grouped(zip(rows.origins, *identities, strict=True))
    weights = [1.0] * len(members)
    for same_origin in grouped(rows.origins[each[0]] for each in members):
        for at, weight in zip(
            same_origin, group_weights([members[at] for at in same_origin], rows.weights), strict=True
        ):
            weights[at] = weight
    if sum(weights) > len(members) * 1.05:
        context.doubt *= _DOUBT
    found = rows.take([each[0] for each in members], weights)
    return Groups(found, rows, members, [1 / (weight or 1) for weight in weights])


def _element_of(context: Context, key: Key) -> Binding | None:
    """The one variable that a key is computed from."""
    free = {key} if isinstance(key, Binding) else context.resolved.free_bindings(key)
    if len(free) != 1:
        return None
    binding = free.pop().origin
    item = binding.declared_by
    is_computed = isinstance(item, s.ReturnItem) and binding.type != types.NODE
    return (
        _element_of(context, item.expression) if isinstance(item, s.ReturnItem) and is_computed else binding
    )


def _most_values(context: Context, key: Key) -> float:
    binding, reader = _element_of(context, key), context.reader
    if binding and binding.type == types.NODE:
        return max(1.0, reader.budget.rows(reader.node_tables(binding.labels[:1]))) + binding.nullable
    if binding and binding.type == types.RELATIONSHIP:
        return max(1.0, reader.budget.rows(reader.relationship_tables(binding.labels))) + binding.nullable
    return math.inf


def _grouping_node(
    context: Context, rows: Rows, keys: Sequence[Key], possible: set[Binding]
) -> Binding | None:
    """A node that no group shares with another node. Of several, the coarsest that has enough values."""
    counts: dict[Binding, int] = {}
    for key in keys:
        if (binding := _element_of(context, key)) in possible and binding:
            nodes = column(context, binding, rows)
            if all(type(each) is Element for each in nodes):
                count = len({*nodes})
                if len({*map(identity, key_values(context, key, rows))}) >= count * _NEARLY_ALL:
                    counts[binding] = count
    return min(
        counts, key=lambda each: (max(0, _FEWEST_REMATCHED - counts[each]), counts[each]), default=None
    )


def _rematched(
    context: Context, rows: Rows, node: Binding, rematch: Rematch, *, has_more_keys: bool
) -> Rows | None:
    """Each of some sampled nodes as an origin, with its own rows. None if they can't be found again."""
    nodes = column(context, node, rows)
    members = grouped(nodes)
    seeds = rows.take(
        [each[0] for each in members], [sum(rows.weights[at] for at in each) for each in members]
    )
    seeds.columns = {node: seeds.columns[node], "members": members}
    count = context.frontier
    if has_more_keys:  # then each node needs most of its rows
        count = min(count, max(_FEWEST_REMATCHED, int(context.size * len(seeds) / seeds.total)))
    seeds = context.thinned(seeds, count)
    before, chosen = rematch.before, seeds.columns[node]
    if node in before.columns:
        earlier = {before.columns[node][each[0]]: each for each in grouped(before.columns[node])}
        origins = [origin for origin, each in enumerate(chosen) for _ in earlier[each]]
        start = before.take([at for each in chosen for at in earlier[each]])
        if len(earlier) == len(before):  # its weight stood for other nodes
            start.weights = [1.0] * len(start)
    else:
        origins, start = [*range(len(seeds))], before.take([0] * len(seeds))
        start.columns[node] = chosen
    start.origins, start.repeats, start.batches = (
        origins,
        [1.0] * len(seeds),
        [seeds.batches[at] for at in origins],
    )
    with context.unnoted(), context.nested():
        again = rematch.run(start, node)
    sizes = [sum(again.weights[at] for at in each) for each in again.by_origin()]
    missed = [origin for origin, size in enumerate(sizes) if not size]
    if len(missed) > len(seeds) * (1 - _MOSTLY_FOUND):
        return None
    if missed:  # the rows that were seen are all that is known of these
        seen = [(origin, at) for origin in missed for at in seeds.columns["members"][origin]]
        rest = rows.take([at for _, at in seen], [1.0] * len(seen))
        rest.origins = [origin for origin, _ in seen]
        again = concatenated([again, rest])
    again.repeats = [
        mass / (size or len(seen))
        for mass, size, seen in zip(seeds.weights, sizes, seeds.columns["members"], strict=True)
    ]
    return again


def whole_groups(context: Context, rows: Rows, seeds: Rows) -> Groups:
    """One group for each origin, even if it has no rows. `seeds` has what the origins brought with them."""
    found = seeds.scaled(1)
    found.batches = [UNSAMPLED] * len(found)
    context.observe()
    return Groups(found, rows, rows.by_origin(), [1.0] * len(found))


def aggregated(context: Context, call: s.Expression, groups: Groups) -> list[Any]:
    sample = groups.sample
    if isinstance(call, s.FunctionCall) and call.arguments:
        name, distinct, found = call.name, call.distinct, values(context, call.arguments[0], sample)
    else:
        name, distinct, found = "count", False, [True] * len(sample)
    results = []
    for members, share in zip(groups.members, groups.shares, strict=True):
        present = [at for at in members if found[at] is not None]
        items, weights = [found[at] for at in present], [sample.weights[at] * share for at in present]
        if distinct:
            same = grouped(object() if item is UNKNOWN else identity(item) for item in items)
            items, weights = [items[each[0]] for each in same], group_weights(same, weights)
        results.append(_aggregate(name, items, weights))
    return results


def _aggregate(name: str, items: list[Any], weights: list[float]) -> Any:
    if name == "count":
        return round(sum(weights))
    if name == "collect":
        return list_of(items, sum(weights))
    if not items:
        return 0 if name == "sum" else None
    if name in ("min", "max") and not any(item is UNKNOWN for item in items):
        return (min if name == "min" else max)(items, key=sort_key)
    if name in ("sum", "avg") and all(map(is_number, items)):
        total = sum(item * weight for item, weight in zip(items, weights, strict=True))
        if name == "avg":
            return total / (sum(weights) or 1)
        return round(total) if all(isinstance(item, int) for item in items) else total
    return UNKNOWN
