"""The rows of APOC's breadth-first searches, sampled one depth at a time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ontoshell.cypher import syntax as s
from ontoshell.cypher.procedures.path_filters import label_filter, relationship_filter
from ontoshell.engines.sampling.reader import Element
from ontoshell.model.errors import Unsupported
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.distinct import grouped
from ontoshell.tuning.estimation.evaluation import has_labels, values
from ontoshell.tuning.estimation.filtering import kept
from ontoshell.tuning.estimation.hops import Hop, Step, follow
from ontoshell.tuning.estimation.paths import END, reached
from ontoshell.tuning.estimation.rows import Rows
from ontoshell.tuning.estimation.values import UNKNOWN, list_of
from ontoshell.tuning.rewrites import is_neighbourhood

_CALLER = "the row that called"
_TAKEN, _USED = "relationship searched", "relationships searched"
_FOLLOWED = {"minLevel", "maxLevel", "limit", "relationshipFilter", "labelFilter", "bfs"}


def neighbourhood(context: Context, call: s.CallProcedure, rows: Rows) -> Rows | None:
    """None unless the call is such a search, with options that can be told."""
    if not (rows and call.arguments and is_neighbourhood(call)):
        return None
    rows = context.thinned(rows, max(context.frontier // 10, len(rows.repeats))).scaled(1)
    options = _options(call.name, [values(context, each, rows.take([0]))[0] for each in call.arguments[1:]])
    try:
        found = None if options is None else _searched(context, call.arguments[0], options, rows)
    except Unsupported:  # The engine says why.
        return None
    if found is None:
        return None
    outputs = {item.column: context.resolved.binding_of(item.variable) for item in call.yields or ()}
    if not call.name.lower().endswith("all"):
        found.columns[outputs.get("node")] = found.columns[END]
        return found
    lists: list[Any] = [[] for _ in rows.weights]
    for members in grouped(found.columns[_CALLER]):
        caller = found.columns[_CALLER][members[0]]
        length = sum(found.weights[at] for at in members) / rows.weights[caller]
        lists[caller] = list_of([found.columns[END][at] for at in members], length)
    rows.columns[outputs.get("nodes")] = lists
    return rows


def _options(name: str, arguments: list[Any]) -> Mapping[str, Any] | None:
    """As `apoc.path.subgraphNodes` takes them."""
    given: Any = arguments[0] if arguments else {}
    if name.lower().startswith("apoc.neighbors."):
        types, distance = [*arguments, *["", 1][len(arguments) :]][:2]
        if not types or type(distance) is not int:
            return None
        nearest = max(1, distance) if name.lower().endswith("athop") else 1
        given = {"relationshipFilter": types, "minLevel": nearest, "maxLevel": max(0, distance)}
    return given if isinstance(given, dict) else None


def _searched(context: Context, start: s.Expression, options: Mapping[str, Any], rows: Rows) -> Rows | None:
    """A row for each node that is found, in the column END."""

    def option(key: str, default: Any) -> Any:
        value = options.get(key)
        context.guesses += value is UNKNOWN
        return value if type(value) is type(default) else default

    reader, starts = context.reader, values(context, start, rows)
    if not all(each is None or type(each) is Element for each in starts):
        return None
    labels = label_filter(option("labelFilter", ""))
    # Nodes and labels at which a search ends only make it smaller.
    context.guesses += bool(options.keys() - _FOLLOWED or labels["/"] or labels[">"])
    ways = dict.fromkeys(
        way
        for name, end in relationship_filter(option("relationshipFilter", ""))
        for way in reader.adjacencies([name] if name else [], [end])
    )
    nodes = reader.budget.rows(reader.node_tables(()))
    hop = Hop(s.RelationshipPattern(), [*ways], nodes, nodes)
    terms: list[s.LabelTerm] = [s.LabelNot(_any_of(labels["-"]))] if labels["-"] else []
    terms += [_any_of(labels["+"])] if labels["+"] else []

    def deeper(rows: Rows, size: int) -> Rows:
        rows = follow(context, rows, hop, Step(END, _TAKEN, END, _USED), size)
        del rows.columns[_USED]  # No node is met twice, so no relationship is.
        for term in terms:
            rows = kept(context, rows, has_labels(context, rows.columns[END], term), lambda: 1.0)
        return rows

    rows = replace(rows, columns=rows.columns | {END: starts, _CALLER: [*range(len(rows))]})
    rows = rows.take([at for at, each in enumerate(starts) if each is not None])
    deepest, limit = option("maxLevel", -1), option("limit", -1)
    bounds = s.Length(max(0, option("minLevel", 0)), None if deepest < 0 else deepest)
    found = reached(context, rows, bounds, deeper, hop)
    if 0 <= limit * rows.total < found.total:
        context.observe()
        context.is_inexact |= len(rows) > 1
        found = found.scaled(limit * rows.total / found.total) if limit else found.take([])
        context.is_partial = True
    return found


def _any_of(sets: list[list[str]]) -> s.LabelTerm:
    return s.LabelOr(tuple(s.LabelAnd(tuple(map(s.Name, each))) if each else s.AnyLabel() for each in sets))
