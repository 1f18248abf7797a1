"""The limits hold for what a write really does, whatever its estimate said."""

from dataclasses import replace

import pytest

from ontoshell.config.settings import ConnectionSettings, Settings
from ontoshell.model.assessment import Thresholds
from ontoshell.model.findings import Finding, Severity
from ontoshell.model.write_limits import OverLimit
from ontoshell.session import counting, tuning_loop
from ontoshell.session.guard import Held
from tests.support.sessions import open_session, rows

LIMITS = Settings(thresholds=Thresholds(changed=30, created=300))


def fill(session, count, label="P"):
    session.parameters["rows"] = [{"n": n} for n in range(count)]
    rows(session, f"UNWIND $rows AS r CREATE (:{label} {{n: r.n, a: 0, b: 0}})-[:K]->(:Q {{n: r.n}})")


def count(session, pattern):
    return rows(session, f"MATCH {pattern} RETURN count(*) AS c")[0][0]


def underestimated(session, text):
    return replace(session.judge(text), holding=())


def hold_of(session, verdict, **how):
    with pytest.raises(Held) as held:
        session.run(verdict, **how)
    return held.value.verdict


def figures(verdict):
    return [(finding.code, finding.figure) for finding in verdict.holding]


@pytest.mark.parametrize("interactive", [False, True])
@pytest.mark.parametrize("in_transaction", [False, True])
def test_a_write_over_the_limit_is_undone_alone(dsn, interactive, in_transaction):
    with open_session(dsn, LIMITS, interactive=interactive) as session:
        if in_transaction:
            session.begin()
        fill(session, 50)
        held = hold_of(session, underestimated(session, "MATCH (:P)-[r:K]->() DELETE r"))
        assert (figures(held), held.undone) == ([("large-change", 50)], True)
        if in_transaction:
            session.commit()
        assert count(session, "(:P)-[:K]->()") == 50
        assert session.run(held, anyway=True).counters == {"relationships-deleted": 50}


@pytest.mark.parametrize("in_transaction", [False, True])
def test_elements_count_and_not_their_properties(dsn, in_transaction):
    with open_session(dsn, LIMITS) as session:
        if in_transaction:
            session.begin()
        fill(session, 50)
        within = underestimated(session, "MATCH (p:P) WHERE p.n < 30 SET p.a = 1, p.b = 2")
        assert session.run(within).counters == {"properties-set": 60}
        new = underestimated(session, "UNWIND $rows AS r CREATE (p:New {n: r.n}) SET p.a = 1")
        assert session.run(new).counters["nodes-created"] == 50
        over = underestimated(session, "MATCH (p:P) WHERE p.n < 31 SET p.a = 3, p.b = 4")
        assert figures(hold_of(session, over)) == [("large-change", 31)]
        assert count(session, "(:P {a: 3})") == 0


def test_too_many_new_elements_are_undone(dsn):
    with open_session(dsn, LIMITS) as session:
        session.parameters["rows"] = [{"n": n} for n in range(301)]
        verdict = underestimated(session, "UNWIND $rows AS r CREATE (:P {n: r.n})")
        assert figures(hold_of(session, verdict)) == [("large-create", 301)]
        assert count(session, "(n)") == 0


def test_an_agreement_covers_its_figure_and_a_waiver_any(dsn):
    text = "MATCH (p:P) SET p.a = 1"
    with open_session(dsn, LIMITS) as session:
        fill(session, 100)
        shown = Finding("large-change", Severity.WARNING, "about 40", figure=40)
        held = hold_of(session, replace(session.judge(text), holding=(shown,)), anyway=True)
        assert figures(held) == [("large-change", 100)]
        assert rows(session, f"// ontoshell: allow large-change\n{text}") == []
        assert count(session, "(:P {a: 1})") == 100
    for value, options in enumerate([{"force": True}, {"allow": ("large-change",)}], 2):
        with open_session(dsn, LIMITS, **options) as session:
            rows(session, f"MATCH (p:P) SET p.a = {value}")
            assert count(session, f"(:P {{a: {value}}})") == 100


def test_a_profile_is_held_by_the_true_figure(dsn):
    with open_session(dsn, LIMITS) as session:
        fill(session, 50)
        with pytest.raises(Held) as held:
            tuning_loop.profile(session, underestimated(session, "MATCH (p:P) SET p.a = 1"))
        assert tuning_loop.profile(session, held.value.verdict, anyway=True).counters == {
            "properties-set": 50
        }
        assert count(session, "(:P {a: 1})") == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("MATCH (p:P) WHERE p.n < 5 SET p.a = 1", []),
        ("MATCH (p:P) SET p.a = 1, p.b = 1", [("large-change", 50)]),
        ("MATCH (p:P) WHERE p.n < 20 DETACH DELETE p", [("large-change", 40)]),
    ],
)
def test_an_estimate_over_the_limit_is_counted(dsn, text, expected):
    with open_session(dsn, LIMITS) as session:
        fill(session, 50)
        guess = Finding("large-change", Severity.WARNING, "about 900", figure=900)
        verdict = replace(session.judge(text), holding=(guess,))
        verdict = session.look(
            lambda engine, _: counting.counted(engine, session.guard, verdict, will_run=False)
        )
        assert figures(verdict) == expected


