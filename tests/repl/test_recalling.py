"""Masked passwords, the history's details, named queries and `:connect` at the prompt."""

from ontoshell.config.folders import settings_file, state_folder
from ontoshell.config.history import History
from tests.support.servers import new_database, open_engine

UP, CTRL_C = "\x1b[A", "\x03"


def test_a_password_that_an_earlier_release_masked_is_not_run(start, builtin_database):
    state_folder().mkdir(parents=True)
    (state_folder() / "history.jsonl").write_text('{"version": 1}\n"CREATE (:U {pwd: \'***\'});"')
    repl = start(builtin_database)
    repl.at_prompt()
    repl.type(UP, "CREATE (:U {pwd: '***'});")
    repl.type("\r", "Type it again", "Nothing was run")
    with open_engine(builtin_database) as engine:
        assert list(engine.run("default", "MATCH (u) RETURN u", {})) == []


def test_runs_are_kept_with_their_outcome_on_each_connection(repl, server, builtin_template):
    (queries := settings_file().parent / "queries").mkdir(parents=True)
    (queries / "sum.cypher").write_text(":param n => 1\nRETURN 7000 + $n")
    with new_database(server, builtin_template) as other:
        repl.enter("RETURN nope;", "error")
        repl.enter(f":connect {other}", "Session 2")
        repl.enter(":run sum n => 2", "7002")
        repl.enter(":history is:failed", "RETURN nope")
    failed, _, ran = History(print).runs()[:3]
    assert (failed.outcome, ran.outcome, ran.text) == ("failed", "ok", ":run sum n => 2")
    assert failed.connection != ran.connection and ran.seconds > 0
