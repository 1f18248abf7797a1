"""Exact mode on what only AGE has: its values, its indexes, and its private copy of the graph."""

import json
from itertools import product

import pytest

from ontoshell.engines.exact import DATA_MODEL
from ontoshell.model.changes import same_value
from ontoshell.model.errors import StatementError, Unsupported
from tests.engines.exact.hosts import on_age
from tests.engines.exact.test_writes import GRAPH, rows
from tests.support.comparing import outcome
from tests.support.misreadings import FOLDER, case_id

pytestmark = on_age

CASES = json.loads((FOLDER / "age.json").read_text("utf-8"))
NAN, INFINITY = float("nan"), float("inf")
NUMBERS = [0, -0.0, 1, 1.0, -7, 2.5, 0.1 + 0.2, 2**53, 2**53 + 1, 2.0**53, -(2**63), 1e19, 1e300, 5e-324]
TEXTS = ["", "1", "a", "B", "NaN", '1e+5 "::vertex": null\\', "é\x02😀", "1" + "0" * 400 + ".0"]
VALUES = [*NUMBERS, NAN, INFINITY, -INFINITY, *TEXTS, True, False, [], [1], [1.0], ["a"], [INFINITY, "x2"]]
INDEXES = {
    "btree": 'CREATE INDEX ON "default"."V" '
    """(agtype_access_operator(VARIADIC ARRAY[properties, '"k"'::agtype]))""",
    "gin": 'CREATE INDEX ON "default"."V" USING gin (properties)',
}


def insert(engine, label, properties):
    engine.connection.execute(f"""INSERT INTO "default"."{label}" VALUES (DEFAULT, '{properties}')""")


@pytest.mark.parametrize("case", CASES, ids=case_id)
def test_what_age_misreads_runs_as_on_the_built_in_engine(host, standard, case):
    def result(engine):
        try:
            return outcome(engine, case["statement"], case.get("params", {}))
        except StatementError as error:
            return error.kind

    with standard.connection.transaction(force_rollback=True):
        for engine, text in product((host, standard), case["setup"]):
            rows(engine, text)
        assert result(host.exact) == result(standard)


def test_each_way_reads_the_values_that_the_other_wrote(host):
    parameters = {"rows": [{"at": at, "k": value} for at, value in enumerate(VALUES)]}
    for label, writer, reader in (("A", host, host.exact), ("B", host.exact, host)):
        rows(writer, f"UNWIND $rows AS r CREATE (:{label} {{at: r.at, k: r.k}})", parameters)
        found = rows(reader, f"MATCH (n:{label}) RETURN n.k, n ORDER BY n.at")
        assert repr([value for value, _ in found]) == repr(VALUES)
        assert same_value([node.properties["k"] for _, node in found], VALUES)


@pytest.mark.parametrize("index", INDEXES)
def test_an_index_changes_no_answer(host, index):
    conditions = [f"MATCH (n:V) WHERE n.k {op} $v" for op in ("=", "<=", ">=")] + [
        "MATCH (n:V) WHERE n.k IN [$v, 'a']",
        "UNWIND [$v, 'a'] AS v MATCH (n:V {k: v})",
    ]
    questions = [(each, {"v": value}) for each in conditions for value in VALUES] + [
        ("UNWIND range(0, 20) AS v MATCH (n:V {k: v})", {}),
        ("MATCH (n:V) WHERE n.k IN $v", {"v": list(range(300))}),
        ("MATCH (m:V) MATCH (n:V {k: m.k})", {}),
    ]

    def answers():
        return [
            sorted(map(repr, rows(host.exact, f"{text} RETURN n.k", values))) for text, values in questions
        ]

    rows(host.exact, "UNWIND $all AS k CREATE (:V {k: k})", {"all": [*VALUES, None]})
    if index == "gin" or not host.build.has_old_faults:  # 1.5.0 orders numerics among large integers wrongly.
        for numeric in ("1", "2.50", "1230000000000000000000000"):
            insert(host, "V", f'{{"k": {numeric}::numeric}}')
    expected = answers()
    host.connection.execute(INDEXES[index])
    for avoided in ("seqscan", "nestloop"):
        with host.connection.transaction(force_rollback=True):
            host.connection.execute(f"SET LOCAL enable_{avoided} = off")
            for question, found, wanted in zip(questions, answers(), expected, strict=True):
                assert found == wanted, question


