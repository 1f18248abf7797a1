"""Graphs with more tables than one transaction may touch, and drops that meet open transactions."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ontoshell.engines import table_sizes
from ontoshell.engines.builtin.storage import dropping, graphs
from ontoshell.model.errors import Blocked
from tests.support.servers import wait_until


@pytest.fixture
def wide(graph, monkeypatch):
    for module in (dropping, graphs):
        monkeypatch.setattr(module, "TABLES_A_TRANSACTION", 4)
    monkeypatch.setattr(table_sizes, "_TABLES_A_QUERY", 3)
    graph("CREATE " + ", ".join(f"(:L{n} {{p{n}: 1}})-[:T{n}]->(:L{n})" for n in range(7)))
    return graph


def tables_of(graph, number):
    return graph.sql("SELECT count(*) FROM pg_class WHERE relname ~ $1", f"^g{number}_")[0][0]


@pytest.mark.parametrize("end", [None, "COMMIT", "ROLLBACK"])
def test_a_drop_in_batches_is_still_all_or_nothing(wide, end):
    number = wide.tables.id
    before = tables_of(wide, number)
    if end:
        wide.sql("BEGIN")
    wide.engine.drop_graph(wide.name)
    if end:
        wide.end(end)
    kept = end == "ROLLBACK"
    assert (wide.name in wide.engine.graphs(), tables_of(wide, number)) == (kept, before if kept else 0)


def test_the_next_drop_takes_what_an_interrupted_one_left(wide):
    number = wide.tables.id
    assert dropping.drop_graph(wide.engine.connection, wide.tables)
    wide.engine.create_graph("other")
    wide.engine.drop_graph("other")
    assert tables_of(wide, number) == 0


def test_a_survey_reads_only_what_it_is_asked_for(wide):
    whole, part = wide.engine.schema(wide.name), wide.engine.schema(wide.name, only={"L5", "T2"})
    assert [(each.name, each.count, each.properties[0].name) for each in whole.labels] == [
        (f"L{n}", 2, f"p{n}") for n in range(7)
    ]
    assert [each.links[0].source for each in whole.types] == [f"L{n}" for n in range(7)]
    assert [each for each in part.labels if each.properties] == [whole.label("L5")]
    assert [each for each in part.types if each.links] == [whole.type("T2")]
    assert [each.count for each in part.labels] == [2] * 7


def test_a_waiting_drop_lets_the_transaction_make_new_tables(new_session):
    writer, dropper = new_session(), new_session()
    writer.sql("BEGIN")
    writer("CREATE (:A)-[:K]->(:A) WITH 1 AS one MATCH ()-[r]->() RETURN r")
    pid = dropper.engine.connection.backend_pid
    with ThreadPoolExecutor(1) as pool:
        drop = pool.submit(dropper.engine.drop_graph, dropper.name)
        wait_until(lambda: writer.sql("SELECT pg_blocking_pids($1)", pid) != [([],)])
        assert writer.counters("CREATE (:New)-[:NEW]->(:A)")["relationships-created"] == 1
        assert not drop.done()
        writer.end("COMMIT")
        drop.result()
    assert writer.name not in writer.engine.graphs()


def test_a_waiting_drop_keeps_to_the_lock_timeout(new_session):
    reader, dropper = new_session(), new_session()
    reader.sql("BEGIN")
    reader("MATCH (n) RETURN n")
    dropper.sql("SET lock_timeout = '1ms'")
    with pytest.raises(Blocked):
        dropper.engine.drop_graph(dropper.name)
    reader.end("COMMIT")
