from typing import get_args

import pytest

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.parser import parse
from ontoshell.cypher.semantics import resolve


def resolved(text):
    return resolve(parse(text))


def last_use(found, name):
    return max(
        (each for each in s.walk(found.statement) if each == s.Variable(name)), key=lambda use: use.span
    )


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("MATCH (n:A) RETURN n.x AS c UNION ALL MATCH (n:B) RETURN n.x AS c", ("B",)),
        ("MATCH (n:A) MATCH (n:B) WHERE n:C RETURN n", ("A", "B", "C")),
        ("MATCH (n:A) OPTIONAL MATCH (n:B)-->() RETURN n", ("A",)),
        ("MATCH (n:A) WHERE NOT (n:B)-->() AND EXISTS { (n:C) } RETURN n", ("A",)),
        ("MATCH (m:A) WITH m AS n RETURN n", ("A",)),
        ("MATCH (n:A:B), (m) REMOVE m:A SET n:C RETURN n", ("B", "C")),
        ("MERGE (n:A) ON CREATE SET n:New RETURN n", ("A",)),
        ("CALL { MATCH (n:A:B) RETURN n UNION MATCH (n:B) RETURN n } RETURN n", ("B",)),
        ("MATCH ()-[n:R|S]->() RETURN n", ("R", "S")),
        ("MATCH (n:A) RETURN [n IN [1] | n]", ()),
        ("MATCH (n:A) RETURN n.x, count(*) ORDER BY n.x", ("A",)),
    ],
)
def test_labels_at_a_use(text, labels):
    found = resolved(text)
    assert found.errors == []
    assert found.labels_of(last_use(found, "n")) == labels


def test_uses_are_bound_to_their_declaration():
    text = "MATCH (a) WITH a, a AS b RETURN [a IN [a] | a] AS c, b"
    found = resolved(text)
    match, with_, _ = found.statement.parts[0].clauses
    a = found.scope_after(match)["a"]
    assert [use.span.start for use in found.mentions_of(a)] == [7, 15, 18, 39]
    assert found.scope_after(with_)["b"].origin is a
    assert (a.type, a.nullable, found.scope_before(match)) == (types.NODE, False, {})


def test_a_match_is_a_graph():
    found = resolved(
        "MATCH (a) MATCH p = (a)-[:T {w: 1}]->(b:B), (b)<-[r* {w: 2}]-({k: a.k}) WHERE b:C RETURN p"
    )
    graph = found.graph_of(found.statement.parts[0].clauses[1])
    nodes = [(node.binding.name, node.bound, node.labels) for node in graph.nodes.values()]
    assert nodes == [("a", True, ()), ("b", False, ("B", "C")), ("unnamed 2", False, ())]
    assert graph.edges[0].right is graph.edges[1].left
    needs = [sorted(binding.name for binding in condition.needs) for condition in graph.conditions]
    assert needs == [["unnamed 1"], ["a", "unnamed 2"], ["b"]]
    assert [condition.needs for condition in graph.edges[1].step_conditions] == [{graph.edges[1].each}]


def test_resolving_goes_on_after_a_fault():
    found = resolved("MATCH (a) WHERE b.x RETURN nope(a), head(), c")
    kinds = ["UndefinedVariable", "UnknownFunction", "InvalidNumberOfArguments", "UndefinedVariable"]
    assert [error.kind for error in found.errors] == kinds


@pytest.mark.parametrize(
    ("item", "kinds"),
    [
        ("[a IN collect(x) | a * 10]", []),
        ("reduce(a = a, x IN collect(x) | a + x)", []),
        ("any(a IN collect(x) WHERE a > 1)", []),
        ("[a IN collect(x) | a + x]", ["AmbiguousAggregationExpression"]),
    ],
)
def test_a_local_variable_may_hide_a_grouping_key(item, kinds):
    found = resolved(f"UNWIND [1, 2] AS x WITH 5 AS a, x RETURN a, {item}")
    assert [error.kind for error in found.errors] == kinds


def test_the_union_of_clauses_is_complete():
    kinds = {each for each in vars(s).values() if isinstance(each, type) and s.Clause in each.__bases__}
    assert set(get_args(s.AnyClause)) == kinds
