"""Recording a write that an extension runs, from the row versions that it leaves in the store's tables.

A cursor that is opened before the write keeps its snapshot, and so can still read the old rows afterwards.
It calls a temporary function that runs any query, because a cursor on the tables themselves would keep the
extension from altering them. PostgreSQL's counters say which tables to look in, and each of those is scanned
twice. Nothing is left on the tables, and the function is dropped again.
"""

import json
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import psycopg

from ontoshell.engines.table_sizes import table_name
from ontoshell.engines.table_store import (
    among,
    decode_nodes,
    decode_relationships,
    id_array,
    id_column,
    node_json,
    relationship_json,
)
from ontoshell.model.changes import MOST_RECORDED, SAMPLE_SIZE, TOO_MANY, Change, ChangeSet, Element
from ontoshell.model.frozen import frozen
from ontoshell.model.results import Result
from ontoshell.model.values import Node
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import translated_errors
from ontoshell.sql.generator import generate
from ontoshell.sql.tree import Part, Sql, raw
from ontoshell.store.reading import ReadStore, Table

_FUNCTION = "pg_temp.ontoshell_before"
# A STABLE function reads with the snapshot of the query that calls it.
_OPEN = f"""
    CREATE FUNCTION {_FUNCTION}(integer) RETURNS text LANGUAGE plpgsql STABLE AS $$
        DECLARE answer text;
        BEGIN EXECUTE current_setting('ontoshell.before') INTO answer; RETURN answer; END $$;
    DECLARE ontoshell_before NO SCROLL CURSOR FOR SELECT {_FUNCTION}(generate_series(1, 2147483647))"""
_CLOSE = f"CLOSE ontoshell_before; DROP FUNCTION {_FUNCTION}"

# A row has the low 32 bits of a transaction's id, and `pg_xact_status` wants all 64.
_FULL_ID = "(pg_current_xact_id()::text::bigint + age(pg_current_xact_id()::xid) - age({}))"
# Each subtransaction has an id of its own, so the function's catalogue row marks a point in time.
_MARK = f"SELECT {_FULL_ID.format('xmin')} FROM pg_proc WHERE oid = '{_FUNCTION}(integer)'::regprocedure"

# A view has the counters of the tables that it reads.
_STATES = """
    SELECT name, c.relkind = 'r', c.relfilenode, sum(inserted), sum(updated), sum(deleted)
    FROM unnest($1::text[], $2::text[]) AS t (name, own) JOIN pg_class c ON c.oid = to_regclass(own),
    LATERAL (SELECT c.oid UNION SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON objid = r.oid
             WHERE ev_class = c.oid AND classid = 'pg_rewrite'::regclass) AS source,
    pg_stat_get_xact_tuples_inserted(source.oid) AS inserted,
    pg_stat_get_xact_tuples_updated(source.oid) AS updated,
    pg_stat_get_xact_tuples_deleted(source.oid) AS deleted
    GROUP BY 1, 2, 3"""

_OBSTACLE = """
    SELECT CASE
        WHEN NOT has_database_privilege(current_database(), 'TEMP') THEN 'this user has no TEMPORARY right'
        WHEN NOT current_setting('track_counts')::boolean THEN 'the server has track_counts off'
        ELSE '' END"""

_OVERTAKEN = "another transaction changed some of the same elements at the same time"


