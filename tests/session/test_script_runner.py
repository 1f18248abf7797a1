from ontoshell.cypher.script_files import Script
from ontoshell.cypher.scripts import split
from ontoshell.session import events
from ontoshell.session.script_reader import TypedText
from ontoshell.session.script_runner import ScriptOptions, ScriptRunner
from tests.support.sessions import open_session, rows


def failures(runner):
    return [(each.at.piece.line, each.error.message) for each in runner if isinstance(each, events.Failed)]


def typed(session, text, folder):
    return ScriptRunner(session, [TypedText(split(text), folder)], ScriptOptions(keep_transactions=True))


def test_a_failure_ends_a_files_transaction_and_not_the_users(session, tmp_path):
    (tmp_path / "own.cypher").write_text(":begin\nCREATE (:P {n: 1});\nRETURN (;\n:commit\n")
    (tmp_path / "part.cypher").write_text("CREATE (:P {n: 2});\nRETURN (;\n")
    assert [line for line, _ in failures(typed(session, ":source own.cypher", tmp_path))] == [3]
    assert not session.in_transaction
    assert [line for line, _ in failures(typed(session, ":begin\n:source part.cypher", tmp_path))] == [2]
    session.commit()
    assert rows(session, "MATCH (p:P) RETURN p.n AS n") == [(2,)]


def test_a_fault_of_ours_has_a_position_and_obeys_fail_at_end(builtin_database, monkeypatch):
    with open_session(builtin_database) as session:
        judge = session.judge
        monkeypatch.setattr(
            session, "judge", lambda text, **how: {}[7] if "7" in text else judge(text, **how)
        )
        script = Script.from_text("RETURN 1;\nRETURN 7;\nCREATE (:P);")
        runner = ScriptRunner(session, [script], ScriptOptions(fail_at_end=True))
        assert failures(runner) == [(2, "ontoshell itself failed here: KeyError: 7")]
        assert (runner.exit_code, rows(session, "MATCH (p:P) RETURN count(p)")) == (1, [(1,)])
