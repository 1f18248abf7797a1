"""When and how the planner's statistics are refreshed.

Autovacuum comes too late for the query typed after a load, and knows nothing of the properties inside jsonb.
So writes do it themselves, for each table that PostgreSQL's own counters show to have changed enough.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress

import psycopg
from psycopg.pq import TransactionStatus

from ontoshell.engines.builtin.storage.catalogue import Catalogue
from ontoshell.engines.builtin.storage.connections import in_transaction, one_row
from ontoshell.engines.builtin.storage.giving_way import Upkeep, lock_for_upkeep
from ontoshell.engines.builtin.storage.layout import Graph, indexed_forms
from ontoshell.engines.table_sizes import measure
from ontoshell.model.errors import Blocked
from ontoshell.model.frozen import frozen
from ontoshell.postgres.connecting import Connection

BULK_ROWS = 1000
_CHANGES_BETWEEN_CHECKS = 100
_FEWEST_CHANGES_IN_TRANSACTION = 50  # ANALYZE's lock lasts until the commit, and keeps others' ANALYZE out.
_FEWEST_ROWS_FOR_PROPERTIES = 20
_FEWEST_ROWS_FOR_TYPES = 100  # A smaller table is quick to read anyway, and its shape is still changing.
_MOST_PROPERTIES = 48  # Each one slows ANALYZE, and the planning of every query on the table.
_SAMPLED_ROWS = 5000
# ANALYZE's time goes with its statistics target. These are for the table of all nodes, which few patterns
# read, and for the middle of a statement, where plans need only be sane.
_ALL_NODES_TARGET = 20
_MIDWAY_TARGET = 5

_ACTIVITY = """
    SELECT name, greatest(reltuples, 0)::bigint, reltuples < 0, pg_stat_get_mod_since_analyze(oid),
           pg_stat_get_xact_tuples_inserted(oid) + pg_stat_get_xact_tuples_updated(oid)
               + pg_stat_get_xact_tuples_deleted(oid),
           pg_stat_get_dead_tuples(oid)
    FROM unnest($1::text[]) AS name JOIN pg_class ON oid = to_regclass(name)"""


@frozen
class Activity:
    """A table's rows at its last ANALYZE, and the changes since: those reported, and this backend's own."""

    table: str
    rows: int
    never_analysed: bool
    reported: int
    unreported: int
    dead: int

    @property
    def changes(self) -> int:
        return self.reported + self.unreported

    @property
    def allowance(self) -> int:
        """A tenth, as for autovacuum. A tiny table is analysed each time it doubles."""
        return max(1, min(self.rows, 50 + self.rows // 10))

    def is_stale(self, rows_now: int) -> bool:
        """Far enough out to mislead the planner, which ordinary writes never let it get."""
        changes = max(self.reported, rows_now if self.never_analysed else 0)
        return changes > 2 * (self.allowance + _CHANGES_BETWEEN_CHECKS)


def activity(connection: Connection, tables: Iterable[str]) -> list[Activity]:
    return [Activity(*row) for row in connection.execute(_ACTIVITY, [list(tables)])]


def _is_vacuumed(connection: Connection, table: str) -> bool:
    """A table that was rewritten for its new columns is not."""
    asking = "SELECT pg_relation_size($1::regclass, 'vm') > 0"
    return bool(one_row(connection, asking, [table])[0])


def stored_tables(graph: Graph) -> list[str]:
    return [graph.nodes, *graph.labels.values(), *graph.types.values()]


class Statistics:
    """Keeps them fresh for the writes of one connection."""

    def __init__(self, connection: Connection, catalogue: Catalogue) -> None:
        self._connection, self._catalogue = connection, catalogue
        self._upkeep = Upkeep(connection, catalogue.side_connection)
        self._changes = 0
        self._unchecked = 0
        self._written: dict[str, Graph] = {}
        self._checked_in_transaction = False
        # Tables analysed in the open transaction, with their unreported changes at that moment.
        self._provisional: dict[str, int] = {}

    def note(self, graph: Graph, changes: int, *, wait: bool = False) -> None:
        """Call it after a write. It never fails, as the write itself has succeeded."""
        self._changes += changes
        self._unchecked += changes
        self._written[graph.name] = graph
        if not wait:
            self._catch_up()

    def note_midway(self, graph: Graph) -> None:
        """So that a later clause is not planned for the tables as they were before a bulk write."""
        with self._optional(), self._target(_MIDWAY_TARGET):
            for table in activity(self._connection, stored_tables(graph)):
                if self._is_due_inside(table):
                    self._connection.execute(f"ANALYZE (SKIP_LOCKED) {table.table}")

    def note_index(self, graph: Graph, table: str) -> None:
        """An index on an expression has statistics of its own, once its table is analysed."""
        with self._optional():
            self.refresh(graph, [table])
            if graph.format > 1 and not in_transaction(self._connection):
                self._adapt(graph, graph.nodes)

    def note_failure(self, graph: Graph) -> None:
        """The rows of a bulk write that was undone still fill pages, from which the planner counts rows."""
        if self._connection.info.transaction_status not in (
            TransactionStatus.IDLE,
            TransactionStatus.INTRANS,
        ):
            return
        with self._optional():
            inside = in_transaction(self._connection)
            if not inside:
                self._report_changes()
            for table in activity(self._connection, stored_tables(graph)):
                undone = self._own_changes(table) if inside else table.dead
                if table.table in self._provisional or undone >= max(table.allowance, BULK_ROWS):
                    self.refresh(graph, [table.table])

    def note_end(self) -> None:
        """Of a transaction or, if one is still open, of a savepoint that was rolled back."""
        if not in_transaction(self._connection):
            self._catch_up()
        elif self._provisional:
            for graph in list(self._written.values()):
                self.note_failure(graph)

    def _catch_up(self) -> None:
        interval = max(1, min(self._changes // 10, _CHANGES_BETWEEN_CHECKS))
        if in_transaction(self._connection):
            if self._unchecked >= max(interval, _FEWEST_CHANGES_IN_TRANSACTION):
                self._checked_in_transaction = True
                self._check(self._catch_up_inside)
        elif self._unchecked >= interval or self._checked_in_transaction:
            self._check(self._catch_up_outside)
            self._checked_in_transaction = False
            self._written.clear()
            self._provisional.clear()

    def refresh(self, graph: Graph, tables: Iterable[str]) -> None:
        """Whether or not they are due. Raises what keeps it from doing so."""
        inside = in_transaction(self._connection)
        if not inside:
            self._report_changes()
        for table in activity(self._connection, tables):
            if not self._analyse(graph, table, vacuum=not inside):
                raise Blocked(
                    "Another transaction is building an index or statistics on the same data. "
                    "Commit it or roll it back."
                )
            if inside:
                self._provisional[table.table] = table.unreported
                self._written[graph.name] = graph
                self._checked_in_transaction = True
        if not inside:
            self._analyse_all_relationships(graph)

    def optimise(self, graph: Graph, table: str) -> bool:
        """Find a table's facts anew, outside a transaction. False if another session was in the way."""
        from ontoshell.engines.builtin.storage.end_labels import learn_end_labels

        before = self._catalogue.graph(graph.name)
        done = self._adapt(graph, table)
        if self._catalogue.graph(graph.name) is not before and table in graph.labels.values():
            self._try_to_analyse(graph, activity(self._connection, [table])[0], vacuum=True)
        return (table not in graph.types.values() or learn_end_labels(self._upkeep, graph, table)) and done

    def _adapt(self, graph: Graph, table: str) -> bool:
        """Give it the columns or indexes that its data calls for."""
        from ontoshell.engines.builtin.storage.search_keys import index_search_keys
        from ontoshell.engines.builtin.storage.typed_properties import learn_types

        current = self._catalogue.graph(graph.name)
        if table == graph.nodes:
            return index_search_keys(self._upkeep, current)
        done = learn_types(self._upkeep, current, table)
        self._catalogue.graph(graph.name)  # for the statistics that follow
        return done

    @contextmanager
    def _optional(self) -> Iterator[None]:
        """For work whose failure must reach neither the user nor an open transaction."""
        inside = in_transaction(self._connection)
        with suppress(psycopg.Error, Blocked), self._connection.transaction() if inside else nullcontext():
            yield

    def _check(self, catch_up: Callable[[Graph], None]) -> None:
        self._unchecked = 0
        for graph in self._written.values():
            with self._optional():
                catch_up(graph)

    @contextmanager
    def _target(self, target: int) -> Iterator[None]:
        """In a transaction, whose rollback restores the setting on a failure."""
        (before,) = one_row(self._connection, "SHOW default_statistics_target")
        setting = "SELECT set_config('default_statistics_target', $1, true)"
        self._connection.execute(setting, [str(target)])
        yield
        self._connection.execute(setting, [before])

    def _own_changes(self, table: Activity) -> int:
        return table.unreported - self._provisional.get(table.table, 0)

    def _is_due_inside(self, table: Activity) -> bool:
        return self._own_changes(table) >= max(table.allowance, _FEWEST_CHANGES_IN_TRANSACTION)

    def _catch_up_inside(self, graph: Graph) -> None:
        for table in activity(self._connection, stored_tables(graph)):
            if self._is_due_inside(table) and self._try_to_analyse(graph, table):
                self._provisional[table.table] = table.unreported

    def _catch_up_outside(self, graph: Graph) -> None:
        """A table analysed in a transaction is done again: a rollback leaves its row count wrong."""
        self._report_changes()
        analysed = False
        for table in activity(self._connection, stored_tables(graph)):
            provisional = table.table in self._provisional
            if provisional or table.never_analysed or table.reported >= table.allowance:
                bulk = max(table.reported, self._provisional.get(table.table, 0)) >= BULK_ROWS
                is_large = table.rows + table.changes >= _FEWEST_ROWS_FOR_TYPES
                if is_large and graph.format > 1:
                    with self._optional():
                        self._adapt(graph, table.table)
                    bulk = bulk or not _is_vacuumed(self._connection, table.table)
                analysed |= (
                    self._try_to_analyse(graph, table, vacuum=bulk) and table.table in graph.types.values()
                )
        if analysed:
            self._analyse_all_relationships(graph)

    def _report_changes(self) -> None:
        """Else they would be reported after the ANALYZE, and count as changes since."""
        self._connection.execute("SELECT pg_stat_force_next_flush()")

    def _try_to_analyse(self, graph: Graph, table: Activity, *, vacuum: bool = False) -> bool:
        try:
            return self._analyse(graph, table, vacuum=vacuum)
        except psycopg.errors.InsufficientPrivilege:
            return False

    def _analyse(self, graph: Graph, table: Activity, *, vacuum: bool) -> bool:
        """False if another session has the table's statistics locked."""
        if vacuum:
            # It sets the visibility map, without which a hop could not be answered from the index alone.
            # It goes first because it guesses the row count from the pages it reads, which may be empty.
            self._connection.execute(f"VACUUM (SKIP_LOCKED, TRUNCATE false) {table.table}")
        with self._connection.transaction():
            if not lock_for_upkeep(self._connection, table.table):
                return False
            if table.rows + table.changes >= _FEWEST_ROWS_FOR_PROPERTIES or table.never_analysed:
                for change in list(self._property_statistics(graph, table.table)):
                    self._connection.execute(change)
            coarse = table.table == graph.nodes and table.rows + table.changes > _SAMPLED_ROWS
            with self._target(_ALL_NODES_TARGET) if coarse else nullcontext():
                self._connection.execute(f"ANALYZE {table.table}")
        return True

    def _property_statistics(self, graph: Graph, table: str) -> Iterator[str]:
        """The statements that make those it lacks, and drop those that a typed column has replaced."""
        sample = measure(self._connection, [table])[table].sample("t", _SAMPLED_ROWS)
        keys = self._connection.execute(
            f"SELECT key, bool_or(jsonb_typeof(value) = 'string') FROM {sample}, jsonb_each(t.props) "
            f"GROUP BY key ORDER BY count(*) DESC, key LIMIT {_MOST_PROPERTIES}"
        ).fetchall()
        (present,) = one_row(
            self._connection,
            "SELECT ARRAY(SELECT 'ontoshell.' || stxname FROM pg_statistic_ext "
            "WHERE stxrelid = $1::regclass)",
            [table],
        )
        room = 4 * _MOST_PROPERTIES - len(present)
        facts = (self._catalogue.last_seen(graph.name) or graph).facts
        for key, has_strings in keys:
            # A column's own statistics are far quicker to gather, and cost nothing to a plan without it.
            has_column = table in graph.labels.values() and facts.typed_property(table, key)
            for expression in indexed_forms(key)[: 2 if has_strings else 1]:
                name = f"{table}_{hashlib.sha256(expression.encode()).hexdigest()[:12]}"
                if has_column and name in present:
                    yield f"DROP STATISTICS {name}"
                elif not has_column and name not in present and room > 0:
                    room -= 1
                    yield f"CREATE STATISTICS {name} ON ({expression}) FROM {table}"

    def _analyse_all_relationships(self, graph: Graph) -> None:
        """For patterns without a type. Never in a transaction, as a new type would have to wait for it."""
        whole, *parts = sorted(
            activity(self._connection, [graph.relationships, *graph.types.values()]),
            key=lambda table: table.table != graph.relationships,
        )
        if abs(sum(part.rows for part in parts) - whole.rows) >= whole.allowance:
            only = "ONLY" if self._connection.info.server_version >= 180_000 else ""
            self._connection.execute(f"ANALYZE (SKIP_LOCKED) {only} {graph.relationships} (src, dst, type)")
