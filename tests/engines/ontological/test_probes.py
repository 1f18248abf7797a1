"""Probing a later build, played by a stand-in for `og_cypher_sql` on a plain PostgreSQL."""

import pytest

from ontoshell.engines.ontological.misreadings.evidence import Build


def compiling_to(connection, body):
    connection.execute(
        f"CREATE FUNCTION og_cypher_sql(graph text, query text) RETURNS text LANGUAGE plpgsql AS $f$ {body} "
        "$f$"
    )
    return Build(connection)


def test_only_the_standard_answer_or_sql_proves_a_mend(connection):
    sql = "SELECT jsonb_build_object('x', null) AS graph_id"
    build = compiling_to(connection, f"BEGIN RETURN $s${sql}$s$; END")
    faults = {
        name: build.has_fault("g", name) for name in ("null-equality", "other-graphs", "regex", "bare-star")
    }
    assert faults == {"null-equality": False, "other-graphs": False, "regex": True, "bare-star": True}


@pytest.mark.parametrize("state", ["XX000", "42883", "0A000"])
def test_a_probe_that_fails_assumes_the_fault_and_spares_the_transaction(connection, state):
    build = compiling_to(connection, f"BEGIN RAISE SQLSTATE '{state}'; END")
    with connection.transaction():
        assert build.has_fault("g", "union")
        assert connection.execute("SELECT 1").fetchall() == [(1,)]
