"""What Ontological misreads or refuses gives the standard answer in exact mode."""

import json

import pytest

from ontoshell.engines.exact.applier import DATA_MODEL
from ontoshell.model.errors import StatementError, Unsupported
from tests.engines.ontological.test_cases import assert_outcome, rows, set_up
from tests.support.comparing import outcome
from tests.support.misreadings import EVERYDAY, FOLDER, MISREAD, REFUSED, case_id

ESCAPES = json.loads((FOLDER / "escapes.json").read_text("utf-8"))

# With the words that name the cause.
BEYOND_THE_DATA_MODEL = {
}


def refuses_for_the_data_model(exact, case):
    if (words := BEYOND_THE_DATA_MODEL.get(case["statement"])) is None:
        return False
    before = outcome(exact, "RETURN 1", {})
    with pytest.raises(Unsupported, match=words) as raised:
        rows(exact, case["statement"], case.get("params"))
    assert raised.value.kind == DATA_MODEL
    assert outcome(exact, "RETURN 1", {}) == before
    return True


@pytest.mark.parametrize("case", MISREAD + ESCAPES + EVERYDAY, ids=case_id)
def test_a_case_gives_the_standard_answer(host, case):
    set_up(host, case)
    if case.get("cypher_refuses"):
        with pytest.raises(StatementError) as raised:
            rows(host.exact, case["statement"], case.get("params"))
        assert not isinstance(raised.value, Unsupported)
    elif not refuses_for_the_data_model(host.exact, case):
        answer = rows(host.exact, case["statement"], case.get("params"))
        assert_outcome(host.exact, case, answer, case.get("cypher_gives", case.get("gives")))


@pytest.mark.parametrize("case", REFUSED, ids=case_id)
def test_what_the_extension_refuses_runs_as_on_the_built_in_engine(host, standard, case):
    set_up(host, case)
    if not refuses_for_the_data_model(host.exact, case):
        with standard.connection.transaction(force_rollback=True):
            set_up(standard, case)
            assert outcome(host.exact, case["statement"], {}) == outcome(standard, case["statement"], {})
