import json

import pytest

from tests.cli.command import ontoshell
from tests.support.servers import open_engine

PRODUCT = "MATCH (a:P), (b:P) RETURN a.k, b.k;"


def places(done):
    return [" ".join(line.split()[:2]) for line in done.out.splitlines()]


@pytest.fixture
def check(tmp_path):
    def check(text, *arguments):
        (tmp_path / "q.cypher").write_bytes(text if isinstance(text, bytes) else text.encode())
        return ontoshell("check", "q.cypher", *arguments, cwd=tmp_path)

    return check


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_every_statement_is_checked_without_a_database(check, start, newline):
    lines = [
        "RETURN '한글' + x; RETURN (;",
        ":begin",
        ":comit",
        ":param a => 1 +",
        ":param {b: toUpper('b')}",
        "// fine",
        "PROFILE MATCH (n)",
        "  RETURN count(count(n));",
        "USE other RETURN 1",
    ]
    done = check(start + newline.join(lines))
    assert places(done) == [
        "q.cypher:1:15: undefined-variable",
        "q.cypher:1:26: syntax-error",
        "q.cypher:3:1: invalid-command",
        "q.cypher:4:1: invalid-command",
        "q.cypher:8:16: nested-aggregation",
        "q.cypher:9:1: unsupported",
    ]
    assert (done.code, done.err) == (1, "Checked 4 statements: 6 errors.\n")


def test_warnings_fail_unless_waived_and_hints_pass(check):
    done = check(PRODUCT)
    assert (done.code, done.out.split()[1]) == (1, "cartesian-product")
    for done in (
        check(PRODUCT, "--allow", "cartesian-product"),
        check(f"// ontoshell: allow cartesian-product\n{PRODUCT}"),
    ):
        assert (done.code, done.out) == (0, "")
    done = check("MATCH (:P {k: 1})-[*]->(b) RETURN b")
    assert (done.code, done.out.split()[1]) == (0, "unbounded-path")


def test_json(check):
    assert json.loads(check("RETURN 1", "--format", "json").out) == []
    assert json.loads(check("\nRETURN nope", "--format", "json").out) == [
        {
            "code": "undefined-variable",
            "severity": "error",
            "message": "The variable nope is not defined.",
            "position": {"file": "q.cypher", "line": 2, "column": 8, "end_line": 2, "end_column": 12},
            "fix": None,
        }
    ]


def test_folders_sourced_files_and_missing_files(check, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/a.CQL").write_text("RETURN x;\n:source a.CQL")
    done = check(":source more/a.CQL\n:source gone.cypher", "absent.cypher", "more")
    assert places(done) == [
        "more/a.CQL:1:8: undefined-variable",
        "more/a.CQL:2:1: invalid-command",
        "q.cypher:2:1: invalid-command",
    ]
    assert done.code == 2
    assert "Cannot read absent.cypher" in done.err


def test_another_encoding_is_named(check):
    done = check("RETURN 'é';".encode("latin-1"))
    assert done.out.startswith("q.cypher:1:9: invalid-statement This is not UTF-8")


def test_a_database_adds_schema_findings_and_estimates_and_nothing_is_run(check, dsn):
    with open_engine(dsn) as engine:
        engine.run("default", "UNWIND $ks AS k CREATE (:Person {k: k})", {"ks": list(map(str, range(1100)))})
        engine.refresh_statistics("default")
        done = check(
            ":param k => '1'\nMATCH (p:Persn {k: $k}) RETURN p;\nCREATE (:Person {k: 'new'})", "--dsn", dsn
        )
        assert (done.code, places(done)) == (0, ["q.cypher:2:10: unknown-label"])
        assert list(map(tuple, engine.run("default", "MATCH (p:Person) RETURN count(p) AS n", {}))) == [
            (1100,)
        ]

    done = check(
        "// ontoshell: allow cartesian-product\nMATCH (a:Person), (b:Person) RETURN a, b", "--dsn", dsn
    )
    assert done.code == 1
    assert "q.cypher:2:30: too-many-rows" in places(done)
    assert places(check("MATCH (p:Person) SET q.k = 1", "--dsn", dsn)) == [
        "q.cypher:1:22: undefined-variable"
    ]
