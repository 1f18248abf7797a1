import json

from tests.cli.command import ended, finished, on_terminal, ontoshell, script, started


def test_a_statement_runs_as_soon_as_its_end_arrives(dsn):
    with started(dsn) as process:
        process.stdin.write("RETURN 1 AS n; RETURN")
        process.stdin.flush()
        assert process.stdout.readline() == '{"n":1}\n'
        assert finished(process, " 2 AS n") == (0, '{"n":2}\n', "")


def test_a_file_saved_on_windows_gives_the_same(dsn):
    text = "\ufeff:PARAM a => 1 + 1\r\n;;\r\nRETURN toInteger($a) AS n,\r\n'x\r\ny' AS s; // end"
    assert script(dsn, text) == (0, '{"n":2,"s":"x\\ny"}\n', "")


def test_texts_and_files_run_in_the_order_given(builtin_database, tmp_path):
    (tmp_path / "two.cypher").write_text("RETURN $a + 1 AS n")
    words = [
        "-P",
        "a => 1",
        "-c",
        "RETURN $a AS n",
        "-f",
        tmp_path / "two.cypher",
        "-f",
        "-",
        "--format=JSONL",
    ]
    rows = ontoshell("connect", builtin_database, *words, stdin="RETURN 3 AS n").rows
    assert rows == [{"n": 1}, {"n": 2}, {"n": 3}]


def test_a_bad_parameter_option_is_a_usage_mistake(builtin_database):
    code, out, err = script(builtin_database, "RETURN 1", "-P", "a => 1 +")
    assert (code, out) == (2, "")
    assert "--param a => 1 +:" in err


def test_an_error_has_its_place_and_stops_the_script(dsn, tmp_path):
    (tmp_path / "a.cypher").write_text("RETURN 1 AS n;\n// 메모\nRETURN '한글' AS s, ) AS t;\nRETURN 3 AS n")
    code, out, err = ontoshell("connect", dsn, "--format=jsonl", "-f", "a.cypher", cwd=tmp_path)
    assert (code, out) == (1, '{"n":1}\n')
    assert err.startswith("a.cypher:3:19: error: ")
    assert err.splitlines()[1:] == ["  RETURN '한글' AS s, ) AS t", "                      ^"]


def test_fail_at_end_goes_on_and_exit_hides_no_failure(builtin_database):
    outcome = script(
        builtin_database, "RETURN 1 / 0;\n:oops\nRETURN 2 AS n;\n:exit\nRETURN 3", "--fail-at-end"
    )
    assert (outcome.code, outcome.rows) == (1, [{"n": 2}])
    assert [line[:18] for line in outcome.err.splitlines() if "error" in line] == [
        "<stdin>:1:1: error",
        "<stdin>:2:1: error",
    ]


def test_exit_gives_its_code(builtin_database):
    assert script(builtin_database, ":exit 7\nRETURN 1") == (7, "", "")


def test_text_that_is_not_utf8_is_pointed_at(builtin_database):
    code, out, err = script(builtin_database, "RETURN 1 AS n;\nRETURN 'café';".encode("latin-1"))
    assert (code, out) == (1, '{"n":1}\n')
    assert err.startswith("<stdin>:2:12: error: This is not UTF-8 text.")


def test_source_is_relative_to_its_script_and_cannot_loop(builtin_database, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "main.cypher").write_text(":source in/my part.cypher\nRETURN $a AS n;\n:source main.cypher")
    (tmp_path / "in/my part.cypher").write_text(":source last.cypher\nRETURN 2 AS n")
    (tmp_path / "in/last.cypher").write_text(":param a: 3\nRETURN 1 AS n")
    outcome = ontoshell("connect", builtin_database, "--format=jsonl", "-f", tmp_path / "main.cypher")
    assert (outcome.code, outcome.rows) == (1, [{"n": 1}, {"n": 2}, {"n": 3}])
    assert "main.cypher:3:1: error:" in outcome.err
    assert "would never end" in outcome.err


