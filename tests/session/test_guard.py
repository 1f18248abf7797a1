import pytest

from ontoshell.config.settings import Settings
from ontoshell.model.assessment import Assessment, Thresholds
from ontoshell.model.errors import StatementError, TimedOut
from ontoshell.model.findings import Finding, Severity
from ontoshell.model.results import Check
from ontoshell.session.guard import Guard, Held, Verdict
from tests.support.sessions import open_session, rows

PRODUCT = "MATCH (a:P), (b:P) RETURN a.n AS a, b.n AS b"


def assessed(*codes, write=False, size=100.0):
    findings = tuple(Finding(code, Severity.WARNING, code) for code in codes)
    return Assessment("", Check(write=write), findings, estimated_rows=size, estimated_cost=size)


def held(guard, assessment):
    return [finding.code for finding in guard.holding(assessment)]


def fill(session, count):
    session.parameters["rows"] = [{"n": n} for n in range(count)]
    rows(session, "UNWIND $rows AS r CREATE (:P {n: r.n})")


def test_force_is_for_cost_and_size_only():
    everything = assessed("too-costly", "misread-union", "unreadable")
    assert held(Guard(force=True, allow=()), everything) == ["misread-union", "unreadable"]
    assert held(Guard(force=False, allow=["misread-union"]), everything) == ["too-costly", "unreadable"]


def test_a_snooze_lasts_until_tenfold_and_covers_no_write():
    guard = Guard(force=False, allow=())
    first = assessed("too-costly")
    guard.snooze(Verdict(first, first.warnings, None, "", "g", {}))
    assert held(guard, assessed("too-costly", "too-many-rows", size=999)) == ["too-many-rows"]
    assert held(guard, assessed("too-costly", size=1000)) == ["too-costly"]
    assert held(guard, assessed("too-costly", write=True)) == ["too-costly"]


def test_a_held_statement_runs_only_when_told_to(session):
    fill(session, 200)
    with pytest.raises(Held, match="--force or --allow cartesian-product"):
        rows(session, PRODUCT)
    assert len(rows(session, PRODUCT, anyway=True)) == 40_000


def test_a_verdict_keeps_the_parameters_that_were_judged(session):
    fill(session, 3)
    session.parameters["n"] = 1
    verdict = session.judge("MATCH (p:P {n: $n}) RETURN p.n AS n")
    session.parameters["n"] = 2
    with session.run(verdict) as result:
        assert [tuple(row) for row in result] == [(1,)]


def test_a_missing_parameter_is_named(session):
    with pytest.raises(StatementError, match=r"No value for \$who"):
        session.judge("MATCH (p:P {name: $who}) RETURN p")


def test_explain_is_never_held_and_spans_count_from_the_prefix(session):
    fill(session, 200)
    verdict = session.judge(f"explain {PRODUCT}")
    assert (verdict.prefix, verdict.holding, verdict.assessment.would_run) == ("EXPLAIN", (), False)
    text = "PROFILE MATCH (p:P {name: '한글'}) RETURN p ] p"
    assert session.check(text).error.span.start == text.index("]")


def test_thresholds_come_from_the_settings(dsn):
    with open_session(dsn, Settings(thresholds=Thresholds(changed=10))) as session:
        fill(session, 200)
        assert [finding.code for finding in session.judge("MATCH (p:P) DELETE p").holding] == ["large-change"]


def test_read_only_refuses_writes_and_still_reads(dsn):
    with open_session(dsn) as writer:
        fill(writer, 2)
    with open_session(dsn, read_only=True) as session:
        with pytest.raises(StatementError, match="read-only"):
            rows(session, "CREATE (:P {n: 5})")
        assert rows(session, "MATCH (p:P) RETURN count(p) AS n") == [(2,)]


def test_the_timeout_stops_a_query(dsn):
    with open_session(dsn) as writer:
        fill(writer, 200)
    with open_session(dsn, timeout=1, force=True) as session, pytest.raises(TimedOut):
        rows(session, "MATCH (a:P), (b:P), (c:P), (d:P), (e:P) RETURN count(*) AS n")
