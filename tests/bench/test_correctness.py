import re

from ontoshell.postgres.embedded import EmbeddedServer
from tests.bench.suites import FRIENDS, bench, fill, question, statuses
from tests.cli.command import ended, on_terminal, ontoshell, script
from tests.cli.servers import PASSWORD, asking_for_a_password
from tests.support.servers import QUICK_SETTINGS


def test_agreeing_variants_are_timed_and_the_report_comes_from_the_file_alone(dsn, tmp_path):
    outcome, result = bench(tmp_path, {"mine": fill(dsn)}, FRIENDS, "--markdown", "first.md")
    [target], [friends] = result["targets"], result["questions"]
    assert (outcome.code, result["version"], friends["verified"]) == (0, 1, True)
    assert target["data"] == {"nodes": 30, "(:P)": 30, "[:K]": 60}
    assert set(target["floors_ms"]) == {"cypher", "sql"} and "work_mem" in target["settings"]
    for cell in friends["cells"]:
        assert (cell["rows"], len(cell["samples_ms"])) == ([2, 2], 5)
        assert min(cell["pages"]) > 0
    assert re.search(r"inline +mine +[\d.]+ +[\d.]+ +\d+% +\d+ +[█-▏]", outcome.out)
    (tmp_path / "suite.toml").unlink()
    assert ontoshell("bench", "result.json", "--markdown", "again.md", cwd=tmp_path) == outcome
    assert (tmp_path / "again.md").read_text() == (tmp_path / "first.md").read_text()
    assert "| friends | inline | mine |" in (tmp_path / "again.md").read_text()


def test_a_variant_wrong_for_one_parameter_set_voids_its_question(builtin_database, tmp_path):
    wrong = 'variants.wrong = { sql = "SELECT unnest(ARRAY[2, 3]) WHERE $start > 0" }\n'
    outcome, result = bench(
        tmp_path, {"mine": fill(builtin_database)}, FRIENDS + wrong + question("one", "RETURN 1")
    )
    assert (outcome.code, statuses(result)) == (1, {"friends": ["void"] * 3, "one": ["ok"]})
    assert [cell["samples_ms"] for cell in result["questions"][0]["cells"]] == [[], [], []]
    assert len(re.findall(r"mine +void$", outcome.out, re.MULTILINE)) == 3
    for line in ("disagree for {start: 2}", "inline on mine: 4", "wrong on mine: 2", "one (unverified)"):
        assert line in outcome.out


def test_what_counts_as_the_same_answer(builtin_database, tmp_path):
    rising, falling = "UNWIND [1, 2] AS n RETURN n", "select unnest(array[2, 1])"
    questions = [
        question("any order", rising, falling),
        question("ordered", f"{rising} ORDER BY n", falling),
        question("multiset", "UNWIND [1, 1, 2] AS n RETURN n", "select unnest(array[1, 2, 2])"),
        question("rounding", "RETURN 0.1 + 0.2", "select 0.3"),
        question("past the tolerance", "RETURN 0.3001", "select 0.3"),
        question("expected", rising, more="expected = [[2], [1]]"),
        question("agreed but unexpected", rising, falling, more="expected = [[1]]"),
    ]
    _, result = bench(tmp_path, {"mine": builtin_database}, "".join(questions))
    verified = [each["name"] for each in result["questions"] if each["verified"]]
    assert verified == ["any order", "rounding", "expected"]
    assert [name for name, found in statuses(result).items() if set(found) != {"void"}] == verified


def test_the_engines_are_compared_without_their_ids(builtin_database, ontological_database, tmp_path):
    targets = {"ours": fill(builtin_database), "theirs": fill(ontological_database)}
    elements = question("elements", "MATCH (a:P {val: 1})-[k:K]->(b:P) RETURN a, k, b")
    outcome, result = bench(tmp_path, targets, FRIENDS + elements)
    assert (outcome.code, [each["verified"] for each in result["questions"]]) == (0, [True, True])


def test_writes_are_rolled_back_and_compared_by_their_effect(dsn, tmp_path):
    delete = "MATCH (p:P) WHERE p.val < {} DETACH DELETE p"
    questions = [
        question("same", delete.format(3), delete.format(3) + " // again"),
        question("different", delete.format(3), delete.format(4)),
        question("sql", "create table left_behind (n int)"),
    ]
    _, result = bench(tmp_path, {"mine": fill(dsn)}, "".join(questions))
    assert statuses(result) == {"same": ["ok", "ok"], "different": ["void", "void"], "sql": ["ok"]}
    assert result["questions"][0]["warnings"][0].startswith("v0 and v1 have the same plan")
    assert script(dsn, "MATCH (p:P) RETURN count(p) AS n").rows == [{"n": 30}]


def test_a_dead_target_fails_the_run(builtin_database, tmp_path):
    targets = {"live": builtin_database, "dead": f"host={tmp_path} password=hunter2"}
    outcome, result = bench(tmp_path, targets, question("one", "RETURN 1"))
    assert (outcome.code, statuses(result)) == (1, {"one": ["ok", "unreachable"]})
    assert "dead: unreachable. Cannot connect" in outcome.out
    assert "hunter2" not in f"{outcome}{result}"


def test_a_timeout_and_an_error_are_shown_as_such(builtin_database, tmp_path):
    asked = question("q", "RETURN 1", "select 1 from pg_sleep(100)", "RETURN (")
    outcome, result = bench(tmp_path, {"mine": builtin_database}, asked, top='timeout = "1s"')
    assert (outcome.code, statuses(result)) == (1, {"q": ["ok", "timeout", "error"]})
    assert "q (unverified)" in outcome.out
    assert re.search(r"v1 +mine +timeout$", outcome.out, re.MULTILINE)


def test_a_crash_voids_its_neighbours_and_ends_that_targets_deeper_questions(server_folder, tmp_path):
    # The program's parent is the backend that runs it.
    crash = 'variants.crash = { sql = "COPY (SELECT 1) TO PROGRAM \'kill -9 $PPID\'", targets = ["frail"] }\n'
    hops = "MATCH (:P {{val: 1}})-[:K*1..{}]->(b) RETURN count(b)"
    questions = [
        question("two", hops.format(2)) + crash,
        question("three", hops.format(3)),
        question("one", hops.format(1)),
    ]
    with EmbeddedServer(server_folder / "server", QUICK_SETTINGS) as server:
        ontoshell("init", server.conninfo)
        targets = {"frail": fill(server.conninfo), "beside": server.conninfo}
        outcome, result = bench(tmp_path, targets, "".join(questions))
    assert outcome.code == 1
    assert statuses(result) == {
        "two": ["void", "void", "crashed"],
        "three": ["not asked", "ok"],
        "one": ["ok", "ok"],
    }


def test_a_targets_password_is_asked_for_on_a_terminal_only(server_folder, tmp_path):
    with asking_for_a_password(server_folder) as dsn:
        outcome, _ = bench(tmp_path, {"mine": dsn}, question("one", "RETURN 1"))
        assert outcome.code == 1
        assert "mine: unreachable. The server asks for a password." in outcome.out
        with on_terminal("bench", tmp_path / "suite.toml", "--output", tmp_path / "result.json") as program:
            program.expect_exact("Password for mine:")
            program.sendline(PASSWORD)
            code, shown = ended(program)
    assert code == 0
    assert PASSWORD not in shown + (tmp_path / "result.json").read_text()