@frozen
class _TableState:
    store: ReadStore
    table: Table
    relation: str
    of_nodes: bool
    has_versions: bool  # a view has none
    file: int
    inserted: int
    updated: int
    deleted: int

    @property
    def activity(self) -> object:
        return self.table.name, self.file, self.inserted, self.updated, self.deleted

    def ids(self, condition: Part, limit: Part | int = "ALL") -> Sql:
        id_ = id_column(self.store, self.table)
        return raw(
            "SELECT ARRAY(SELECT {} FROM {} t WHERE {} LIMIT {})", id_, self.relation, condition, limit
        )

    def elements(self, ids: Collection[int]) -> Sql:
        row = (node_json if self.of_nodes else relationship_json)(self.store, self.table)
        return self._array(row, ids)

    def values(self, value: Sql, ids: Collection[int]) -> Sql:
        """Each with its id."""
        return self._array(raw("jsonb_build_array({}, {})", id_column(self.store, self.table), value), ids)

    def _array(self, row: Sql, ids: Collection[int]) -> Sql:
        wanted = among(self.store, self.table, f"'{id_array(ids)}'")
        return raw("SELECT to_jsonb(ARRAY(SELECT {} FROM {} t WHERE {}))::text", row, self.relation, wanted)

    def decode(self, text: str) -> dict[int, Element]:
        return {each.id: each for each in (decode_nodes if self.of_nodes else decode_relationships)(text)}


class VersionRecorder:
    """`relation_of` names the table or view behind one of the store's, if that is a subquery.

    `lossy_keys` gives, for a row's alias, a JSON array of the keys whose values the store can't write back.
    """

    def __init__(
        self,
        connection: Connection,
        store_of: Callable[[str], ReadStore],
        relation_of: Callable[[Table], str] = lambda table: table.relation,
        lossy_keys: Callable[[str], Sql] | None = None,
    ) -> None:
        self._lossy_keys = lossy_keys
        self._connection, self._store_of, self._relation_of = connection, store_of, relation_of

    def obstacle(self) -> str:
        with translated_errors(self._connection):
            return str(self._connection.execute(_OBSTACLE).fetchall()[0][0])

    def record(self, graph: str, write: Callable[[], Result]) -> tuple[Result, ChangeSet]:
        if obstacle := self.obstacle():
            return write(), ChangeSet(gap=obstacle)
        connection = self._connection
        with translated_errors(connection), connection.transaction():
            before = self._states(graph)
            comparison = _Comparison(connection, self._lossy_keys)
            result = write()
            changes = ChangeSet(gap="the engine's tables could not be read as they were before it")
            # As when the write dropped a column, or this user may write a table but not read it.
            with suppress(psycopg.ProgrammingError), connection.transaction():
                changes = comparison.changes(before, self._states(graph))
            connection.execute(_CLOSE)
        return result, _checked_against(result.counters, changes)

    def _states(self, graph: str) -> dict[str, _TableState]:
        store = self._store_of(graph)
        tables = {self._relation_of(table): (table, True) for table in store.node_tables()}
        tables |= {self._relation_of(table): (table, False) for table in store.relationship_tables()}
        return {
            name: _TableState(store, tables[name][0], name, tables[name][1], has_versions, *map(int, figures))
            for name, has_versions, *figures in self._connection.execute(
                _STATES, [list(tables), [*map(table_name, tables)]]
            )
        }


