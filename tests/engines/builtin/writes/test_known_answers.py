"""Statements whose right answers were written down elsewhere."""

from contextlib import suppress
from pathlib import Path

import pytest

from ontoshell.cypher.scripts import split
from ontoshell.model.errors import StatementError
from tests.support.misreadings import EVERYDAY, MISREAD, case_id

APOC = Path(__file__).parents[5] / "shared" / "data" / "apoc"


def as_dicts(result):
    return [dict(zip(result.columns, row, strict=True)) for row in result]


@pytest.mark.parametrize(
    "case", [each for each in MISREAD + EVERYDAY if "unconfirmed" not in each], ids=case_id
)
def test_standard_answers(graph, case):
    engine, other = graph.engine, f"{graph.name} h"
    if "other_graph" in case:
        engine.create_graph(other)
    for name, statements in ((graph.name, case["setup"]), (other, case.get("other_graph", ()))):
        for statement in statements:
            engine.run(name, statement, {})
    parameters = case.get("params", {})
    if case.get("cypher_refuses"):
        graph.error(case["statement"], **parameters)
        rows = {"error": True}
    else:
        rows = as_dicts(graph.run(case["statement"], **parameters))
    for statement in case.get("then", ()):
        with suppress(StatementError):  # The check shows whether it was right to fail.
            graph(statement)
    if "check" in case:
        rows = as_dicts(
            engine.run(other if case.get("check_graph") == "h" else graph.name, case["check"], {})
        )
    expected = case.get("cypher_gives", case.get("gives"))
    if isinstance(rows, list) and "ORDER BY" not in case.get("check", case["statement"]):
        rows, expected = (
            sorted(each, key=lambda row: repr(sorted(row.items()))) for each in (rows, expected)
        )
    assert rows == expected


@pytest.mark.skipif(not APOC.is_dir(), reason="../shared/data/apoc is absent")
@pytest.mark.parametrize(
    ("script", "nodes", "relationships"),
    [("movies", 169, 250), ("exportAll", 169, 250), ("testCypherShellWithCompoundConstraint", 5, 1)],
)
def test_scripts_exported_from_neo4j(graph, script, nodes, relationships):
    for piece in split((APOC / f"{script}.cypher").read_text(encoding="utf-8")):
        if piece.text == ":begin":
            graph.sql("BEGIN")
        elif piece.text == ":commit":
            graph.end("COMMIT")
        else:
            graph(piece.text)
    schema = graph.engine.schema(graph.name)
    assert (schema.node_count, sum(each.count for each in schema.types)) == (nodes, relationships)
    assert not [label for label in schema.labels if "IMPORT" in label.name]
    assert not [
        key for each in (*schema.labels, *schema.types) for key in each.properties if "IMPORT" in key.name
    ]
