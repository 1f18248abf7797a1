"""What Ontological misreads or refuses gives the standard answer in exact mode."""

import json

import pytest

from ontoshell.model.errors import StatementError, Unsupported
from tests.engines.exact.hosts import on_ontological
from tests.engines.ontological.test_cases import assert_outcome, rows, set_up
from tests.support.comparing import outcome
from tests.support.misreadings import EVERYDAY, FOLDER, MISREAD, REFUSED, case_id

pytestmark = on_ontological

ESCAPES = json.loads((FOLDER / "escapes.json").read_text("utf-8"))

# The kinds of case that the data model rules out, with the words that name the cause.
BEYOND_THE_DATA_MODEL = {
    "property-names-share-a-column": "ignores case and punctuation",
    "long-property-name-is-cut": "can't add Survey.how_satisfied",
    "label-swap-renames-type": "can't change a node's labels",
    "remove-label-does-nothing": "can't change a node's labels",
    "second-label-becomes-subtype": "gives a node one label",
    "schema-before-data-makes-text": "holds no scalar value",
    "vector-index-retypes-list": "VECTOR indexes|holds no scalar value",
    "other-type-retypes-property": "can't hold|one type in a property|values of another type",
    "value-stored-as-text": "as text, which can't hold",
    "MATCH (n:Person {name: 'Ann'}) SET n.age = 2.5": "as int8, which can't hold FLOAT",
    "MATCH (n:Person {name: 'Ann'}) SET n:Admin": "can't change a node's labels",
    "CREATE (n {name: 'Di'})": "gives every node a label",
    "CREATE INDEX FOR (n:Person) ON (n.email)": "holds no scalar value",
}
# The extension's misreading is in the set-up, so exact mode runs that too.
SET_UP_EXACTLY = ("constraint-names-collide", "second-label-becomes-subtype")


def refuses_for_the_data_model(exact, case, texts):
    if (words := BEYOND_THE_DATA_MODEL.get(case.get("kind", case["statement"]))) is None:
        return False
    with pytest.raises(Unsupported, match=words):
        for text in texts:
            before = outcome(exact, "RETURN 1", {})
            rows(exact, text, case.get("params"))
    assert outcome(exact, "RETURN 1", {}) == before
    return True


@pytest.mark.parametrize("case", MISREAD + ESCAPES + EVERYDAY, ids=case_id)
def test_a_case_gives_the_standard_answer(host, case):
    exact, kind, texts = host.exact, case.get("kind"), [case["statement"]]
    if kind in SET_UP_EXACTLY:
        texts = [*case["setup"], *texts]
    else:
        set_up(host, case)
    if refuses_for_the_data_model(exact, case, texts):
        return
    for text in texts[:-1]:
        rows(exact, text)
    answer = None
    if case.get("cypher_refuses"):
        with pytest.raises(StatementError) as raised, exact.connection.transaction():
            rows(exact, case["statement"], case.get("params"))
        assert not isinstance(raised.value, Unsupported)
    else:
        answer = rows(exact, case["statement"], case.get("params"))
    if kind == "existence-constraint-not-enforced":
        with pytest.raises(StatementError, match=r"requires Person\.name"):
            rows(exact, *case["then"])
        case = {**case, "then": ()}
    if answer is not None or "check" in case:
        assert_outcome(exact, case, answer, case.get("cypher_gives", case.get("gives")))


@pytest.mark.parametrize("case", REFUSED, ids=case_id)
def test_what_the_extension_refuses_runs_as_on_the_built_in_engine(host, standard, case):
    set_up(host, case)
    if not refuses_for_the_data_model(host.exact, case, [case["statement"]]):
        with standard.connection.transaction(force_rollback=True):
            set_up(standard, case)
            assert outcome(host.exact, case["statement"], {}) == outcome(standard, case["statement"], {})
