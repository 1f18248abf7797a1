from collections import Counter

from ontoshell.config.settings import Settings
from ontoshell.demo.company import generate
from ontoshell.demo.loading import GRAPH, ensure_demo, has_demo
from ontoshell.demo.starters import STARTER_PARAMETERS, STARTERS
from ontoshell.session.database import Database
from ontoshell.session.options import SessionOptions
from ontoshell.session.session import Session
from tests.support.sessions import rows


def test_the_company_is_repeatable_and_skewed():
    nodes, relationships = generate()
    assert (nodes, relationships) == generate()
    assert len(nodes) == 19_968
    meetings = sorted(Counter(start for start, kind, _, _ in relationships if kind == "ATTENDS").values())
    assert meetings[-1] > 20 * meetings[len(meetings) // 2]


def test_it_loads_once_and_only_the_careless_starters_earn_a_finding(dsn):
    with Database(dsn, Settings()) as database:
        assert not has_demo(database)
        ensure_demo(database)
        ensure_demo(database)
        session = Session(database, SessionOptions(GRAPH, interactive=True))
        session.parameters.update(STARTER_PARAMETERS)
        assert rows(session, "MATCH (e:Employee) RETURN count(e) AS n") == [(5000,)]
        ordinary = [starter.text for starter in STARTERS if starter.ordinary]
        assert {text: session.assess(text).findings for text in ordinary} == dict.fromkeys(ordinary, ())
        assert all(rows(session, text) for text in ordinary)
        product, unindexed = (session.assess(starter.text) for starter in STARTERS if not starter.ordinary)
        assert "cartesian-product" in {finding.code for finding in product.warnings}
        assert product.estimated_rows == 25_000_000
        assert [finding.code for finding in unindexed.findings] == ["no-index"]