@pytest.mark.parametrize(
    ("index", "text"),
    [
        ("btree", "MATCH (n:V {k: 7})"),
        ("btree", "MATCH (n:V) WHERE n.k = 7.0"),
        ("btree", "MATCH (n:V) WHERE 6.5 < n.k < 8"),
        ("btree", "MATCH (n:V) WHERE n.k IN $list"),
        ("btree", "UNWIND $list AS k MATCH (n:V {k: k})"),
        ("gin", "MATCH (n:V) WHERE n.k = 7"),
    ],
)
def test_an_index_is_used(exact, index, text):
    def steps(node):
        yield describe(node)
        for child in node.get("Plans", ()):
            yield from steps(child)

    rows(exact, "UNWIND range(1, 5000) AS k CREATE (:V {k: k})")
    exact.connection.execute(f'{INDEXES[index]}; ANALYZE "default"."V"')
    text, parameters = f"{text} RETURN n.k", {"list": [7, "x"]}
    explained = exact.explain(GRAPH, text, parameters)
    describe = exact.describe_plan(GRAPH, explained)
    found = [(step.title, step.filter) for step in steps(explained.plan["Plan"]) if step and step.labels]
    assert found == [("index on V.k (n)", ())]
    assert rows(exact, text, parameters) == [(7,)]


def test_missing_indexes_on_ends_are_made_and_a_changed_name_is_told(host):
    rows(host, "CREATE (:A)-[:R]->(:A)")
    host.connection.execute('DROP INDEX IF EXISTS "default"."R_end_id_idx"')
    assert host.exact.run(GRAPH, "CREATE LOOKUP INDEX FOR ()-[r]-() ON EACH type(r)", {}).counters
    assert host.store(GRAPH).catalogue.labels["R"].unindexed_columns == []
    notices = host.exact.run(GRAPH, "CREATE INDEX R FOR (a:A) ON (a.k)", {}).notices
    assert notices == ["Apache AGE can't use that name, so it is called R_2."]


def test_ages_paths_follow_exact_modes_writes_and_their_rollback(host):
    def reach():
        return rows(host, "MATCH (:N {i: 0})-[:R*]->(n) RETURN n.i ORDER BY n.i")

    rows(host.exact, "CREATE (:N {i: 0})-[:R]->(:N {i: 1})-[:R]->({i: 2})")
    assert reach() == [(1,), (2,)]
    with host.connection.transaction(force_rollback=True):
        rows(host.exact, "MATCH (a:N {i: 0})-[r]->() DELETE r CREATE (a)-[:R]->(:New {i: 3})")
        assert reach() == [(3,)]
    assert reach() == [(1,), (2,)]
    rows(host, "CREATE (:N {i: 9})")
    assert rows(host.exact, "MATCH (n:N) RETURN count(DISTINCT id(n))") == [(3,)]


def test_a_change_leaves_a_numeric_beside_it_alone(host):
    rows(host, "CREATE (:N)")
    insert(host, "N", '{"price": 1.10::numeric, "nested": {"a": [1, null]}}')
    assert rows(host.exact, "MATCH (n:N {price: 1.1}) SET n.twice = n.price * 2 RETURN n.nested.a") == [
        ([1, None],)
    ]
    [(stored,)] = host.connection.execute('SELECT agtype_out(properties)::text FROM "default"."N" OFFSET 1')
    assert stored == '{"price": 1.10::numeric, "twice": 2.2, "nested": {"a": [1, null]}}'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("CREATE (:B:C)", "one label at most"),
        ("SET a:B", "one label"),
        ("REMOVE a:A", "keeps the one label"),
        ("SET a.day = [date('2020-01-02')]", "no date values"),
        ("SET a.spot = point({x: 1, y: 2})", "no point values"),
        ("CREATE (a)-[:A]->(a)", "both a label and a relationship type"),
        ("CREATE (:`two words`)", "won't do"),
        (f"CREATE (:{'L' * 64})", "63 bytes"),
        ("CREATE (:_ag_label_vertex)", "won't do"),
        ("CREATE (a)-[:_ag_label_edge]->(a)", "won't do"),
    ],
)
def test_what_age_cannot_hold_is_refused_with_nothing_changed(exact, text, words):
    with pytest.raises(Unsupported, match=words) as raised:
        rows(exact, f"CREATE (a:A) {text}")
    assert raised.value.kind == DATA_MODEL
    assert (list(exact.store(GRAPH).labels), rows(exact, "MATCH (n) RETURN n")) == ([], [])
