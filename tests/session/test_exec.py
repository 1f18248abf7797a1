"""`:exec`, on every engine."""

import pytest

from ontoshell.config.settings import ConnectionSettings, Settings
from ontoshell.cypher.highlighting import highlight_line
from ontoshell.cypher.scripts import Splitter, split
from ontoshell.model.errors import StatementError, TimedOut
from ontoshell.output.replies import done_text
from ontoshell.postgres.connecting import connect
from ontoshell.session.commands import run_command
from ontoshell.session.replies import ConfirmationNeeded
from ontoshell.session.session_commands import Refused
from tests.cli.command import script
from tests.support.servers import temporary_role
from tests.support.sessions import open_session, rows

WRITES = [
    "DELETE FROM public.t",
    "WITH gone AS (DELETE FROM public.t RETURNING n) SELECT * FROM gone",
    "SELECT public.wipe()",
    "EXPLAIN ANALYZE DELETE FROM public.t",
    "/* a /* b */ SELECT */ DO $$ BEGIN DELETE FROM public.t; END $$",
]


def with_table(dsn):
    with connect(dsn) as connection:
        connection.execute(
            "CREATE TABLE public.t AS SELECT generate_series(1, 3) AS n; GRANT SELECT ON public.t TO PUBLIC;"
            "CREATE FUNCTION public.wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM public.t'"
        )
    return dsn


def left(dsn):
    with connect(dsn) as connection:
        return connection.execute("SELECT count(*) FROM public.t").fetchone()[0]


def sql(session, text, **how):
    return [list(row) for row in run_command(session, f":exec {text}", **how).rows]


@pytest.mark.parametrize(
    "text",
    [
        "DELETE FROM t\nWHERE n = 1",
        r"SELECT 'a;\', E'b\';', " + '"c;", $$;$$, $x$ $$; $x$, a$b$, 1 // 2',
        "SELECT 1 -- it's; here\n/* a /* ; */ ; */ + 1",
    ],
)
def test_it_ends_at_a_semicolon_by_sqls_quoting(text):
    whole = f"RETURN 1;\n:exec {text};\n:commit\nRETURN 2"
    splitter = Splitter()
    by_letter = [piece for letter in whole for piece in splitter.feed(letter)] + splitter.finish()
    assert [piece.text for piece in split(whole)] == ["RETURN 1", f":exec {text}", ":commit", "RETURN 2"]
    assert by_letter == split(whole)
    state = ""
    for line in f":exec {text}; RETURN 2;".split("\n"):
        spans, state = highlight_line(line, state)
    assert ([line[start:end] for start, end, style in spans if style == "keyword"], state) == (["RETURN"], "")


def test_values_keep_their_types_or_their_text(builtin_database):
    done = script(
        builtin_database,
        """:exec SELECT 1, 2.50, 0.1234567890123456789 AS long, ARRAY[true, NULL] AS list, '{"a": [1]}'::jsonb
        AS map, '2020-01-02'::date, NULL::int AS absent, 'é%s' AS text, 1e30 AS huge;""",
    )
    assert done.rows == [
        {"?column?": 1, "?column?_2": 2.5, "long": "0.1234567890123456789", "list": [True, None]}
        | {"map": {"a": [1]}, "date": "2020-01-02", "absent": None, "text": "é%s", "huge": 1e30}
    ]


def test_a_write_waits_for_a_yes_and_joins_the_transaction(session, dsn):
    with_table(dsn)
    run_command(session, ":begin")
    rows(session, "CREATE (:P {k: 1})")
    for text in WRITES:
        with pytest.raises(ConfirmationNeeded):
            sql(session, text)
        assert sql(session, "SELECT count(*) FROM public.t") == [[3]]
        sql(session, text, anyway=True)
        assert (sql(session, "SELECT count(*) FROM public.t"), left(dsn)) == ([[0]], 3)
        assert "1 SQL statement run" in done_text(run_command(session, ":undo"))
    done = run_command(session, ":exec write DELETE FROM public.t WHERE n = 2 RETURNING n")
    assert (done.rows, done.remark) == ([[2]], "DELETE 1, not committed yet.")
    run_command(session, ":commit")
    assert (left(dsn), rows(session, "MATCH (p:P) RETURN p.k")) == (2, [(1,)])
    with pytest.raises(StatementError, match="can't be undone, because SQL's changes are not recorded"):
        run_command(session, ":undo")


