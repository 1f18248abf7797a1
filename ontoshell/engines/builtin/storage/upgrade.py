"""From storage format 1 to 2.

One short transaction changes the format. Each table then gets its typed columns or end labels in a
transaction of its own. Those only make reads faster, so the database is whole wherever the work stops,
and the next upgrade finishes it.
"""

import time
from collections.abc import Callable

import psycopg

from ontoshell.engines.builtin.storage.connections import acting_as_owner, one_row
from ontoshell.engines.builtin.storage.dropping import without_queueing
from ontoshell.engines.builtin.storage.install import TAKE_TURNS, add_format_2
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.model.errors import ConnectionFailed
from ontoshell.postgres.errors import translated_errors

_STATE = """
    SELECT version, pg_has_role(relowner, 'MEMBER') AND current_setting('transaction_read_only') = 'off'
    FROM ontoshell.format, pg_class c WHERE c.oid = 'ontoshell.format'::regclass"""

_SECONDS_BETWEEN_REPORTS = 1.0

# Whoever may read the old catalogue must be able to read the new.
_GRANTS = """
    SELECT format('GRANT %s ON %s TO %s', privilege_type, new.oid::regclass,
                  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
    FROM pg_class old, aclexplode(old.relacl), pg_class new
    WHERE old.oid = 'ontoshell.label'::regclass AND new.relnamespace = old.relnamespace
        AND new.relkind = 'r' AND new.relname !~ '^g[0-9]+_' AND new.oid <> ALL ($1::oid[])"""


class FormatUpgrade:
    def __init__(self, store: Store) -> None:
        self._store, self._connection = store, store.connection

    def offer(self) -> str:
        with translated_errors(self._connection):
            version, may_upgrade = one_row(self._connection, _STATE)
        if version > 1 or not may_upgrade:
            return ""
        return "Storage format 2 is faster, but earlier releases of ontoshell cannot open it."

    def run(self, report: Callable[[str], None]) -> None:
        with translated_errors(self._connection):
            version, may_upgrade = one_row(self._connection, _STATE)
            unfinished = "TABLE ontoshell.unfinished_upgrade"
            if version > 1 and not (may_upgrade and self._connection.execute(unfinished).rowcount):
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
            without_queueing(connection, lambda: add_format_2(connection))
            connection.execute("INSERT INTO ontoshell.unfinished_upgrade VALUES (2)")
            for (grant,) in connection.execute(_GRANTS, before).fetchall():
                connection.execute(grant)

    def _optimise(self, report: Callable[[str], None]) -> None:
        graphs = map(self._store.graph, self._store.graphs())
        tables = [
            (each, *named)
            for each in graphs
            for named in (*each.labels.items(), *each.types.items(), ("all nodes", each.nodes))
        ]
        left, next_report = 0, 0.0
        for at, (graph, name, table) in enumerate(tables, 1):
            if time.monotonic() >= next_report:
                next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS
                report(f"Optimising table {at:,} of {len(tables):,}: {name} in the graph {graph.name}.")
            try:
                left += not self._store.statistics.optimise(graph, table)
            except psycopg.errors.DiskFull:  # The graphs must still open.
                left += 1
        if left:
            report(f"{left:,} of the tables were in use, or short of disk space. `init` tries them again.")
        else:
            self._connection.execute("DELETE FROM ontoshell.unfinished_upgrade")
