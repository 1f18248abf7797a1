"""The relationships at given nodes, through the indexes on their ends, with a cap for hubs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import orjson

from ontoshell.engines.sampling.budget import Budget
from ontoshell.engines.sampling.comparisons import id_array
from ontoshell.engines.sampling.scans import only_probes
from ontoshell.sql.tree import Sql, raw
from ontoshell.store.reading import End, IdType, Table

_ENTRIES_A_ROUND = 25_000
_ROUNDS = 3
_ENTRIES_A_PAGE = 50
_LEAST_CAP = 50
# Reading a small table whole is worth it once probing has cost as much. These are in rows of a scan.
_COST_OF_A_PROBE = 10
_COST_OF_A_STATEMENT = 1500
_HUBS = 40
_PAGES_FOR_HUBS = 150


class Neighbours(NamedTuple):
    """Relationships' ids and their other ends. Each stands for `scale` of them, or 1 if all are here."""

    ids: Sequence[int]
    ends: Sequence[int]
    scale: float = 1.0


_NONE = Neighbours((), ())


class Adjacency:
    """One table of relationships, followed from one of its ends."""

    def __init__(self, budget: Budget, ids: IdType, table: Table, end: End) -> None:
        self.table, self.end = table, end
        self._budget, self._ids = budget, ids
        self._known: dict[int, Neighbours] = {}
        self._is_whole = False
        self._is_indexed: bool | None = None
        self._spent = 0

    @property
    def rows(self) -> float:
        return self._budget.rows([self.table])

    def of(self, node: int) -> Neighbours | None:
        """None unless it has been read."""
        return self._known.get(node, _NONE if self._is_whole or node < 0 else None)

    def unread(self, nodes: Iterable[int]) -> list[int]:
        return [] if self._is_whole else [node for node in nodes if node not in self._known and node >= 0]

    def expect(self, count: int) -> None:
        """So many nodes are wanted. A small table is read whole, if that is cheaper."""
        self._spent += _COST_OF_A_STATEMENT + _COST_OF_A_PROBE * count
        is_small = self._budget.share_to_scan([self.table]) == 1
        if count and is_small and self._spent >= self.rows and not self._is_whole:
            self._is_whole = self._scan(None)

    def read(self, nodes: Iterable[int]) -> None:
        """Each round reads on at the nodes that filled the last one's cap. Pages are sampled for the rest."""
        waiting, cap = self.unread(nodes), 0
        if waiting and self._is_indexed is None:
            plan = self._budget.plan(self._probe(waiting[:1], _LEAST_CAP))
            self._is_indexed = plan is not None and only_probes(plan)
        for _ in range(_ROUNDS if self._is_indexed else 0):
            larger = max(_LEAST_CAP, _ENTRIES_A_ROUND // max(1, len(waiting)))
            if not waiting or larger < 2 * cap:
                break
            cap, partitions = larger, self._budget.sizes([self.table])[0].partitions
            rows = self._budget.read(self._probe(waiting, cap), len(waiting) * max(1, partitions))
            if rows is None:
                break
            found = {node: Neighbours(ids, ends) for node, ids, ends in orjson.loads(rows[0][0] or "[]")}
            self._known |= dict.fromkeys(waiting, _NONE) | found
            self._budget.pages += sum(len(each.ids) for each in found.values()) / _ENTRIES_A_PAGE
            waiting = [node for node, each in found.items() if len(each.ids) == cap]
        if waiting:
            self._scan(waiting)

    def hubs(self) -> list[int]:
        """The nodes that a sample of pages shows to have the most."""
        pages = self._budget.pages_of([self.table])
        share = min(1.0, _PAGES_FOR_HUBS / max(1, pages))
        template = "SELECT {} FROM {} GROUP BY 1 HAVING count(*) > 2 ORDER BY count(*) DESC, 1 LIMIT {}"
        sql = raw(template, self._numbers()[0], self._budget.scanned(self.table, share), _HUBS)
        return [node for (node,) in self._budget.read(sql, pages * share) or ()]

    def _numbers(self) -> list[Sql]:
        """The near end, the id and the far end."""
        far: End = "dst" if self.end == "src" else "src"
        return [self._ids.to_integer(self.table.column("e", name)) for name in (self.end, "id", far)]

    def _probe(self, nodes: Sequence[int], cap: int) -> Sql:
        # An ordered range needs the index on this end, where an equality may tempt the planner to another.
        return raw(
            "SELECT json_agg(lists)::text FROM unnest({nodes}) n, LATERAL ("
            "SELECT json_build_array(n, array_agg(id), array_agg(far)) FROM ("
            "SELECT {1} AS id, {2} AS far FROM {table} e WHERE {near} >= {node} AND {near} <= {node} "
            "ORDER BY {near} LIMIT {cap}) capped HAVING count(*) > 0) found(lists)",
            *self._numbers(),
            nodes=id_array(nodes),
            table=self.table.relation,
            near=self.table.column("e", self.end),
            node=self._ids.from_integer(raw("n")),
            cap=cap,
        )

    def _scan(self, nodes: Sequence[int] | None) -> bool:
        """Gives whether it could. What probing has shown of a node stands, unless the pages show more."""
        share = self._budget.share_to_scan([self.table])
        near, *others = self._numbers()
        wanted = (
            near if nodes is None else raw("CASE WHEN {0} = ANY ({1}) THEN {0} END", near, id_array(nodes))
        )
        sql = raw(
            "SELECT json_agg(found) FILTER (WHERE node IS NOT NULL)::text, sum(seen)::float8 FROM ("
            "SELECT node, count(*) AS seen, json_build_array(node, "
            "array_agg(id) FILTER (WHERE node IS NOT NULL), array_agg(far) FILTER (WHERE node IS NOT NULL)) "
            "AS found FROM (SELECT {} AS node, {} AS id, {} AS far FROM {} OFFSET 0) sampled "
            "GROUP BY node) each",
            wanted,
            *others,
            self._budget.scanned(self.table, share),
        )
        rows = self._budget.read(sql, self._budget.pages_of([self.table]) * share)
        if rows is None:
            return False
        found, seen = orjson.loads(rows[0][0] or "[]"), rows[0][1] or 0
        if share == 1:
            self._known |= dict.fromkeys(nodes or (), _NONE) | {
                node: Neighbours(ids, ends) for node, ids, ends in found
            }
            return True
        share = seen / self._budget.population([self.table], seen) or share
        lists = dict.fromkeys(nodes or (), ((), ())) | {node: (ids, ends) for node, ids, ends in found}
        for node, (ids, ends) in lists.items():
            probed, degree = self._known.get(node, _NONE), len(ids) / share
            if len(probed.ids) > len(ids) < _LEAST_CAP:
                self._known[node] = probed._replace(scale=max(degree / len(probed.ids), 1.01))
            else:
                self._known[node] = Neighbours(
                    ids, ends, max(degree, len(probed.ids)) / max(1, len(ids)) or 1 / share
                )
        return True
