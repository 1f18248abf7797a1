"""What :why says of the step that emptied a result."""

import pytest

from ontoshell.tuning.tools.why_empty import why_empty


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (
            "MATCH (a:Person {city: 'oslo'}) RETURN a",
            "Person.city has that value in another letter case: 'Oslo'.",
        ),
        (
            "MATCH (a:Person) WHERE a.city = $city RETURN a",
            "Person.city has that value with other spaces: 'Rome'.",
        ),
        (
            "MATCH (a:Person) WHERE a.city IN ['Olso'] RETURN a",
            "The nearest to 'Olso' in Person.city: 'Oslo'.",
        ),
        ("MATCH (a:Person {age: 68}) RETURN a", "The nearest to 68 in Person.age: 64, 65 and 66."),
        ("MATCH (a:Person) WHERE 99 < a.age RETURN a", "Person.age runs from 20 to 66."),
        (
            "MATCH (a:Person) WHERE a.city STARTS WITH 'os' RETURN a",
            "Person.city has it in another letter case: 'Oslo'.",
        ),
        (
            "MATCH (a:Person {name: 'p1', city: 'Oslo'}) RETURN a",
            "Person.city has the value 'Oslo', but not in any row that gets this far.",
        ),
        (
            "MATCH (t:Team {name: 't1'})-[:MEMBER_OF]->(a:Person) RETURN a",
            "The arrow points the other way: <-[:MEMBER_OF]- gives 150 rows.",
        ),
        ("MATCH (a:Persn) RETURN a", "No node has the label Persn. Did you mean Person?"),
    ],
)
def test_reasons(net, text, reason):
    diagnosis = why_empty(net, "default", text, {"city": "Rome "})
    assert diagnosis.reasons == (reason,)
    assert diagnosis.summary.endswith(reason)


def test_a_value_of_another_type(net):
    if not net.capabilities.exact_expressions:
        pytest.skip("the extension casts the value")
    diagnosis = why_empty(net, "default", "MATCH (a:Person {age: '30'}) RETURN a", {})
    assert diagnosis.reasons == ("Person.age has that value as a number, not as a string: 30.",)
