"""From storage format 1 to 2.

One short transaction changes the format. Each table then gets its typed columns or end labels in a transaction
of its own. Those only make reads faster, so the database is whole wherever the work stops, and it goes on from
there the next time.
"""

from collections.abc import Callable

from ontoshell.engines.builtin.storage.connections import acting_as_owner, one_row
from ontoshell.engines.builtin.storage.dropping import without_queueing
from ontoshell.engines.builtin.storage.install import TAKE_TURNS, add_format_2
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.protocol import StorageUpgrade
from ontoshell.model.errors import ConnectionFailed
from ontoshell.postgres.errors import translated_errors

_STATE = """
    SELECT version, coalesce((to_jsonb(f) -> 'optimised')::boolean, false), pg_has_role(relowner, 'MEMBER')
        AND NOT pg_is_in_recovery() AND current_setting('transaction_read_only') = 'off'
    FROM ontoshell.format f, pg_class c WHERE c.oid = 'ontoshell.format'::regclass"""

# Whoever may read the old catalogue must be able to read the new.
_GRANTS = """
    SELECT format('GRANT %s ON %s TO %s', privilege_type, new.oid::regclass,
                  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
    FROM pg_class old, aclexplode(old.relacl), pg_class new
    WHERE old.oid = 'ontoshell.label'::regclass AND new.relnamespace = old.relnamespace
        AND new.relkind = 'r' AND new.relname !~ '^g[0-9]+_' AND new.oid <> ALL ($1::oid[])"""


class FormatUpgrade(StorageUpgrade):
    def __init__(self, store: Store) -> None:
        self._store, self._connection = store, store.connection

    def offer(self) -> str:
        with translated_errors(self._connection):
            version, _, may_upgrade = one_row(self._connection, _STATE)
        if version > 1 or not may_upgrade:
            return ""
        return "Storage format 2 is faster, but ontoshell 0.1.0 and its users could no longer open it."

    def run(self, report: Callable[[str], None]) -> None:
        with translated_errors(self._connection):
            version, optimised, may_upgrade = one_row(self._connection, _STATE)
            if optimised or (version > 1 and not may_upgrade):
                return
            if not may_upgrade:
                raise ConnectionFailed(
                    "This database's graphs are in storage format 1, and this session cannot upgrade them: "
                    "have the schema's owner run `ontoshell init` on the primary server."
                )
            if version == 1:
                report("Upgrading the graphs to storage format 2.")
                self._change_format()
            self._optimise(report)

    def _change_format(self) -> None:
        connection = self._connection
        with connection.transaction(), acting_as_owner(connection):
            connection.execute(TAKE_TURNS)
            if one_row(connection, "SELECT version FROM ontoshell.format") != (1,):
                return
            listing = "SELECT ARRAY(SELECT oid FROM pg_class WHERE relnamespace = 'ontoshell'::regnamespace)"
            before = one_row(connection, listing)
            # Another session's open transaction holds the catalogue, and all would queue behind this one.
            without_queueing(connection, lambda: add_format_2(connection))
            connection.execute("UPDATE ontoshell.format SET optimised = false")
            for (grant,) in connection.execute(_GRANTS, before).fetchall():
                connection.execute(grant)

    def _optimise(self, report: Callable[[str], None]) -> None:
        graphs = [self._store.graph(name) for name in self._store.graphs()]
        tables = [(graph, *each) for graph in graphs for each in (*graph.labels.items(), *graph.types.items())]
        in_use = 0
        for at, (graph, name, table) in enumerate(tables, 1):
            report(f"Optimising {at:,} of {len(tables):,}: {name} in the graph {graph.name}.")
            in_use += not self._store.statistics.optimise(graph, table)
        if in_use:
            report(f"Other sessions were using {in_use:,} of the tables. `ontoshell init` finishes the work.")
        else:
            self._connection.execute("UPDATE ontoshell.format SET optimised = true")