def test_it_leaves_the_transaction_and_the_settings_alone(session):
    before = sql(session, "SHOW work_mem")
    run_command(session, ":begin")
    rows(session, "CREATE (:P {k: 1})")
    for text, complaint in {
        "-- done\n commit": "Use :begin, :commit",
        "write ROLLBACK": "Use :begin, :commit",
        ";COMMIT": "Usage",
        "SELECT 1; COMMIT": "multiple commands",
        "SET work_mem = '9MB'": "Use :set",
        "write SELECT set_config('work_mem', '9MB', false)": "changes the setting work_mem",
        "write DO $$ BEGIN COMMIT; END $$": "transaction termination",
        "COPY (SELECT 1) TO STDOUT": "doesn't run COPY",
        "SELECT $1::int": "no parameters",
        "SELEC 1": "Syntax error",
    }.items():
        with pytest.raises(StatementError, match=complaint):
            sql(session, text)
    assert sql(session, "SELECT set_config('work_mem', '9MB', false)") == [["9MB"]]
    assert (sql(session, "SHOW work_mem"), rows(session, "MATCH (p:P) RETURN p.k")) == (before, [(1,)])
    run_command(session, ":rollback")
    assert rows(session, "MATCH (p:P) RETURN p.k") == []


def test_the_sessions_limits_hold(builtin_database):
    dsn = with_table(builtin_database)
    with open_session(dsn, read_only=True, timeout=0.5, interactive=True) as session:
        for text in WRITES:
            with pytest.raises(StatementError, match="read-only"):
                sql(session, f"write {text}", anyway=True)
        with pytest.raises(TimedOut):
            sql(session, "SELECT pg_sleep(60)")
    with connect(dsn) as admin, temporary_role(admin) as role:
        admin.execute(f"GRANT USAGE ON SCHEMA ontoshell TO {role}")
        admin.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA ontoshell TO {role}")
        with open_session(dsn, role=role) as session:
            assert sql(session, "SELECT current_user") == [[role]]
            with pytest.raises(StatementError, match="Permission denied"):
                sql(session, "write DELETE FROM public.t")
            with pytest.raises(StatementError, match="changes the setting role"):
                sql(session, "write DO $$ BEGIN RESET ROLE; DELETE FROM public.t; END $$")
    assert left(dsn) == 3


def test_a_script_says_write_and_a_protected_connection_needs_more(builtin_database):
    dsn = with_table(builtin_database)
    held = script(dsn, ":exec DELETE FROM t", "--force")
    assert (held.code, ":exec write" in held.err, left(dsn)) == (4, True, 3)
    settings = Settings(connections={"live": ConnectionSettings(dsn, protected=True)})
    for interactive, objection in ((True, ConfirmationNeeded), (False, Refused)):
        with open_session("@live", settings, interactive=interactive) as session, pytest.raises(objection):
            sql(session, "write DELETE FROM t")
    done = script(dsn, ":exec write DELETE FROM t\nWHERE n = 1;")
    assert (done.code, done.out, done.err, left(dsn)) == (0, "", "DELETE 1, committed.\n", 2)


def test_a_long_result_is_cut_and_the_transaction_goes_on(builtin_database):
    with open_session(builtin_database, Settings(row_cap=2), interactive=True) as session:
        run_command(session, ":begin")
        rows(session, "CREATE (:P {k: 1})")
        listing = run_command(session, ":exec SELECT generate_series(1, 1000000000)")
        assert (listing.rows, listing.cut) == ([[1], [2]], True)
        assert rows(session, "MATCH (p:P) RETURN p.k") == [(1,)]
