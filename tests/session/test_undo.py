"""`:preview`, `:changes` and `:undo`, as a front end meets them."""

import pytest

from ontoshell.model.errors import StatementError
from ontoshell.output.changes import change_rows
from ontoshell.output.replies import done_text, reply_text
from ontoshell.postgres.connecting import connect
from ontoshell.session import transactions, write_log
from ontoshell.session.commands import run_command
from ontoshell.session.replies import ConfirmationNeeded
from tests.support.sessions import open_session, rows

PEOPLE = "MATCH (p:P) RETURN p.name, p.age ORDER BY p.name"
LINKS = "MATCH (a:P)-[r:K]->(b:P) RETURN a.name, r.since, b.name"
AT_FIRST = [("Ann", 30), ("Bob", 9)]


def fill(session):
    rows(session, "CREATE (:P {name: 'Ann', age: 30})-[:K {since: 2001}]->(:P {name: 'Bob', age: 9})")
    rows(session, PEOPLE)
    return session


@pytest.fixture
def people(session):
    return fill(session)


@pytest.fixture
def builtin_people(builtin_database):
    with open_session(builtin_database, interactive=True, concurrent=True) as session:
        yield fill(session)


def grid(reply):
    return [(*row.cells[:4], *row.cells[-2:]) for row in change_rows(reply.changes, reply.ends)]


def test_a_preview_shows_the_elements_and_changes_nothing(people):
    assert grid(run_command(people, ":preview MATCH (p:P {name: 'Ann'}) DETACH DELETE p")) == [
        ("deleted", ":P", "(all)", "Ann", {"name": "Ann", "age": 30}, None),
        ("deleted", ":K", "(all)", "Ann → Bob", {"since": 2001}, None),
    ]
    assert reply_text(run_command(people, ":preview MATCH (p:P) SET p.age = 9")).split("\n")[1:] == [
        "Changed age on 1 :P node",
        "  Ann  30 → 9",
    ]
    assert rows(people, PEOPLE) == AT_FIRST


def test_a_preview_of_a_misread_write_has_the_finding(ontological_database):
    with open_session(ontological_database, interactive=True) as session:
        text = reply_text(run_command(fill(session), ":preview MATCH (p:P) WITH p LIMIT 1 DETACH DELETE p"))
    assert "[misread-skipped-clause]" in text
    assert "Deleted 2 :P nodes" in text


def test_a_transaction_shows_its_net_changes_and_undoes_them_one_by_one(people):
    people.begin()
    for age in (31, 32):
        rows(people, f"MATCH (p:P {{name: 'Ann'}}) SET p.age = {age}")
    rows(people, "CREATE (:P {name: 'Cy'})")
    with pytest.raises(StatementError):
        rows(people, "MATCH (p:P) DELETE p", anyway=True)
    assert grid(run_command(people, ":changes")) == [
        ("changed", ":P", "age", "Ann", 30, 32),
        ("created", ":P", "(all)", "Cy", None, {"name": "Cy"}),
    ]
    assert "1 node created" in done_text(run_command(people, ":undo"))
    run_command(people, ":undo")
    assert grid(run_command(people, ":changes")) == [("changed", ":P", "age", "Ann", 30, 31)]
    assert done_text(run_command(people, ":commit")) == "Committed. 1 property set."
    assert rows(people, PEOPLE) == [("Ann", 31), ("Bob", 9)]


def test_an_undo_in_a_transaction_stops_at_its_start_and_keeps_settings(builtin_people):
    session = builtin_people
    session.begin()
    rows(session, "CREATE (:P)")
    run_command(session, ":set work_mem 7MB")
    run_command(session, ":undo")
    with pytest.raises(StatementError, match="no write to undo"):
        run_command(session, ":undo")
    with session.working() as engine:
        assert engine.connection.execute("SHOW work_mem").fetchall() == [("7MB",)]
    assert rows(session, PEOPLE) == AT_FIRST


def test_a_committed_transaction_is_undone_whole_and_once(people):
    people.begin()
    rows(people, "MATCH (p:P {name: 'Bob'}) SET p.age = 10")
    rows(people, "MATCH (p:P {name: 'Ann'}) DETACH DELETE p")
    rows(people, "CREATE (:P {name: 'Cy'})")
    people.commit()
    people.begin()
    rows(people, "CREATE (:P {name: 'never'})")
    people.rollback()
    run_command(people, ":undo")
    assert (rows(people, PEOPLE), rows(people, LINKS)) == (AT_FIRST, [("Ann", 2001, "Bob")])
    with pytest.raises(StatementError, match="nothing to undo"):
        run_command(people, ":undo")


