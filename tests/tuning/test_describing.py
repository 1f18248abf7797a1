import pytest

from ontoshell.output.descriptions import description_record, description_text
from ontoshell.tuning.tools import describing
from tests.support.servers import open_engine


def described(dsn, statements, name, nodes=True):
    with open_engine(dsn) as engine:
        for text in statements:
            engine.run("default", text, {}).close()
        engine.refresh_statistics("default")
        return describing.describe(engine, "default", engine.schema("default"), name, nodes=nodes)


def test_a_small_label_is_described_exactly(dsn):
    making = [
        "CREATE (:P {n: 1, city: 'Oslo', password: 'hunter2'}), (:P {n: 2, city: 'Oslo'})",
        "CREATE (:P {n: 9, city: 'Bern'}), (:P {n: 2})",
        "MATCH (a:P {n: 1}), (b:P {n: 2}) CREATE (a)-[:K]->(b)",
    ]
    description = described(dsn, making, "P")
    record = description_record(description)
    city, n, password = record["properties"]
    assert (record["total"], record["sampled"]) == (4, 4)
    assert city == {
        "key": "city",
        "null_share": 0.25,
        "types": {"string": 3},
        "distinct": 2,
        "commonest": [{"value": "Oslo", "count": 2}, {"value": "Bern", "count": 1}],
        "range": ("Bern", "Oslo"),
    }
    assert (n["range"], n["distinct"], password["commonest"]) == ((1, 9), 3, [])
    assert {(each.outgoing, tuple(each.degrees)) for each in description.degrees} == {
        (True, (0, 0, 0, 2)),
        (False, (0, 0, 1, 1)),
    }
    assert "hunter2" not in description_text(description, 80)


def test_mixed_types_are_told_apart(builtin_database):
    description = described(builtin_database, ["UNWIND [1, true, 'a', 'a'] AS v CREATE (:P {v: v})"], "P")
    [summary] = description.properties
    assert (dict(summary.types), summary.distinct) == ({"string": 2, "integer": 1, "boolean": 1}, 3)
    assert "string 50%" in description_text(description, 80)


def test_a_large_label_is_sampled_from_all_over(builtin_database, monkeypatch):
    monkeypatch.setattr(describing, "SAMPLE_SIZE", 400)
    description = described(builtin_database, ["UNWIND range(1, 20000) AS i CREATE (:P {i: i})"], "P")
    assert (description.sampled, description.total) == (400, pytest.approx(20_000, rel=0.1))
    low, high = description.properties[0].range
    assert low < 10_000 < high
