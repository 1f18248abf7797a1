import json
from pathlib import Path

import pytest

from tests.cli.command import ontoshell

CASES = Path(__file__).parents[1] / "data" / "cases"


def exact(lines):
    """Keeps 2 apart from 2.0, and the order of the columns."""
    rows = [json.loads(line) for line in lines.splitlines()]
    return [(list(row), json.dumps(row, sort_keys=True)) for row in rows]


def run(dsn, path):
    return ontoshell("connect", dsn, "--batch", "--force", "--format", "jsonl", "-f", path)


@pytest.mark.parametrize("path", sorted(CASES.glob("*.cypher")), ids=lambda path: path.stem)
def test_a_script_prints_its_known_answer(builtin_database, path):
    code, out, err = run(builtin_database, path)
    assert code == 0, err
    assert exact(out) == exact(path.with_suffix(".expected.jsonl").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("overflow_add", "overflow"), ("overflow_literal", "integer"), ("syntax_error_midway", ":2:14: error:")],
)
def test_a_script_that_must_fail_names_the_cause(builtin_database, name, cause):
    code, out, err = run(builtin_database, CASES / "must-fail" / f"{name}.cypher")
    assert (code, out) == (1, "")
    assert cause in err.rpartition(f"{name}.cypher")[2].lower()
