"""The rows of a vector or full-text search, which is not run: random elements stand in for its hits."""

from typing import Any

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.semantics import resolve
from ontoshell.cypher.text import quote_name
from ontoshell.store.reading import Index
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.evaluation import column, values
from ontoshell.tuning.estimation.matching import Matching
from ontoshell.tuning.estimation.rows import Choice, Rows
from ontoshell.tuning.rewrites import is_search

_SHARE_WITH_THE_WORDS = 0.01
_USUAL_DIMENSIONS = 1000
# In rows of a scan: to compare one number of two vectors, and for a search that an index narrows.
_WORK_OF_A_NUMBER = {"exact-scan": 0.2, "pgvector-scan": 0.01}
_WORK_OF_A_SEARCH = 2000


def searched(context: Context, call: s.CallProcedure, rows: Rows) -> Rows | None:
    """None unless the call searches an index that is known."""
    if not (rows and call.arguments and is_search(call)):
        return None
    first, arguments = rows.take([0]), call.arguments

    def argument(at: int) -> Any:
        return values(context, arguments[at], first)[0] if len(arguments) > at else None

    name = argument(0)
    index = next(
        (each for each in context.reader.store.indexes if each.is_search and each.name == name), None
    )
    if index is None:
        return None
    size, elements = _members(context, index)
    if index.kind == "VECTOR":
        most = argument(1)
        if type(most) is not int:
            return None
        dimensions = index.config.get("vector.dimensions")
        numbers = size * (dimensions if isinstance(dimensions, int) else _USUAL_DIMENSIONS)
        count, work = min(size, most), numbers * _WORK_OF_A_NUMBER.get(index.provider, 0)
    else:
        most = options.get("limit") if isinstance(options := argument(2), dict) else None
        count = min(size, most) if type(most) is int else max(1, size * _SHARE_WITH_THE_WORDS)
        work = size * _SHARE_WITH_THE_WORDS
        context.guesses += 1
    context.notes.work += rows.total * (work + _WORK_OF_A_SEARCH)
    if not elements or count <= 0:
        return rows.take([])
    picks = context.pick(rows, [Choice(at, len(elements), count / len(elements)) for at in range(len(rows))])
    context.is_partial = context.is_inexact = True
    for item in call.yields or ():
        if item.column != "score":
            picks.rows.columns[context.resolved.binding_of(item.variable)] = [
                elements[at] for at in picks.items
            ]
    return picks.rows


def _members(context: Context, index: Index) -> tuple[float, list[Any]]:
    """How many elements have the index's labels, and a sample of them."""
    element = f"e:{'|'.join(map(quote_name, index.labels))}"
    query = parse(f"MATCH {f'()-[{element}]->()' if index.on_relationships else f'({element})'} RETURN e")
    assert isinstance(query, s.Query)
    resolved, match = resolve(query), query.parts[0].clauses[0]
    assert isinstance(match, s.Match)
    with context.unnoted():
        found = Matching(context, [resolved.graph_of(match)]).apply(Rows.of([1.0]))
    return found.total, column(context, resolved.scope_after(match)["e"], found)
