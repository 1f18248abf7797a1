from concurrent.futures import ThreadPoolExecutor

import pytest

from ontoshell.model.errors import Blocked, Cancelled, StatementError
from ontoshell.session.commands import run_command
from ontoshell.session.locks import lock_holders
from ontoshell.session.session import State
from tests.support.servers import wait_until
from tests.support.sessions import open_session, rows

NAMES = "MATCH (p:P) RETURN p.name AS name ORDER BY name"
FAILS_WHILE_RUNNING = "MATCH (p:P) WHERE 'a' =~ p.pattern RETURN p"


@pytest.fixture
def two(session):
    """Two sessions on a graph that already has the label and its properties."""
    rows(session, "CREATE (:P {name: 'a', n: 1}), (:P {name: 'b', n: 1})")
    rows(session, NAMES)
    return session, session.open_sibling()


def set_n(name, value):
    return f"MATCH (p:P {{name: '{name}'}}) SET p.n = {value}"


def test_a_transaction_is_unseen_until_it_commits(two):
    first, second = two
    first.begin()
    rows(first, "CREATE (:P {name: 'c'})")
    assert (first.state, second.state) == (State.IN_TRANSACTION, State.IDLE)
    assert rows(first, NAMES) == [("a",), ("b",), ("c",)]
    assert rows(second, NAMES) == [("a",), ("b",)]
    first.commit()
    assert rows(second, NAMES) == [("a",), ("b",), ("c",)]


def test_a_rollback_forgets_a_new_label(session):
    session.begin()
    rows(session, "CREATE (:P {name: 'a'})")
    assert rows(session, NAMES) == [("a",)]
    session.rollback()
    assert rows(session, NAMES) == []


@pytest.mark.parametrize("bad", ["MATCH (p:P RETURN p", FAILS_WHILE_RUNNING, "RETURN 'a' =~ '(' AS x"])
def test_an_interactive_failure_or_failing_estimate_costs_one_statement(session, bad):
    session.begin()
    rows(session, "CREATE (:P {name: 'a', pattern: '('})")
    session.assess(bad)
    with pytest.raises(StatementError):
        rows(session, bad)
    session.commit()
    assert rows(session, NAMES) == [("a",)]


def test_a_scripts_failure_ends_the_transaction_but_never_in_autocommit(dsn):
    with open_session(dsn) as session:
        session.begin()
        rows(session, "CREATE (:P {name: 'a', pattern: '('})")
        with pytest.raises(StatementError):
            rows(session, FAILS_WHILE_RUNNING)
        with pytest.raises(StatementError, match="rolled back"):
            rows(session, "CREATE (:P {name: 'b'})")
        session.rollback()
        assert rows(session, NAMES) == []


def test_a_result_closed_early_leaves_the_transaction_whole(builtin_database):
    with open_session(builtin_database, interactive=True, force=True) as session:
        session.begin()
        rows(session, "CREATE (:P {name: 'a'})")
        with session.run(
            session.judge("UNWIND range(1, 3000) AS a UNWIND range(1, 3000) AS b RETURN a, b")
        ) as result:
            assert session.state is State.RUNNING
            assert len(next(iter(result))) == 2
        session.commit()
        assert rows(session, NAMES) == [("a",)]


def test_a_wait_names_the_holder_keeps_the_check_working_and_can_be_cancelled(two):
    first, second = two
    first.begin()
    rows(first, set_n("a", 2))
    second.begin()
    rows(second, set_n("b", 3))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(rows, second, set_n("a", 3))
        assert [holder.session for holder in wait_until(lambda: lock_holders(second))] == [first]
        assert second.check("MATCH (p:P) RETURN p").ok
        assert second.assess(NAMES).estimated_cost > 0
        second.cancel()
        with pytest.raises(Cancelled):
            waiting.result()
    first.commit()
    second.commit()
    assert rows(first, "MATCH (p:P) RETURN p.name AS name, p.n AS n ORDER BY name") == [("a", 2), ("b", 3)]


def test_a_deadlock_is_explained(two):
    def cross(session, name):
        try:
            rows(session, set_n(name, 9))
        except Blocked as error:
            session.rollback()
            return error.message
        session.commit()
        return "committed"

    for session, name in zip(two, "ab", strict=True):
        session.begin()
        rows(session, set_n(name, 5))
    with ThreadPoolExecutor() as pool:
        outcomes = sorted(pool.map(cross, two, "ba"))
    assert outcomes[0].startswith("Deadlock: this transaction and another")
    assert outcomes[1] == "committed"


def test_sessions_that_take_turns_never_wait_for_each_other(dsn):
    with open_session(dsn) as first:
        rows(first, "CREATE (:P {name: 'a', n: 1})")
        rows(first, NAMES)
        first.begin()
        rows(first, set_n("a", 2))
        second = run_command(first, ":sessions other").session
        with pytest.raises(Blocked, match="lock that session 1 holds"):
            rows(second, set_n("a", 3))


def test_transaction_commands_out_of_place_are_refused(session):
    for command in (":commit", ":rollback"):
        with pytest.raises(StatementError, match="No transaction is open"):
            run_command(session, command)
    run_command(session, ":BEGIN;")
    with pytest.raises(StatementError, match="already open"):
        run_command(session, ":begin")
    assert session.state is State.IN_TRANSACTION
