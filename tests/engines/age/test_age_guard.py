"""The guard against the real extension: recorded misreadings, and other statements on two engines."""

import json
import os

import pytest

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.cypher.parser import parse
from ontoshell.model.errors import StatementError
from tests.cli.command import script
from tests.engines.age.spellings import FAITHFUL, MISREAD
from tests.engines.age.wider_statements import WiderStatements
from tests.support.comparing import outcome, plain
from tests.support.misreadings import FOLDER, codes, held
from tests.support.random_statements import GRAPH_SETUP, PARAMETERS, Statements
from tests.support.servers import AGE_DSN, new_database, open_engine

GRAPH = "default"
CASES = json.loads((FOLDER / "age.json").read_text("utf-8"))
COUNT = int(os.environ.get("ONTOSHELL_TEST_RANDOM_STATEMENTS", "150"))


@pytest.fixture(scope="module")
def shared(age_template):
    with new_database(AGE_DSN, age_template) as conninfo, open_engine(conninfo) as engine:
        yield engine


@pytest.fixture
def both(age, builtin):
    for engine in (age, builtin):
        engine.run(GRAPH, GRAPH_SETUP, {}).close()
    return age, builtin


def result(engine, case, text):
    """The rows of the case's check, after the text. It is rolled back."""
    with engine.connection.transaction(force_rollback=True):
        for each in filter(None, (text, case.get("check"))):
            with engine.run(GRAPH, each, case.get("params", {})) as found:
                rows = [dict(zip(found.columns, row, strict=True)) for row in found]
    return plain(rows)


@pytest.mark.parametrize(
    "case", [c for c in CASES if c["kind"] != "missing-parameter"], ids=lambda c: c["kind"]
)
def test_a_recorded_misreading_is_found_where_it_happens(shared, case):
    text, standard = case["statement"], plain(case["cypher_gives"])
    if shared.check(text).error:
        assert shared.build.version not in case["versions"]
        return
    with shared.connection.transaction(force_rollback=True):
        for each in case["setup"]:
            shared.run(GRAPH, each, {}).close()
        found = shared.findings(GRAPH, text, case.get("params", {}))
        if shared.build.version in case["versions"]:
            assert any(each.is_misreading for each in (held(found) if case["harm"] == "data" else found))
        for fix in (each.fix for each in found if each.fix):
            assert result(shared, case, fix.apply(text)) == standard


def attempt(engine, text):
    try:
        return outcome(engine, text, PARAMETERS)
    except StatementError:
        return None


def test_other_spellings_are_held_and_really_are_misread(both):
    age, _ = both
    unheld, harmless = [], []
    for code, versions, text in MISREAD:
        if age.build.version in versions:
            unheld += [text] * (code not in codes(held(age.findings(GRAPH, text, PARAMETERS))))
            theirs, ours = (attempt(engine, text) for engine in both)
            harmless += [text] * (theirs in (ours, None))
    assert (unheld, harmless) == ([], [])


def test_everyday_statements_pass_and_are_right(both):
    age, builtin = both
    assert [text for text in FAITHFUL if held(age.findings(GRAPH, text, PARAMETERS))] == []
    assert [text for text in FAITHFUL if outcome(age, text, PARAMETERS) != attempt(builtin, text)] == []


def test_force_lifts_no_misreading_and_nothing_lifts_a_crash(age_database):
    count, write = "MATCH (n:P) RETURN count(n) AS n", "UNWIND [1, 2] AS i CREATE (n:P) RETURN i LIMIT 1"
    assert script(age_database, write, "--force").code == 4
    assert script(age_database, f"{write}; {count}", "--allow", "misread-limit").rows[-1] == {"n": 1}
    refused = script(age_database, "RETURN (true OR null) STARTS WITH 'abc'", "--force")
    assert refused.code == 1 and "This was not sent" in refused.err


def depends_on_row_order(text):
    """Where matched rows give one element different values, Cypher doesn't say which wins."""
    items = (node for node in s.walk(parse(text)) if isinstance(node, s.SetProperty | s.SetProperties))
    return any(len(variable_names(item) & set("abroq")) > 1 for item in items)


@pytest.mark.parametrize("kind", ["read", "write"])
def test_random_statements_that_pass_mean_the_same_as_on_the_built_in_engine(both, kind):
    age, _ = both
    compared, wrong = 0, []
    for seed in range(COUNT):
        text = getattr((WiderStatements if seed % 4 else Statements)(seed), kind)()
        if not age.check(text).ok or depends_on_row_order(text):
            continue
        if set(codes(age.findings(GRAPH, text, PARAMETERS))) - {"delete"}:
            continue
        # Nested loops read while AGE writes, where a hash join has read everything before.
        joins = ("hashjoin", "mergejoin", "material", "seqscan")
        age.connection.execute("; ".join(f"SET enable_{each} = {seed % 3 > 0}" for each in joins))
        try:
            found, expected = (outcome(e, text, PARAMETERS, write=kind == "write") for e in both)
        except StatementError:
            continue  # a refusal is no misreading
        compared += 1
        wrong += [text] * (found != expected)
    print(f"{compared} of {COUNT} compared")
    assert wrong == []
    assert compared > COUNT / 10


@pytest.mark.parametrize("condition", ["n.k >= 2", "2 <= n.k AND n.k < 9", "NOT n.k < 2", "2 <= n.k < 9"])
def test_a_lower_bound_that_an_index_would_miss_is_held_and_mended(shared, condition):
    text = f"MATCH (n:V) WHERE {condition} RETURN count(n) AS total"
    with shared.connection.transaction(force_rollback=True):
        shared.run(GRAPH, "UNWIND [1, 2, 3] AS k CREATE (:V {k: k})", {}).close()
        assert not held(shared.findings(GRAPH, text, {}))
        shared.run(GRAPH, "CREATE INDEX FOR (n:V) ON (n.k)", {}).close()
        shared.connection.execute("SET LOCAL enable_seqscan = off")
        [finding] = held(shared.findings(GRAPH, text, {}))
        assert result(shared, {}, text) == plain([{"total": 1}])
        if condition == "2 <= n.k < 9":
            assert finding.fix is None
        else:
            assert result(shared, {}, finding.fix.apply(text)) == plain([{"total": 2}])
