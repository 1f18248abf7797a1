"""One graph for all of these tests, on each engine. They leave it as they found it."""

import random

import pytest

from ontoshell.model.assessment import Thresholds
from ontoshell.tuning.estimator import Estimator
from tests.support.servers import ONTOLOGICAL_DSN, new_database, open_engine

PEOPLE, DEGREE, TEAMS = 3000, 12, 20
CITIES = ("Oslo", "Rome", "Riga", "Bern", "Graz")


def network():
    """Everyone knows 12 others, is in one of 20 teams, and has a boss in a tree of three branches."""
    chance = random.Random(4)
    nodes = [
        ("Person", {"name": f"p{i}", "code": i, "city": CITIES[i % 5], "age": 20 + i % 47})
        for i in range(PEOPLE)
    ]
    nodes += [("Team", {"name": f"t{i}"}) for i in range(TEAMS)] + [("Config", {"version": 1})]
    relationships = []
    for i in range(PEOPLE):
        others = [(i + step) % PEOPLE for step in chance.sample(range(1, PEOPLE), DEGREE)]
        relationships += [(i, "KNOWS", other, {"since": 2000 + other % 10}) for other in others]
        relationships.append((i, "MEMBER_OF", PEOPLE + i % TEAMS, {}))
        if i:
            relationships.append((i, "REPORTS_TO", (i - 1) // 3, {}))
    return nodes, relationships


@pytest.fixture(scope="session", params=["builtin", "ontological"])
def new_engine_database(request):
    """Gives a context manager for a new database with that engine."""
    template = request.getfixturevalue(f"{request.param}_template")
    server = ONTOLOGICAL_DSN if request.param == "ontological" else request.getfixturevalue("server")
    return lambda: new_database(server, template)


@pytest.fixture(scope="session")
def network_dsn(new_engine_database):
    with new_engine_database() as dsn:
        with open_engine(dsn) as engine:
            engine.load("default", *network(), lambda _: None)
            engine.run("default", engine.index_definition("default", "Person", "name").cypher, {}).close()
        yield dsn


@pytest.fixture
def net(network_dsn):
    with open_engine(network_dsn) as engine:
        yield engine


@pytest.fixture(scope="session")
def shared_estimator(network_dsn):
    return Estimator(Thresholds())


@pytest.fixture
def assess(net, shared_estimator):
    def assess(text, thresholds=None, engine_advice=False, **parameters):
        shared_estimator.thresholds = thresholds or Thresholds()
        assessment = shared_estimator.assess(net, "default", text, parameters, engine_advice=engine_advice)
        assert assessment.check.ok, assessment.check.error
        return assessment

    return assess


@pytest.fixture
def count(net):
    def count(text, **parameters):
        with net.run("default", text, parameters) as result:
            return sum(1 for _ in result)

    return count
