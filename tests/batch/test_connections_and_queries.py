"""`:connect`, named queries, `:describe` and drawings in scripts."""

import json

import pytest

from ontoshell.config.folders import settings_file
from tests.cli.command import ontoshell, script
from tests.support.servers import new_database

COUNT = "MATCH (n) RETURN count(n) AS n;"


@pytest.fixture
def other(server, builtin_template):
    with new_database(server, builtin_template) as dsn:
        settings_file().parent.mkdir(parents=True, exist_ok=True)
        settings_file().write_text(f"[connections.other]\ndsn = {json.dumps(dsn)}\n")
        yield dsn


def test_a_script_moves_between_databases_and_compares_them(dsn, other):
    text = f"CREATE (:A);\n:pin {COUNT}\n:connect @other\n{COUNT}\n:compare {COUNT}\n"
    text += f"CREATE (:A);\n:compare {COUNT}\n"
    done = script(dsn, text + f":sessions 1\nCREATE (:A);\n{COUNT}")
    empty, different, same, back = done.rows
    assert (done.code, empty, different["equal"], same["equal"], back) == (0, {"n": 0}, False, True, {"n": 2})
    assert "and this one on other." in same["summary"]


@pytest.mark.parametrize(
    "where", ["@absent", "@other --graph absent", "embedded:", "@other --engine age", "@other --engine x"]
)
def test_nothing_runs_after_a_connect_that_failed(builtin_database, other, where):
    done = script(builtin_database, f":connect {where}\nCREATE (:A);", "--fail-at-end")
    assert done.code == 3
    assert script(builtin_database, COUNT).rows == script(other, COUNT).rows == [{"n": 0}]


def test_a_connect_chooses_among_a_databases_engines(age_database):
    assert ontoshell("init", age_database, "--engine", "builtin").code == 0
    text = "".join(
        f":connect {age_database} --engine {key} --graph default\nCREATE (:A);{COUNT}\n"
        for key in ("age", "builtin", "AGE")
    )
    assert script(age_database, text).rows == [{"n": 1}, {"n": 1}, {"n": 2}]


def test_limits_follow_a_connect_and_no_transaction_is_left_behind(builtin_database, other):
    assert "read-only" in script(builtin_database, ":connect @other\nCREATE (:A);", "--read-only").err
    left = script(builtin_database, ":begin\nCREATE (:A);\n:connect @other\n")
    assert (left.code, "left open" in left.err) == (1, True)
    assert script(builtin_database, COUNT).rows == script(other, COUNT).rows == [{"n": 0}]


def test_a_named_querys_parameters_are_defaults_and_its_own(builtin_database, tmp_path):
    (project := tmp_path / "project" / ".ontoshell" / "queries").mkdir(parents=True)
    (users := settings_file().parent / "queries").mkdir(parents=True)
    (below := tmp_path / "project" / "src").mkdir()
    (project / "sum.cypher").write_bytes(
        b"\xef\xbb\xbf// Adds two\r\n:param {a: 1, b: 2}\r\nRETURN $a + $b AS n"
    )
    (users / "sum.cypher").write_text("RETURN 'hidden' AS n")
    (users / "mine.cypher").write_text(":param a => 50\nRETURN $a AS n;")

    def run(text, *options):
        return ontoshell("connect", builtin_database, "--format", "jsonl", *options, stdin=text, cwd=below)

    done = run(":run sum\n:run sum b => 10\n:run mine\n:run sum {a: 5, b: 5}\n:param\n")
    assert done.rows == [{"n": 3}, {"n": 11}, {"n": 50}, {"n": 10}]
    assert run(":run sum", "-P", "a => 100").rows == [{"n": 102}]
    assert [(row["query"], row["about"]) for row in run(":queries").rows] == [
        ("mine", ""),
        ("sum", "Adds two"),
    ]
    assert "Did you mean sum?" in run(":run sun").err

    saving = (
        ":param {n: 7, password: 'x'}\n// Twice\nRETURN $n * 2 AS n, $password AS p;\n:queries save a/twice"
    )
    assert run(saving).code == 0
    saved = "// Twice\n:param n => 7\nRETURN $n * 2 AS n, $password AS p;\n"
    assert (project / "a" / "twice.cypher").read_text() == saved
    assert (run(saving).code, run(":queries save ../out RETURN 1").code) == (1, 1)


def test_a_label_is_described_and_the_schema_drawn(dsn):
    assert script(dsn, "CREATE (:A {n: 1})-[:T]->(:B), (:A {n: 3});\n:analyze").code == 0
    [described] = script(dsn, ":describe A").rows
    assert (described["total"], described["properties"][0]["range"]) == (2, [1, 3])
    drawn = ontoshell("connect", dsn, "--format", "mermaid", "-c", ":schema").out
    assert 'n0("A 2")' in drawn and 'n0 -->|"T 1"| n1' in drawn
