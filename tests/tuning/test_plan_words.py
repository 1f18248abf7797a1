"""A plan in the query's own words, on each engine."""

import pytest

from ontoshell.output.plans import plan_text
from ontoshell.tuning.tools.profiling import profile
from tests.support.servers import skip_if_an_extension_refuses

TEXT = (
    "MATCH (a:Person {name: 'p1'})-[k:KNOWS]->(b:Person)-[:MEMBER_OF]->(:Team) "
    "WHERE k.since > 2001 AND b.age < a.age RETURN b.city, count(*) AS n ORDER BY n LIMIT 2"
)


def marked(plan, node):
    return [plan.statement[span.start : span.end] for span in node.spans]


def test_hops_name_their_ends_and_mark_their_text(assess):
    plan = assess(TEXT).plan
    hops = {node.title.split()[-1]: marked(plan, node)[0] for node in plan.walk() if "]-" in node.title}
    assert hops == {"(a)-[k:KNOWS]->(b)": "-[k:KNOWS]->", "(b)-[:MEMBER_OF]->(:Team)": "-[:MEMBER_OF]->"}
    assert (plan.title, marked(plan, plan)) == ("limit", ["2"])


def test_each_filter_is_shown_once_where_it_is_tested(assess):
    plan = assess(TEXT).plan
    shown = [(text, node) for node in plan.walk() for text in node.filters]
    assert sorted(text for text, _ in shown) == ["b.age < a.age", "k.since > 2001", "{name: 'p1'}"]
    places = dict(shown)
    assert places["{name: 'p1'}"].title == "index on Person.name (a)"
    assert places["k.since > 2001"].step.types == ("KNOWS",)
    assert "b" in {
        name for node in places["b.age < a.age"].walk() if node.step for name in node.step.variables
    }
    assert "where k.since > 2001\n" in plan_text(plan) + "\n"


def test_an_anti_join_is_called_one(net, assess):
    text = "MATCH (a:Person) WHERE NOT (a)<-[:REPORTS_TO]-() RETURN count(a)"
    skip_if_an_extension_refuses(net, text)
    (join,) = [node for node in assess(text).plan.walk() if node.filters]
    assert (join.title.split()[-1], join.filters) == ("anti-join", ("NOT (a)<-[:REPORTS_TO]-()",))


def test_a_profile_of_a_write_marks_its_reading_part(net):
    plan = profile(net, "default", "MATCH (t:Team) WHERE t.name = 't1' SET t.name = 'x'", {}).plan
    assert marked(plan, plan) == ["(t:Team)", "t.name = 't1'"]


def test_a_misjudged_step_shows_the_sampled_rows(assess, count):
    match = "MATCH (a:Person) WHERE a.code % 5 = 0 AND a.code % 10 < 10 AND a.code * 2 >= 0 "
    plan = assess(match + "RETURN count(a)").plan
    (scan,) = [node for node in plan.walk() if node.sampled_rows is not None]
    assert scan.sampled_rows == pytest.approx(count(match + "RETURN a"), rel=0.2)
    assert (scan.title, "the sample shows" in plan_text(plan)) == ("scan :Person (a)", True)
    assert {node.sampled_rows for node in assess("MATCH (a:Person) RETURN a.name").plan.walk()} == {None}