@pytest.mark.parametrize(
    ("write", "since", "refusal"),
    [
        ("MATCH (p:P) SET p.age = 1", "MATCH (p:P {name: 'Bob'}) SET p.age = 2", "'Bob'. has been changed"),
        ("MATCH (p:P) SET p.age = 1", "MATCH (p:P {name: 'Bob'}) DETACH DELETE p", "'Bob'. has been deleted"),
        (
            "CREATE (:P {name: 'Cy'})",
            "MATCH (c:P {name: 'Cy'}) CREATE (c)-[:K]->(c)",
            "'Cy'. has been given a :K",
        ),
        ("MATCH (:P)-[r:K]->(:P) DELETE r", "MATCH (p:P {name: 'Bob'}) DELETE p", ":K relationship .* end"),
    ],
)
def test_an_undo_refuses_what_another_has_touched_since(people, write, since, refusal):
    rows(people, write)
    rows(people.open_sibling(), since)
    before = rows(people, PEOPLE), rows(people, LINKS)
    with pytest.raises(StatementError, match=refusal):
        run_command(people, ":undo")
    assert (rows(people, PEOPLE), rows(people, LINKS)) == before


def test_unique_values_can_move_back_between_elements(builtin_people):
    session = builtin_people
    rows(session, "CREATE CONSTRAINT FOR (p:P) REQUIRE p.age IS NODE KEY")
    session.begin()
    for name, age in (("Ann", 0), ("Bob", 30), ("Ann", 9)):
        rows(session, f"MATCH (p:P {{name: '{name}'}}) SET p.age = {age}")
    session.commit()
    run_command(session, ":undo")
    assert rows(session, PEOPLE) == AT_FIRST


def test_on_age_a_numeric_is_never_undone_into_a_float(age_database):
    with open_session(age_database, interactive=True) as session, connect(age_database) as sql:
        rows(session, "CREATE (:P {name: 'Ann'})")
        stored = '{"n": 1, "note": "1::numeric", "price": [1.10::numeric]}'
        sql.execute(f"""UPDATE "default"."P" SET properties = '{stored}'""")
        rows(session, "MATCH (p:P) SET p.n = 2, p.note = ''")
        run_command(session, ":undo")
        assert sql.execute('SELECT properties FROM "default"."P"').fetchall() == [(stored,)]
        rows(session, "MATCH (p:P) DELETE p")
        with pytest.raises(StatementError, match="old value of price has a type"):
            run_command(session, ":undo")


def test_an_engine_that_gives_new_ids_says_so(builtin_people, monkeypatch):
    monkeypatch.setattr("ontoshell.engines.builtin.storage.write_store.BuiltinWriteStore.keeps_ids", False)
    rows(builtin_people, "MATCH (p:P {name: 'Ann'}) DETACH DELETE p")
    assert "2 elements came back under a new" in done_text(run_command(builtin_people, ":undo"))
    assert rows(builtin_people, LINKS) == [("Ann", 2001, "Bob")]


def test_only_a_protected_connection_asks(builtin_people):
    builtin_people.guard.protects = True
    with pytest.raises(ConfirmationNeeded, match="3 elements"):
        run_command(builtin_people, ":undo")
    run_command(builtin_people, ":undo", anyway=True)
    assert rows(builtin_people, PEOPLE) == []


@pytest.mark.parametrize(
    ("write", "reason"),
    [
        ("CREATE INDEX FOR (p:P) ON (p.name)", "an index"),
        ("UNWIND range(1, 60000) AS i CREATE ()", "over 50,000"),
    ],
)
def test_what_cannot_be_undone_says_so_before_and_after(builtin_people, write, reason):
    (hint,) = builtin_people.assess(write).hints
    assert (hint.code, reason in hint.message) == ("no-undo", True)
    assert builtin_people.assess("CREATE (:P)").hints == ()
    rows(builtin_people, write)
    with pytest.raises(StatementError, match=reason):
        run_command(builtin_people, ":undo")


def test_a_transaction_past_the_cap_shows_a_sample(builtin_people, monkeypatch):
    monkeypatch.setattr(write_log, "MOST_RECORDED", 2)
    builtin_people.begin()
    for _ in range(3):
        rows(builtin_people, "CREATE (:P)")
    text = reply_text(run_command(builtin_people, ":changes"))
    assert "3 nodes created" in text
    assert "a sample of 2 elements" in text
    run_command(builtin_people, ":undo")
    assert "sample" not in reply_text(run_command(builtin_people, ":changes"))


def test_a_script_keeps_counters_and_a_bounded_number_of_savepoints(dsn, monkeypatch):
    monkeypatch.setattr(transactions, "_MOST_SAVEPOINTS_IN_A_SCRIPT", 3)
    with open_session(dsn, interactive=False) as session:
        session.begin()
        for age in range(5):
            rows(session, f"CREATE (:P {{name: 'n{age}', age: {age}}})")
        for _ in range(2):
            run_command(session, ":undo")
        with pytest.raises(StatementError, match="after every 3"):
            run_command(session, ":undo")
        shown = run_command(session, ":changes")
        assert (shown.counters["nodes-created"], shown.changes.changes) == (3, ())
        session.commit()
        with pytest.raises(StatementError, match="keeps no old values"):
            run_command(session, ":undo")
        assert [age for _, age in rows(session, PEOPLE)] == [0, 1, 2]
