"""What the released version stored opens whole."""

import json
from pathlib import Path

from ontoshell.config.drafts import Drafts
from ontoshell.config.folders import settings_file
from ontoshell.config.history import History
from tests.bench.suites import FRIENDS
from tests.cli.command import ontoshell
from tests.support.released import released_ontoshell, released_python

GRAPHS = """
CREATE CONSTRAINT person_id FOR (p:Person) REQUIRE p.id IS UNIQUE;
CREATE INDEX knows_since FOR ()-[r:KNOWS]-() ON (r.since);
UNWIND range(1, 300) AS i CREATE (:Person {id: i, name: 'p' + i, score: CASE i % 50 WHEN 0 THEN 'n/a' ELSE i END});
MATCH (a:Person), (b:Person {id: a.id + 1}) CREATE (a)-[:KNOWS {since: date('2020-01-01') + duration({days: a.id})}]->(b);
CREATE (:`odd label`:Person {id: 0, whole: 2.0, big: 9007199254740993, nan: 0.0 / 0.0, tags: ['é', '猫'],
        at: datetime('2020-02-03T04:05:06.000000007[Europe/Oslo]')})-[:`odd type`]->();
:graphs create other
:use other
CREATE (:Note {text: 'kept apart'});
"""  # noqa: E501
EVERYTHING = """
MATCH (n) RETURN n ORDER BY id(n);
MATCH (a)-[r]->(b) RETURN id(a) AS start, r, id(b) AS end ORDER BY id(r);
MATCH (p:Person) WHERE p.score > 297 OR p.score = 'n/a' RETURN p.id AS id, p.score AS score ORDER BY id;
SHOW INDEXES YIELD name, labelsOrTypes, properties;
SHOW CONSTRAINTS YIELD name, type;
:use other
MATCH (n) RETURN n.text AS text;
"""


def succeeded(outcome):
    assert outcome.code == 0, outcome.err
    return outcome


def read_everything(program, dsn):
    return succeeded(program("connect", dsn, "--format", "jsonl", "-c", EVERYTHING)).rows


def test_the_release_under_test_is_not_this_checkout():
    where = released_python("-c", "import ontoshell; print(ontoshell.__file__)").out.strip()
    assert Path(where).parents[1].name.startswith("ontoshell_release_")


def test_an_embedded_folder(server_folder):
    dsn = f"embedded:{server_folder / 'graphs'}"
    succeeded(released_ontoshell("connect", dsn, "-c", GRAPHS))
    stored = read_everything(released_ontoshell, dsn)
    assert stored[-1] == {"text": "kept apart"} and len(stored) > 600
    assert read_everything(ontoshell, dsn) == stored
    duplicate = ontoshell("connect", dsn, "-c", "CREATE (:Person {id: 7})")
    assert duplicate.code == 1 and "person_id" in duplicate.err


def test_a_database_that_both_versions_go_on_using(database):
    succeeded(released_ontoshell("init", database))
    succeeded(released_ontoshell("connect", database, "-c", GRAPHS))
    succeeded(
        ontoshell("connect", database, "-c", "MATCH (p:Person {id: 1}) CREATE (p)-[:NEW]->(:Later {n: 1})")
    )
    succeeded(released_ontoshell("connect", database, "-c", "MATCH (n:Later) SET n.n = n.n + 1"))
    stored = read_everything(released_ontoshell, database)
    assert read_everything(ontoshell, database) == stored
    later = ontoshell("connect", database, "--format", "jsonl", "-c", "MATCH ()-[:NEW]->(n) RETURN n.n AS n")
    assert later.rows == [{"n": 2}]


def test_settings_with_every_key(database):
    succeeded(released_ontoshell("init", database))
    settings_file().parent.mkdir(parents=True)
    settings_file().write_text(f"""
        version = 1
        default_connection = "main"
        theme = "high-contrast"
        editing_mode = "vi"
        row_cap = 500
        stream_reads = true
        keys.run = ["f9", "ctrl+r"]
        thresholds = {{ rows = 100, cost = 5e6, changed = 10, created = 20, rows_without_limit = 50 }}

        [connections.main]
        dsn = {json.dumps(database)}
        graph = "default"
        timeout = "30s"
        allow = ["large-create"]
        stream_reads = false

        [connections.reader]
        dsn = {json.dumps(database)}
        read_only = true
    """)
    for program in (released_ontoshell, ontoshell):
        codes = [
            program("connect", *words).code
            for words in (
                ("-c", "UNWIND range(1, 30) AS i CREATE (:P {i: i})"),
                ("-c", "MATCH (p:P) SET p.i = 0"),
                ("-c", "UNWIND range(1, 1000) AS i RETURN i"),
                ("@reader", "-c", "CREATE (:P)"),
            )
        ]
        assert codes == [0, 4, 4, 1]


def test_history():
    statements = ["MATCH (n)\nRETURN n", "RETURN '猫\u2028'", ":schema"]
    writing = "from ontoshell.config.history import History\n"
    succeeded(released_python("-c", f"{writing}for text in {statements!r}: History(print).add(text)"))
    warnings = []
    History(warnings.append).add("RETURN 2")
    assert (History(warnings.append).entries(), warnings) == ([*statements, "RETURN 2"], [])


def test_drafts():
    fields = [("MATCH (n)\nRETURN n", "tab", "people", "/queries/a.cypher"), ("RETURN '猫'", "", None, None)]
    writing = "from ontoshell.config.drafts import Draft, Drafts\n"
    succeeded(released_python("-c", f"{writing}Drafts(print).save([Draft(*each) for each in {fields!r}])"))
    warnings = []
    recovered = Drafts(warnings.append).recover("a database", lambda: ["people"])
    assert ([(each.text, each.title, each.graph, each.path) for each in recovered], warnings) == (fields, [])


def test_a_bench_suite_result_and_baseline(database, tmp_path):
    succeeded(released_ontoshell("init", database))
    filling = "UNWIND range(1, 30) AS i CREATE (:P {val: i})-[:K]->(:P {val: -i})"
    succeeded(released_ontoshell("connect", database, "-c", filling))
    (tmp_path / "suite.toml").write_text(f"runs = 3\n[targets.mine]\ndsn = {json.dumps(database)}\n{FRIENDS}")
    saving = ["--output", "result.json", "--save-baseline", "base.json", "--reason", "first"]
    succeeded(released_ontoshell("bench", "suite.toml", *saving, cwd=tmp_path))
    assert "friends" in succeeded(ontoshell("bench", "result.json", cwd=tmp_path)).out

    gate = ["bench", "suite.toml", "--compare-baseline", "base.json", "--no-latency-gate"]
    succeeded(ontoshell(*gate, cwd=tmp_path))
    succeeded(ontoshell("connect", database, "-c", "MATCH (p:P {val: -1}) SET p.val = 0"))
    changed = ontoshell(*gate, cwd=tmp_path)
    assert changed.code == 1 and "answer" in changed.out + changed.err
