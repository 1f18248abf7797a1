"""A quantified path pattern as a recursive query from one node, which adds a whole repeat at each turn."""

from ontoshell.compiler.hops import Hop
from ontoshell.compiler.segments import Segment
from ontoshell.compiler.terms import PathTerm
from ontoshell.compiler.traversals import Traversal
from ontoshell.model.frozen import frozen
from ontoshell.sql.queries import Select, With, union_all
from ontoshell.sql.tree import Column, Sql, raw


@frozen
class RepeatedHop(Traversal):
    """A segment of one hop is a variable-length relationship with more conditions."""

    segment: Segment | None = None

    def hop(self, select: Select, near: Sql, *, backwards: bool = False) -> Hop:
        assert self.segment is not None
        (hop,) = self.segment.add_repeat(self.scope, select, near, forward=self.forward != backwards).hops
        return hop


def add_repeats(traversal: Traversal, segment: Segment, select: Select) -> tuple[Sql, PathTerm]:
    """Add a row for each trail. Gives its last node's id, and its path from left to right."""
    context, forward, width = traversal.scope.context, traversal.forward, len(segment.edges)
    context.lists_paths = True
    walk, alias = traversal.alias("walk", "trails"), traversal.alias("trail", "trails")
    onward, used = Select(), Column(walk, "rels")
    onward.add(walk, walk)
    repeat = segment.add_repeat(traversal.scope, onward, Column(walk, "node"), forward=forward)
    onward.conditions += repeat.avoiding(used)
    if segment.length.maximum is not None:
        onward.conditions.append(raw("cardinality({}) < {}", used, segment.length.maximum * width))
    onward.columns = {"node": repeat.far, "rels": repeat.extend(used, "rels", forward=forward)}
    first = Select(columns={"node": traversal.start, "rels": context.ids.empty_array})

    def ids(column: str) -> Sql:
        if column == "nodes":
            first.columns[column] = raw("ARRAY[{}]", traversal.start)
            onward.columns[column] = repeat.extend(Column(walk, column), column, forward=forward)
        return Column(alias, column)

    long_enough = raw("SELECT * FROM {} WHERE cardinality(rels) >= {}", walk, segment.length.minimum * width)
    select.add_query(
        With({walk: union_all([first, onward])}, long_enough, recursive=True), alias, lateral=True
    )
    return Column(alias, "node"), traversal.path(ids)
