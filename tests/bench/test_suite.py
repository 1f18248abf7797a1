import datetime
import re

import pytest

from ontoshell.bench.sql_variants import parse_sql, temporal
from ontoshell.bench.suite import Question, Target, Variant, load_suite
from ontoshell.model.errors import UsageError

TARGETS = '[targets.a]\ndsn = "embedded:data"\n[targets.b]\ndsn = "@b"\ngraph = "g"\n'
QUESTION = '[[questions]]\nname = "q"\n'
VARIANT = 'variants.v = { cypher = "RETURN 1" }\n'


def load(tmp_path, text):
    (tmp_path / "suite.toml").write_text(text)
    return load_suite(tmp_path / "suite.toml")


def test_a_suite_is_read(tmp_path):
    suite = load(
        tmp_path,
        TARGETS
        + QUESTION
        + """params = [{ n = 1 }, { n = { null = true } }]
        expected_each = [[[1]], []]
        variants.c = { cypher = "RETURN $n" }
        variants.s = { sql = "SELECT $n", targets = ["b"] }""",
    )
    assert suite.targets == (Target("a", f"embedded:{tmp_path}/data"), Target("b", "@b", "g"))
    variants = (Variant("c", "cypher", "RETURN $n", ("a", "b")), Variant("s", "sql", "SELECT $n", ("b",)))
    assert suite.questions == (Question("q", variants, ({"n": 1}, {"n": None}), ([[1]], [])),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (QUESTION + VARIANT, "'targets' is missing"),
        (TARGETS, "'questions' is missing"),
        (TARGETS + QUESTION, "'questions[1].variants' is missing"),
        (TARGETS + (QUESTION + VARIANT) * 2, "'questions[2].name' repeats 'q'"),
        (TARGETS + QUESTION + VARIANT + "expect = [[1]]", "did you mean 'expected'?"),
        (TARGETS + QUESTION + VARIANT + "expected = [1]", "rows of one length"),
        (TARGETS + QUESTION + VARIANT + "expected_each = []", "one answer for each"),
        (TARGETS + QUESTION + VARIANT + "targets = ['c']", "names 'c', which is no target"),
        (TARGETS + QUESTION + "variants.v = { cypher = 'RETURN $n' }", "uses $n"),
        (TARGETS + QUESTION + "variants.v = { cypher = 'x', sql = 'y' }", "and not both"),
        (TARGETS + QUESTION + "variants.v = { sql = 'DELETE FROM t; COMMIT' }", "must be one statement"),
        ("version = 2", "upgrade ontoshell"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        load(tmp_path, text)


def test_only_real_parameters_become_placeholders():
    untouched = """'$a;', E'\\'$a', "$a", $$ $a; $$, $q$ $a $q$, x$a /* $a */ -- $a;\n"""
    assert parse_sql(f"SELECT $b, {untouched} $a % $b; -- end") == (
        f"SELECT $1, {untouched} $2 % $1 -- end",
        ("b", "a"),
    )


def test_times_are_spelled_as_cypher_spells_them():
    noon = datetime.datetime(2020, 1, 31, 12, tzinfo=datetime.UTC)
    moments = [noon, noon.date(), datetime.time(1, 2, 3, 500_000)]
    assert [temporal(moment).text for moment in moments] == [
        "2020-01-31T12:00Z",
        "2020-01-31",
        "01:02:03.500",
    ]
