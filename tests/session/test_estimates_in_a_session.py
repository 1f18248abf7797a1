"""What a session adds to estimates: its settings, previews, and an engine's false alarms."""

from dataclasses import replace

import pytest

from ontoshell.config.false_alarms import dismiss
from ontoshell.config.settings import ConnectionSettings, Settings, load_settings
from ontoshell.model.assessment import Thresholds
from ontoshell.model.errors import UsageError
from ontoshell.session.change_commands import previewed
from ontoshell.session.guard import Held
from tests.support.sessions import open_session, rows


def fill(session, count):
    session.parameters["rows"] = [{"n": n, "kind": "common" if n >= 10 else f"k{n}"} for n in range(count)]
    rows(session, "UNWIND $rows AS r CREATE (:P {n: r.n, kind: r.kind})", anyway=True)


def test_the_settings_have_seconds_and_sample(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text('[thresholds]\nseconds = 2.5\n[connections.live]\ndsn = "dbname=x"\nsample = false\n')
    settings = load_settings(path)
    assert (settings.thresholds, settings.connections["live"].sample) == (Thresholds(seconds=2.5), False)
    path.write_text('[thresholds]\nseconds = "soon"\n')
    with pytest.raises(UsageError, match="seconds' must be a number"):
        load_settings(path)


@pytest.mark.parametrize(("sample", "certainty"), [(True, "exact"), (False, "guess")])
def test_a_connection_can_turn_sampling_off(builtin_database, sample, certainty):
    settings = Settings(connections={"live": ConnectionSettings(builtin_database, sample=sample)})
    with open_session("@live", settings) as session:
        fill(session, 30)
        assert session.assess("MATCH (p:P) WHERE p.n % 2 = 0 RETURN p.n").certainty == certainty


@pytest.mark.parametrize("interactive", [False, True])
def test_only_a_person_is_asked_about_a_slow_statement(builtin_database, interactive):
    text = "UNWIND range(1, 10000000000) AS i RETURN sum(i) AS total"
    with open_session(
        builtin_database, Settings(thresholds=Thresholds(cost=10**15)), interactive=interactive
    ) as session:
        assessment = session.assess(text)
        assert ([each.code for each in assessment.findings], assessment.would_run) == (
            ["too-slow"],
            not interactive,
        )
        assert session.assess(text.replace("sum(i) AS total", "i LIMIT 1")).findings == ()


def test_a_preview_replaces_the_estimate_until_something_is_written(builtin_database):
    settings = Settings(thresholds=Thresholds(created=20))
    with open_session(builtin_database, settings, interactive=True) as session:
        fill(session, 30)
        text = "MATCH (p:P) MERGE (:P {n: p.n + 3})"
        assert session.assess(text).effects == ("up to 30 nodes created",)
        previewed(session, session.judge(text))
        assessment = session.assess(text)
        assert (assessment.effects[0], assessment.created, assessment.would_run) == (
            "3 nodes created",
            3,
            True,
        )
        rows(session, "CREATE (:Q)")
        assert session.assess(text).effects == ("up to 30 nodes created",)


def test_in_a_script_rare_values_vouch_for_no_common_one(builtin_database):
    with open_session(builtin_database, Settings(thresholds=Thresholds(changed=20))) as session:
        fill(session, 60)
        for n in range(8):
            rows(session, f"MATCH (p:P {{kind: 'k{n}'}}) SET p.seen = true")
        with pytest.raises(Held):
            rows(session, "MATCH (p:P {kind: 'common'}) SET p.seen = true")
        assert rows(session, "MATCH (p:P) WHERE p.seen RETURN count(*)") == [(8,)]


def test_an_engines_false_alarm_stands_until_a_person_dismisses_it(
    ontological_database, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    small = "MATCH (a:P {n: 1}), (b:P {n: 2}) RETURN a.kind AS a, b.kind AS b"
    with open_session(ontological_database, interactive=True) as session:
        fill(session, 30)
        verdict = session.judge(small)
        assert verdict.is_false_alarm
        assert "false alarm: 1 row" in verdict.holding[0].message
        dismiss(session.database.identity)
        assert (session.judge(small).holding, session.assess(small).would_run) == ((), False)
        whole = session.judge("MATCH (a:P), (b:P) RETURN a.n AS a, b.n AS b")
        assert (len(whole.holding), whole.is_false_alarm) == (2, False)
        session.options = replace(session.options, interactive=False)
        assert session.judge(small).holding
