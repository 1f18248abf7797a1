"""`og_adj`, which lists each node's neighbours by type and direction, in segments of bounded length."""

from collections.abc import Iterable, Sequence

from ontoshell.engines.table_store import id_array
from ontoshell.postgres.connecting import Connection

_SEGMENT = 256
_DIRECTIONS = (("o", "src", "dst"), ("i", "dst", "src"))

# It fills a node's last segment, and then adds more. Sorting makes all lookups come before the first insert.
_APPEND = f"""
INSERT INTO og_data.og_adj AS a (src, etype, dir, seq, n, nbr, eid)
SELECT node, $1, '{{direction}}', seq, last - first + 1, neighbours[first:last], ids[first:last]
FROM (SELECT {{here}} AS node, array_agg({{there}}) AS neighbours, array_agg(id) AS ids
      FROM unnest($2::int8[], $3::int8[]) run (low, high),
           LATERAL (SELECT * FROM og_data.og_edge WHERE id BETWEEN low AND high OFFSET 0) e
      GROUP BY 1) lists,
     LATERAL (SELECT coalesce(max(used), 0) FROM (
         SELECT seq * {_SEGMENT} + least(n, {_SEGMENT}) FROM og_data.og_adj
         WHERE (src, etype, dir) = (node, $1, '{{direction}}') ORDER BY seq DESC LIMIT 1) s (used)) u (used),
     generate_series(used / {_SEGMENT}, (used + cardinality(ids) - 1) / {_SEGMENT}) seq,
     LATERAL (SELECT greatest(seq * {_SEGMENT} - used, 0) + 1,
                     least((seq + 1) * {_SEGMENT} - used, cardinality(ids))) slice (first, last)
ORDER BY node, seq
ON CONFLICT (src, etype, dir, seq)
DO UPDATE SET n = a.n + excluded.n, nbr = a.nbr || excluded.nbr, eid = a.eid || excluded.eid
"""
_AT_NODES = "src = ANY ($2::int8[]) AND etype = $1"
_REMOVE = f"""
UPDATE og_data.og_adj a SET (n, nbr, eid) = (
    SELECT count(*), coalesce(array_agg(neighbour ORDER BY place), '{{}}'),
           coalesce(array_agg(id ORDER BY place), '{{}}')
    FROM unnest(a.nbr, a.eid) WITH ORDINALITY kept (neighbour, id, place) WHERE id <> ALL ($3::int8[]))
WHERE {_AT_NODES} AND EXISTS (SELECT FROM unnest(a.eid) id WHERE id = ANY ($3::int8[]))
"""


class Adjacency:
    """New relationships are listed only at `flush`, so that a load writes each segment once.

    Whoever adds relationships of a type holds that type's row of `og_id_alloc`, so appends never race.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._pending: dict[int, list[list[int]]] = {}  # by type, the first and last id of each run

    def add(self, type_id: int, ids: Iterable[int]) -> None:
        runs = self._pending.setdefault(type_id, [])
        for id_ in ids:
            if runs and runs[-1][1] == id_ - 1:
                runs[-1][1] = id_
            else:
                runs.append([id_, id_])

    def flush(self) -> None:
        if not self._pending:
            return
        # The planner guesses a high cost even for one relationship, and would spend longer on compiling.
        [(jit, _)] = self._connection.execute("SELECT current_setting('jit'), set_config('jit', 'off', true)")
        for type_id, runs in self._pending.items():
            arguments = [type_id, id_array(low for low, _ in runs), id_array(high for _, high in runs)]
            for direction, here, there in _DIRECTIONS:
                sql = _APPEND.format(direction=direction, here=here, there=there)
                self._connection.execute(sql, arguments, prepare=False)
        self._connection.execute("SELECT set_config('jit', $1, true)", [jit])
        self._pending.clear()

    def remove(self, type_id: int, deleted: Sequence[tuple[int, ...]]) -> None:
        """Each is a relationship's id, start and end."""
        nodes = id_array({node for _, start, end in deleted for node in (start, end)})
        ids = id_array(id_ for id_, _, _ in deleted)
        self._connection.execute(_REMOVE, [type_id, nodes, ids], prepare=False)
        emptied = f"DELETE FROM og_data.og_adj WHERE {_AT_NODES} AND n = 0"
        self._connection.execute(emptied, [type_id, nodes], prepare=False)
