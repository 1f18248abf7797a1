"""The guard against the real extension: recorded misreadings, and random statements on two engines."""

import json
import os

import pytest

from ontoshell.model.errors import OntoshellError
from tests.support.comparing import outcome
from tests.support.misreadings import FOLDER, held
from tests.support.random_statements import GRAPH_SETUP, PARAMETERS, Statements
from tests.support.servers import AGE_DSN, new_database, open_engine

GRAPH = "default"
CASES = json.loads((FOLDER / "age.json").read_text("utf-8"))
COUNT = int(os.environ.get("ONTOSHELL_TEST_RANDOM_STATEMENTS", "150"))


@pytest.fixture(scope="module")
def shared(age_template):
    with new_database(AGE_DSN, age_template) as conninfo, open_engine(conninfo) as engine:
        yield engine


@pytest.mark.parametrize(
    "case", [c for c in CASES if c["kind"] != "missing-parameter"], ids=lambda c: c["kind"]
)
def test_a_recorded_misreading_is_found(shared, case):
    if shared.build.version not in case["versions"]:
        pytest.skip("this release does not have it")
    with shared.connection.transaction(force_rollback=True):
        for text in case["setup"]:
            shared.run(GRAPH, text, {}).close()
        assert shared.check(case["statement"]).error is None
        found = shared.findings(GRAPH, case["statement"], case.get("params", {}))
    assert any(each.is_misreading for each in (held(found) if case["harm"] == "data" else found))


@pytest.mark.parametrize("kind", ["read", "write"])
def test_random_statements_that_pass_mean_the_same_as_on_the_built_in_engine(age, builtin, kind):
    for engine in (age, builtin):
        engine.run(GRAPH, GRAPH_SETUP, {}).close()
    compared, wrong = 0, []
    for seed in range(COUNT):
        text = getattr(Statements(seed), kind)()
        if not age.check(text).ok or age.findings(GRAPH, text, PARAMETERS):
            continue
        try:
            found, expected = (outcome(e, text, PARAMETERS, write=kind == "write") for e in (age, builtin))
        except OntoshellError as error:
            assert not age.connection.closed, f"{text}: {error}"
            continue
        compared += 1
        wrong += [text] * (found != expected)
    print(f"{compared} of {COUNT} compared", *sorted(wrong, key=len), sep="\n")
    assert wrong == []
    assert compared > COUNT / 10
