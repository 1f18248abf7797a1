"""The quick guard of scripts, and how the estimator keeps up with writes."""

import pytest

from ontoshell.model.assessment import Thresholds
from ontoshell.tuning.estimator import Estimator
from tests.tuning.helpers import codes


@pytest.fixture
def estimator():
    return Estimator(Thresholds(changed=100, created=100))


@pytest.fixture
def quick(net, estimator):
    return lambda text, **values: estimator.assess(
        net, "default", text, values, engine_advice=False, quick=True
    )


def test_a_verdict_is_reused_for_a_shape_while_the_statistics_stand(quick, estimator):
    def planned(number):
        return quick(f"MATCH (a:Person {{name: 'p{number}'}}) SET a.age = {number}").explained is not None

    assert [planned(number) for number in range(7)] == [True] * 5 + [False] * 2
    estimator.note_write({"properties-set": 10})
    assert not planned(7)
    estimator.note_write({"nodes-created": 50_000})
    assert planned(8)


def test_a_value_that_decides_the_size_is_never_taken_on_trust(quick):
    for _ in range(7):
        assert codes(quick("MATCH (a:Person) WHERE a.code < 2 SET a.age = 1")) in ([], ["no-index"])
        assert codes(quick("UNWIND $rows AS r CREATE (:Desk)", rows=[1, 2])) == []
        assert codes(quick("MATCH (a:Person) WITH a LIMIT $n SET a.age = 1", n=1)) == []
    assert codes(quick("MATCH (a:Person) WHERE a.code < 2000 SET a.age = 1")) == ["large-change"]
    assert codes(quick("UNWIND $rows AS r CREATE (:Desk)", rows=[1] * 500)) == ["large-create"]
    assert codes(quick("MATCH (a:Person) WITH a LIMIT $n SET a.age = 1", n=500)) == ["large-change"]


def test_a_held_shape_is_held_every_time(quick):
    assert [codes(quick("MATCH (a:Person {city: 'Oslo'}) SET a.age = 1")) for _ in range(7)] == [
        ["large-change"]
    ] * 7


def test_a_reused_shape_still_misses_its_parameter(quick):
    text = "CREATE (:Desk {k: $k})"
    assert [quick(text, k=number).missing_parameters for number in range(3)] == [()] * 3
    assert quick(text).missing_parameters == ("k",)


@pytest.mark.parametrize(
    "text", ["CREATE INDEX FOR (n:Person) ON (n.age)", "CREATE (:Desk)", "RETURN 1 AS one"]
)
def test_what_reads_nothing_runs_unasked(quick, text):
    assessment = quick(text)
    assert (assessment.would_run, assessment.findings, assessment.explained) == (True, (), None)


@pytest.mark.parametrize("is_quick", [False, True])
def test_a_label_is_known_as_soon_as_it_is_written(engine, is_quick):
    estimator = Estimator(Thresholds())

    def write(text):
        with engine.run("default", text, {}) as result:
            estimator.note_write(result.counters)

    def found():
        text = "MATCH (d:Desk) RETURN d.k"
        return codes(estimator.assess(engine, "default", text, {}, engine_advice=False, quick=is_quick))

    write("CREATE (:Room {k: 1})")
    assert found() == ["unknown-label"]
    write("CREATE (:Desk {k: 1})")
    assert found() == []


def test_statistics_from_a_nearly_empty_label_make_no_lookup_a_product(engine):
    engine.run("default", "CREATE (:Desk {k: 0})", {}).close()
    engine.refresh_statistics("default")
    engine.run("default", "UNWIND $ks AS k CREATE (:Desk {k: k})", {"ks": list(range(1, 40))}).close()
    text = "MATCH (a:Desk {k: 1}), (b:Desk {k: 2}) CREATE (a)-[:NEAR]->(b)"
    assessment = Estimator(Thresholds()).assess(engine, "default", text, {}, engine_advice=False)
    assert (codes(assessment), assessment.effects) == ([], ("about 1 relationship created",))


def test_a_tiny_graph_with_no_statistics_is_not_taken_for_a_large_one(engine):
    engine.run("default", "CREATE (:Desk {k: 1})-[:NEAR]->(:Desk {k: 2}), (:Room {k: 3})", {}).close()
    estimator = Estimator(Thresholds(cost=100_000))

    def assess(text):
        return estimator.assess(engine, "default", text, {}, engine_advice=False)

    assert assess("MATCH (a:Desk), (b:Room) RETURN a.k, b.k").estimated_rows == 2
    assert assess("MATCH (a:Desk)-[:NEAR*1..3]-(b) RETURN b.k").would_run


def test_another_sessions_load_is_seen_before_it_is_deleted(engine):
    estimator = Estimator(Thresholds(changed=100))
    engine.run("default", "CREATE (:Desk {k: 0})", {}).close()
    text = "MATCH (d:Desk) DELETE d"
    assert estimator.assess(engine, "default", text, {}, engine_advice=False, quick=True).would_run
    engine.run("default", "UNWIND $ks AS k CREATE (:Desk {k: k})", {"ks": list(range(300))}).close()
    engine.refresh_statistics("default")
    assert codes(estimator.assess(engine, "default", text, {}, engine_advice=False, quick=True)) == [
        "large-change"
    ]