def test_load_csv_reads_beside_its_script_or_in_a_named_folder(builtin_database, tmp_path):
    (tmp_path / "scripts").mkdir()
    for name in ("scripts/near.csv", "far.csv"):
        (tmp_path / name).write_text(name)
    load = "LOAD CSV FROM '{}' AS row RETURN row[0] AS name;"
    (tmp_path / "scripts/a.cypher").write_text(load.format("near.csv") + load.format("../far.csv"))
    words = ["connect", builtin_database, "--format=csv", "-f", tmp_path / "scripts/a.cypher"]
    assert ontoshell(*words)[:2] == (1, "name\nscripts/near.csv\n")
    assert ontoshell(*words, "--import-folder", tmp_path)[:2] == (
        0,
        "name\nscripts/near.csv\nname\nfar.csv\n",
    )


def test_results_go_to_standard_output_and_the_rest_to_standard_error(dsn):
    text = ":timing on\nCREATE (:P {n: 1});\n:timing\nMATCH (p:P) RETURN p.n AS n;\n:format CSV\n"
    code, out, err = script(dsn, text + "MATCH (p:P {n: 2}) RETURN p.n", "--format=table")
    assert (code, out) == (0, "┌───┐\n│ n │\n├───┤\n│ 1 │\n└───┘\np.n\n")
    counters, timing, rows = err.splitlines()
    assert (counters[:14], timing[:6], rows) == ("1 node created", "Time: ", "1 row")


def test_every_report_is_json_in_a_json_format_and_text_otherwise(dsn):
    read = "MATCH (p:P) WHERE p.n > 1 RETURN p.n AS n"
    commands = [
        ":schema",
        f"EXPLAIN {read}",
        f"PROFILE {read}",
        ":sql",
        ":why",
        ":pin",
        ":compare",
        ":graphs",
    ]
    text = ";\n".join(["CREATE (:P {n: 1})", *commands, ":preview MATCH (p:P) DELETE p"])
    schema, explained, profile, sql, why, comparison, graph, preview = script(dsn, text).rows
    assert schema["labels"][0]["name"] == "P"
    assert explained["sql"][:20] in sql["text"]
    assert (profile["rows"], why["steps"][-1]["rows"], comparison["equal"]) == (0, 0, True)
    assert (graph["graph"], preview["counters"]["nodes-deleted"]) == ("default", 1)
    out = script(dsn, text, "--format=table").out
    for words in (
        "(:P)  2 nodes",
        "read, would run",
        "own time",
        "ran out at",
        "answers are equal",
        "2 nodes deleted",
    ):
        assert words in out


def test_a_closed_pipe_ends_quietly(builtin_database):
    with started(builtin_database, "--force", "--format=json") as process:
        process.stdin.write("UNWIND range(1, 300000) AS n RETURN n;\n")
        assert process.stdout.readline() == "[\n"
        process.stdout.close()
        assert process.wait() == 0
        assert [line for line in process.stderr if "hint" not in line and not line.startswith(" ")] == []


def test_a_terminal_gets_colour_unless_asked_not_to_and_never_the_datas_escapes(
    builtin_database, monkeypatch
):
    monkeypatch.setenv("TERM", "xterm")
    words = ["connect", builtin_database, "--format=csv", "-c", r"RETURN '\u001b[2J' AS s; RETURN ("]
    with on_terminal(*words) as program:
        assert "\x1b[1;31merror:" in ended(program)[1]
    monkeypatch.setenv("NO_COLOR", "1")
    with on_terminal(*words) as program:
        shown = ended(program)[1].replace("\r\x1b[K", "")
    assert "s\r\n\\u001b[2J\r\n" in shown
    assert "\x1b" not in shown
    assert json.loads(script(builtin_database, r"RETURN '\u001b[2J' AS s").out) == {"s": "\x1b[2J"}