def test_deleting_half_asks_a_person_only(dsn):
    with open_session(dsn, interactive=True) as session:
        fill(session, 60)
        fill(session, 100, "Other")
        rows(session, "MATCH (p:P) WHERE p.n < 20 DETACH DELETE p")
        held = hold_of(session, session.judge("MATCH (p:P) WHERE p.n < 40 DETACH DELETE p"))
        assert [finding.message for finding in held.holding] == ["This deletes 20 of the 40 P nodes."]
        assert count(session, "(:P)") == 40
        session.run(held, anyway=True)
        assert count(session, "(:P)") == 20
    with open_session(dsn) as script:
        rows(script, "MATCH (n) DETACH DELETE n")
        assert count(script, "(n)") == 0


def test_the_live_estimate_warns_of_a_mass_delete_and_of_protection(dsn):
    def warnings(session, text):
        return [finding.message for finding in session.assess(text).warnings]

    with open_session(dsn, interactive=True) as session:
        fill(session, 40)
        fill(session, 100, "Other")
        for text, loss in {
            "MATCH (n) DETACH DELETE n": "all nodes of the graph (about 280)",
            "MATCH (p:P) WHERE p.n >= 10 DETACH DELETE p": "about 75% of the P nodes (about 30)",
            "MATCH (n) WHERE n.n < 30 AND n.a = 0 DETACH DELETE n": "about 75% of the P nodes (about 30)",
            "MATCH ()-[r:K]->() DELETE r": "all relationships of the graph (about 140)",
        }.items():
            assert warnings(session, text) == [f"This would delete {loss}."]
        assert warnings(session, "MATCH (o:Other) WHERE o.n < 30 DETACH DELETE o") == []
        assert warnings(session, "// ontoshell: allow mass-delete\nMATCH (n) DETACH DELETE n") == []
    with open_session(dsn) as script:
        assert warnings(script, "MATCH (n) DETACH DELETE n") == []
    settings = Settings(connections={"live": ConnectionSettings(dsn, protected=True)})
    with open_session("@live", settings, interactive=True) as live:
        assert warnings(live, "CREATE (:P)") == ["This connection is protected, so each write needs a yes."]
        assert warnings(live, "MATCH (p:P) RETURN p") == []


def test_a_protected_connection_commits_only_the_counters_that_were_shown(dsn):
    settings = Settings(connections={"live": ConnectionSettings(dsn, protected=True)})
    with open_session("@live", settings, force=True) as forced, open_session("@live", settings) as session:
        fill(forced, 2)
        held = hold_of(session, session.judge("// ontoshell: allow protected\nMATCH (p:P) SET p.a = 1"))
        assert (held.counters, count(session, "(:P {a: 1})")) == ({"properties-set": 2}, 0)
        fill(forced, 1)
        held = hold_of(session, held, anyway=True)
        assert held.counters == {"properties-set": 3}
        session.run(held, anyway=True)
        assert count(session, "(:P {a: 1})") == 3


def test_a_verdict_keeps_the_scripts_folder(builtin_database, tmp_path):
    (tmp_path / "a.csv").write_text("x\ny\n")
    with open_session(builtin_database) as session:
        verdict = session.judge("LOAD CSV FROM 'a.csv' AS row CREATE (:P {v: row[0]})", folder=tmp_path)
        assert session.run(verdict).counters["nodes-created"] == 2


@pytest.mark.parametrize("interactive", [False, True])
def test_batches_that_commit_are_counted_together(builtin_database, interactive):
    text = "UNWIND range(1, $n) AS i CALL (i) {{ CREATE (:B) }} IN TRANSACTIONS OF {} ROWS ON ERROR CONTINUE"
    with open_session(builtin_database, LIMITS, interactive=interactive) as session:
        session.parameters["n"] = 500
        assert figures(hold_of(session, underestimated(session, text.format(400)))) == [("large-create", 400)]
        assert count(session, "(:B)") == 0
        with pytest.raises(OverLimit, match="2 of its batches stay committed"):
            session.run(underestimated(session, text.format(120)))
        assert count(session, "(:B)") == 240
        session.run(session.judge(text.format(120)), anyway=True)
        assert count(session, "(:B)") == 740
