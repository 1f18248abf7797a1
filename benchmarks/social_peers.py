"""Ladybug and Apache AGE as targets of `bench`, each through its own driver, with nothing of ours between."""

import json
import time
from pathlib import Path

import psycopg
from social_data import SocialGraph
from social_loading import load_age, load_ladybug

from ontoshell.bench.results import TargetResult
from ontoshell.bench.suite import Variant
from ontoshell.bench.targets import Run
from ontoshell.cypher.semantics import analyze_text
from ontoshell.model.errors import StatementError, TimedOut
from ontoshell.model.values import Parameters
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.errors import translated_errors

LADYBUG, AGE = "Ladybug", "AGE"


class _Peer:
    def observe(self, variant: Variant, parameters: Parameters) -> None:
        return None

    def recover(self) -> None:
        return None


class Ladybug(_Peer):
    def __init__(self, folder: Path, graph: SocialGraph, timeout: float) -> None:
        import ladybug

        path = folder / f"{graph.name}-{ladybug.__version__}.lbdb"
        if not path.exists():
            unfinished = path.with_suffix(".loading")
            unfinished.unlink(missing_ok=True)
            with ladybug.Database(unfinished) as database, ladybug.Connection(database) as connection:
                load_ladybug(connection, graph)
            unfinished.rename(path)
        self._connection = ladybug.Connection(ladybug.Database(path, read_only=True))
        self._connection.set_query_timeout(int(timeout * 1000))
        self.record = TargetResult(LADYBUG, engine=f"Ladybug {ladybug.__version__}", graph=graph.name)

    def run(self, variant: Variant, parameters: Parameters) -> Run:
        started = time.perf_counter()
        try:
            result = self._connection.execute(variant.text, dict(parameters))
        except RuntimeError as error:
            raise (TimedOut if "Interrupted" in str(error) else StatementError)(str(error)) from error
        rows = result.get_all()
        milliseconds = (time.perf_counter() - started) * 1000
        # Its sum of integers has 128 bits, which its driver gives as a Decimal.
        rows = [[int(cell) if type(cell).__name__ == "Decimal" else cell for cell in row] for row in rows]
        return Run(milliseconds, result.get_column_names(), rows)


class Age(_Peer):
    def __init__(self, dsn: str, graph: SocialGraph, timeout: float, settings: dict[str, str]) -> None:
        self._graph, self._timeout = graph.name, str(int(timeout * 1000))
        self._connection = connection = connect(dsn)
        connection.execute("CREATE EXTENSION IF NOT EXISTS age")
        connection.execute("SELECT '1'::ag_catalog.agtype")  # loads its library
        # Without containment, `{id: 1}` in a pattern uses the B-tree.
        connection.configure({**settings, "search_path": "ag_catalog", "age.enable_containment": "off"})
        load_age(connection, graph)
        self._load_private_copy()
        ((version,),) = connection.execute("SELECT extversion FROM pg_extension WHERE extname = 'age'")
        server = connection.info.parameter_status("server_version") or ""
        self.record = TargetResult(AGE, engine=f"AGE {version}", postgres=server, graph=graph.name)

    def run(self, variant: Variant, parameters: Parameters) -> Run:
        columns = analyze_text(variant.text)[1].columns
        sql = self._sql(variant.text, len(columns))
        started = time.perf_counter()
        with translated_errors(self._connection):
            try:
                cells = self._connection.execute(sql, [json.dumps(parameters)], prepare=False).fetchall()
            except psycopg.errors.QueryCanceled:
                raise TimedOut("It ran past the timeout.") from None
        rows = [[cell and json.loads(cell) for cell in row] for row in cells]
        return Run((time.perf_counter() - started) * 1000, columns, rows)

    def _sql(self, cypher: str, width: int) -> str:
        columns = ", ".join(f"c{at} agtype" for at in range(width))
        return f"SELECT * FROM cypher('{self._graph}', $query$ {cypher} $query$, $1) AS ({columns})"

    def _load_private_copy(self) -> None:
        """Its variable-length hops read a copy of the graph, which a timeout would leave half loaded."""
        self._connection.execute(self._sql("MATCH (:Tag {id: 0})-[*1..2]->(n) RETURN count(n)", 1), ["{}"])
        self._connection.configure({"statement_timeout": self._timeout})
