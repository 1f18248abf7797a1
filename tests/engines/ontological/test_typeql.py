"""TypeQL on the extension: its answers, its estimates, and the limits on its writes."""

from contextlib import contextmanager

import pytest

from ontoshell.config.settings import ConnectionSettings, Settings
from ontoshell.engines.ontological.typeql.misreadings import misreadings
from ontoshell.model.assessment import Certainty, Thresholds
from ontoshell.model.errors import StatementError
from ontoshell.model.languages import Language
from ontoshell.session.commands import run_command
from ontoshell.session.guard import Held
from tests.cli.command import ontoshell, script
from tests.support.sessions import open_session, rows

SCHEMA = """define
attribute name, value string; attribute age, value integer;
relation friendship, relates friend @card(0..2);
end;
define entity person, owns name, owns age, plays friendship:friend;
"""
DATA = """insert $a isa person, has name "Ann", has age 30; $b isa person, has name "Bo", has age 9;
  $c isa person, has name "Cy"; (friend: $a, friend: $b) isa friendship;
"""
PEOPLE = "match $p isa person; reduce $n = count;"


@pytest.fixture
def friends(ontological_database):
    assert script(ontological_database, f":language typeql\n{SCHEMA}end;\n{DATA}").code == 0
    return ontological_database


@contextmanager
def speaking(dsn, settings=None, **options):
    with open_session(dsn, settings, **options) as session:
        session.choose_language(Language.TYPEQL)
        yield session


def hold_of(session, text):
    with pytest.raises(Held) as held:
        rows(session, text)
    return held.value.verdict


def test_a_file_is_read_in_the_language_of_its_ending(ontological_database, tmp_path):
    (tmp_path / "load.TQL").write_bytes(f"\ufeff{SCHEMA}end;\n{DATA}".replace("\n", "\r\n").encode())
    (tmp_path / "count.cypher").write_text("MATCH (p:person) RETURN count(p) AS cypher")
    text = (
        f":source {tmp_path}/load.TQL\nRETURN 1 AS one;\n:language typeql\n:source {tmp_path}/count.cypher\n"
    )
    done = script(ontological_database, text + PEOPLE)
    assert (done.code, done.rows) == (0, [{"one": 1}, {"cypher": 3}, {"n": 3}])
    assert "9 nodes created, 7 relationships created" in done.err


def test_without_the_extension_it_is_refused_by_name(builtin_database, tmp_path):
    (file := tmp_path / "q.tql").write_text(PEOPLE)
    for words, message in [
        (("connect", builtin_database, "-c", ":language typeql"), "has no TypeQL"),
        (("connect", builtin_database, "-f", file), "has no TypeQL"),
        (("check", file), "Add --dsn"),
        (("fmt", file), "only Cypher can be formatted"),
    ]:
        done = ontoshell(*words)
        assert done.code and message in done.out + done.err


@pytest.mark.parametrize("read_only", [False, True])
def test_columns_are_in_the_order_of_the_text(friends, read_only):
    with speaking(friends, read_only=read_only) as session:
        for text, columns, expected in [
            (
                "match $p has name $name, has age $a; select $name, $a; sort $a;",
                "name a",
                [("Bo", 9), ("Ann", 30)],
            ),
            ('match $p has name "Cy"; fetch {"who": $p.name, "a": [$p.age]};', "who a", [("Cy", [])]),
            ('match $p has name "Di", has age $a;', "p a", []),
        ]:
            with session.run(session.judge(text)) as result:
                assert (result.columns, [tuple(row) for row in result]) == (tuple(columns.split()), expected)


def test_an_error_has_its_place(friends):
    with speaking(friends) as session:
        for text, place in [('# é\nmatch $p has name "é" ^;', "^"), ("match $p isa persn;", "persn")]:
            span = session.assess(text).check.error.span
            assert text[span.start : span.end] == place


def test_reads_are_counted_planned_and_held(friends):
    with speaking(friends, Settings(thresholds=Thresholds(rows=2))) as session:
        found = session.assess("match $p isa person, has age $a;")
        assert (found.estimated_rows, found.certainty, found.findings) == (2, Certainty.EXACT, ())
        assert any("person" in node.title for node in found.plan.walk())
        (finding,) = hold_of(session, text := "match $p isa person;").holding
        assert (finding.code, len(rows(session, finding.fix.apply(text)))) == ("too-many-rows", 2)
        product = "match $p isa person; $q isa person; reduce $n = count;"
        assert [each.code for each in hold_of(session, product).holding] == ["cartesian-product"]
        assert rows(session, f"# Ann's. ontoshell: allow cartesian-product\n{product}") == [(9,)]
        assert run_command(session, ":profile match $p isa person, has age $a;").profile.rows == 2


def test_a_write_is_undone_for_what_it_takes_with_it(friends):
    with speaking(friends, Settings(thresholds=Thresholds(changed=5, created=5))) as session:
        held = hold_of(session, 'match $p isa person, has name "Ann"; delete $p;')
        assert (held.undone, held.counters) == (True, {"nodes-deleted": 2, "relationships-deleted": 4})
        held = hold_of(session, "match $p isa person; insert (friend: $p) isa friendship;")
        assert [(each.code, each.figure) for each in held.holding] == [("large-create", 6)]
        assert rows(session, PEOPLE) == [(3,)]


def test_read_only_and_protected_hold(friends):
    with speaking(friends, read_only=True) as session:
        for text in ("insert $p isa person;", "define entity cat;"):
            with pytest.raises(StatementError, match="read-only"):
                rows(session, text)
    with speaking(
        "@live", Settings(connections={"live": ConnectionSettings(friends, protected=True)})
    ) as session:
        assert hold_of(session, "define entity cat;").counters == {"definitions-applied": 1}
        held = hold_of(session, "insert $p isa person;")
        assert (held.counters, rows(session, PEOPLE)) == ({"nodes-created": 1}, [(3,)])
        session.run(held, anyway=True)
        assert rows(session, PEOPLE) == [(4,)]


def test_undo_works_only_in_a_transaction(friends):
    delete = 'match $p isa person, has name "Ann"; delete $p;'
    with speaking(friends, interactive=True) as session:
        assert run_command(session, f":preview {delete}").counters["nodes-deleted"] == 2
        session.begin()
        rows(session, delete)
        run_command(session, ":undo")
        assert rows(session, PEOPLE) == [(3,)]
        rows(session, delete)
        session.commit()
        with pytest.raises(StatementError, match="role players"):
            run_command(session, ":undo")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("define entity a; define entity b;", "skipped-clause"),
        ('match $p isa a; fetch {"n": $p.n}; match $q isa b;', "invalid"),
        ('match $p isa a; limit 1; match $p has n "x";', "order"),
        ("insert $p isa a; match $q isa b; delete $q;", "write-order"),
        ("match $p isa a; match $p has n 1; put $q isa b; insert ($p, $q) isa c;", None),
        ("match $p has a $_, has b $_;", "id"),
        ('match $p has a contains "1%";', "wildcard"),
        (r'insert $p isa a, has n "\u00e9";', "escape"),
        ("redefine entity a @abstract;", "schema"),
        (r'insert $_ isa a, has n "\\u"; $_ isa b;', None),
        ('match $p isa a; fetch {"n": [match $p has n $n; fetch {"n": $n};]};', None),
    ],
)
def test_misreadings(text, code):
    assert [each.code for each in misreadings(text)] == ([f"misread-{code}"] if code else [])
