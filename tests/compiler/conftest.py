import pytest

from tests.support.servers import new_database, open_engine

# Ann, Bob and Cy know each other in a ring, Bob and Cy also know Di, and nobody knows Ed.
FRIENDS = """
CREATE (ann:Person:Admin {name: 'Ann', age: 40, tags: ['b', 'a']}),
       (bob:Person {name: 'Bob', age: 30, tags: ['d', 'c']}),
       (cy:Person {name: 'Cy', age: 30}), (di:Person {name: 'Di'}), (:Person {name: 'Ed', age: 20}),
       (oslo:City {name: 'Oslo'}),
       (ann)-[:KNOWS {since: 1}]->(bob), (bob)-[:KNOWS {since: 2}]->(cy), (cy)-[:KNOWS {since: 3}]->(ann),
       (bob)-[:KNOWS {since: 9}]->(di), (cy)-[:KNOWS {since: 4}]->(di), (ann)-[:LIVES_IN]->(oslo)
"""


@pytest.fixture(scope="module")
def friends(server, builtin_template):
    """An engine on a small graph that tests only read."""
    with new_database(server, builtin_template) as conninfo, open_engine(conninfo) as engine:
        engine.run("default", FRIENDS, {})
        yield engine


@pytest.fixture
def ask(friends):
    return lambda query, **parameters: [tuple(row) for row in friends.run("default", query, parameters)]