class _Comparison:
    """Make it just before the write, in a subtransaction of its own."""

    def __init__(self, connection: Connection, lossy_keys: Callable[[str], Sql] | None) -> None:
        self._connection, self._lossy_keys = connection, lossy_keys
        self._oldest_rival = self._now("SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint")
        connection.execute(_OPEN)
        self._first = self._last = self._now(_MARK)
        self._found: list[Change] = []
        self._gap = ""

    def changes(self, before: Mapping[str, _TableState], after: Mapping[str, _TableState]) -> ChangeSet:
        """In a subtransaction that starts after the write."""
        self._connection.execute(f"ALTER FUNCTION {_FUNCTION} COST 1")
        self._last = self._now(_MARK)
        if before.keys() - after.keys():
            self._gap = "it drops a whole label or type"
        for relation, new in after.items():
            old = before.get(relation)
            if old and old.file != new.file:
                self._gap = f"it changes the stored type of a property on every {new.table.name}"
            elif not old or old.activity != new.activity:
                self._compare(old, new)
        return ChangeSet.of(self._found, self._gap)

    def _compare(self, old: _TableState | None, new: _TableState) -> None:
        room = MOST_RECORDED - len(self._found)
        is_renamed = old is not None and old.table.name != new.table.name
        if is_renamed:
            self._gap = f"it renames the whole of {old and old.table.name}"
        if not new.has_versions:
            self._gap = f"it changes {new.table.name}, which is a view of another table"
        by_versions = new.has_versions and not is_renamed
        written = self._has_status("xmin", "in progress", self._first) if by_versions else "true"
        ids = set(self._now(new.ids(written, room + 1)))
        if old:
            ids |= self._deleted(old, new, ids, room + 1)
        if len(ids) > room:
            self._gap = self._gap or TOO_MANY
            ids = set(sorted(ids)[: max(0, SAMPLE_SIZE - len(self._found))])
        was = old.decode(self._then(old.elements(ids))) if old else {}
        now = new.decode(self._now(new.elements(ids)))
        changes = {id_: Change(was.get(id_), now.get(id_)) for id_ in sorted({*was, *now})}
        self._found += changes.values()
        if old and was and self._lossy_keys:
            lossy = json.loads(self._then(old.values(self._lossy_keys("t"), was)))
            for key in (key for id_, keys in lossy for key in keys or () if key in changes[id_].properties()):
                self._gap = (
                    self._gap or f"the old value of {key} has a type that only the extension can write"
                )
        grown = new.inserted - new.deleted - (old.inserted - old.deleted if old else 0)
        if len(now) - len(was) != grown:
            self._gap = self._gap or _OVERTAKEN

    def _deleted(self, old: _TableState, new: _TableState, written: set[int], limit: int) -> set[int]:
        """An old version's `xmax` may stand for a lock, or for several transactions, so it only narrows."""
        by_others: set[int] = set()
        if old.has_versions:
            replaced = self._then(old.ids(self._has_status("xmax", "committed", self._oldest_rival)))
            by_others = {int(id_) for id_ in replaced[1:-1].split(",") if id_}
        if by_others & written:
            self._gap = self._gap or _OVERTAKEN
        if old.deleted == new.deleted:
            return set()
        candidates = self._then(old.ids("t.xmax <> '0'" if old.has_versions else "true"))
        query = raw(
            "SELECT ARRAY(SELECT gone FROM unnest($1::bigint[]) gone WHERE gone <> ALL ($2::bigint[]) "
            "AND NOT EXISTS (SELECT FROM {} t WHERE {} = {}) LIMIT {})",
            new.relation,
            new.table.column("t", "id"),
            new.store.ids.from_integer(raw("gone")),
            limit,
        )
        return set(self._now(query, candidates, id_array(by_others)))

    def _has_status(self, column: str, status: str, since: int) -> str:
        """A visible row whose writer is still in progress was written by this transaction."""
        full = _FULL_ID.format(f"t.{column}")
        return (
            f"CASE WHEN {full} BETWEEN {since} AND {self._last} "
            f"THEN pg_xact_status({full}::text::xid8) = '{status}' END"
        )

    def _now(self, query: Part, *arguments: str) -> Any:
        return self._connection.execute(generate(query).text, arguments, prepare=False).fetchall()[0][0]

    def _then(self, query: Sql) -> str:
        """The query's one value as text, in the snapshot from before the write."""
        self._now("SELECT set_config('ontoshell.before', $1, true) IS NULL", generate(query).text)
        return str(self._now("FETCH ontoshell_before"))


def _checked_against(counters: Mapping[str, int], changes: ChangeSet) -> ChangeSet:
    """An extension may reach beyond the graph that it was given."""
    seen = sum(each.after is None and isinstance(each.before, Node) for each in changes.changes)
    if not changes.gap and counters.get("nodes-deleted", 0) - counters.get("nodes-created", 0) > seen:
        return replace(changes, gap="it also deletes nodes outside this graph")
    return changes
