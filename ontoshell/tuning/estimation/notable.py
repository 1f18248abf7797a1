"""The few nodes that can decide a statement's size, and that a random sample would miss."""

from collections.abc import Iterator, Sequence

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import skim
from ontoshell.engines.sampling.adjacency import Adjacency
from ontoshell.engines.sampling.comparisons import Comparison
from ontoshell.store.reading import Table
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.hops import Hop

_MOST_WAYS = 3
_EXTREMES = 50


def notable_nodes(
    context: Context, binding: Binding, tables: Sequence[Table], comparisons: Sequence[Comparison]
) -> list[int]:
    """Hubs of the relationships that the statement follows from it, and those that a WITH sorts first."""
    found = [node for way in [*dict.fromkeys(_ways(context, binding))][:_MOST_WAYS] for node in way.hubs()]
    for key, descending in [*_sort_keys(context, binding)][:1]:
        found += context.reader.scanner.extremes(tables, comparisons, key, descending, _EXTREMES)
    return found


def _ways(context: Context, binding: Binding) -> Iterator[Adjacency]:
    for graph in context.resolved.graphs():
        for edge in () if isinstance(graph.owner, s.Create) else graph.edges:
            for backwards, end in enumerate((edge.left, edge.right)):
                if end.binding.origin is binding:
                    yield from Hop.of(context.reader, edge.syntax, bool(backwards), (1, 1)).ways


def _sort_keys(context: Context, binding: Binding) -> Iterator[tuple[str, bool]]:
    for clause in skim(context.resolved.statement):
        if isinstance(clause, s.With) and clause.projection.limit and clause.projection.order:
            first = clause.projection.order[0]
            match first.expression:
                case s.Property(subject, key) if (
                    sorted_ := context.resolved.binding_of(subject)
                ) and sorted_.origin is binding:
                    yield key, first.descending
