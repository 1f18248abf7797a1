"""JSON messages, shell completion, colours, and the commands whose extras are missing."""

import json
import shutil
import subprocess
import sys

import pexpect
import pytest

from tests.cli.command import ended, on_terminal, ontoshell, script


def records(outcome):
    return [json.loads(line) for line in outcome.err.splitlines()]


def test_messages_are_records_and_rows_are_unchanged(dsn):
    text = (
        "UNWIND $ids AS id CREATE (:N {num: id});\nMATCH (n:Nn) RETURN count(n) AS n;\n"
        "MATCH (a:N), (b:N) RETURN a.num, b.num;\nRETRUN 1;\n:format\n"
    )
    options = ("--fail-at-end", "--messages", "json", "-P", f"ids => {list(range(1500))}")
    outcome = script(dsn, text, *options)
    assert (outcome.code, outcome.rows) == (1, [{"n": 0}])
    first = {each["type"]: each for each in reversed(records(outcome))}
    assert first["result"]["counters"]["nodes-created"] == 1500
    assert (first["hint"]["code"], first["hint"]["position"]["line"]) == ("unknown-label", 2)
    assert "cartesian-product" in [each["code"] for each in first["held"]["findings"]]
    assert (first["error"]["position"]["line"], first["error"]["fix"]["rewrite"]) == (4, "RETURN 1")
    assert records(outcome)[-1] == {"type": "notice", "message": "The format is jsonl."}


def test_a_failure_to_connect_is_a_record_too(builtin_database):
    [error] = records(script(builtin_database, "RETURN 1", "--messages", "json", "--graph", "nope"))
    assert (error["type"], error["code"], error["exit_code"]) == ("error", "connection-failed", 3)


def test_so_is_a_mistake_in_the_arguments():
    [error] = records(ontoshell("connect", "--messages=json", "--timeout", "soon"))
    assert (error["type"], error["code"], error["exit_code"]) == ("error", "usage-error", 2)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_shell_completes_commands_options_and_files(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "completion").write_text(ontoshell("completion", shell).out)
    (tmp_path / "people.cypher").touch()
    cases = {"conn": "connect", "connect --dry": "--dry-run", "connect --format mark": "markdown"}
    cases["check peo"] = "people.cypher"
    if shell == "fish":
        for typed, whole in cases.items():
            words = [
                "fish",
                "-c",
                f"function ontoshell; end; source completion; complete -C 'ontoshell {typed}'",
            ]
            assert subprocess.check_output(words, cwd=tmp_path, text=True).startswith(whole)
        return
    start = {"bash": "bash --norc", "zsh": "zsh -f"}[shell]
    program = pexpect.spawn(start, cwd=tmp_path, encoding="utf-8", timeout=30)
    try:
        setup = "autoload compinit; compinit -u -D; " if shell == "zsh" else ""
        program.sendline(setup + 'ontoshell() { echo "<$*>"; }; eval "$(cat completion)"; ontoshell ready')
        program.expect_exact("<ready>")
        for typed, whole in cases.items():
            program.sendline(f"ontoshell {typed}\t")
            program.expect(rf"<[^$\n]*{whole}>")
    finally:
        program.close(force=True)


@pytest.mark.parametrize(("words", "package"), [(["mcp", "embedded:x"], "mcp"), (["lsp"], "pygls")])
def test_without_its_extra_a_command_has_help_and_says_what_to_install(words, package):
    code = f"import sys; sys.modules[{package!r}] = None; from ontoshell.cli.main import main; main()"
    helped, refused = (
        subprocess.run([sys.executable, "-c", code, *words, *more], capture_output=True, text=True)
        for more in (["--help"], [])
    )
    assert helped.returncode == 0 and "--graph" in helped.stdout
    assert refused.returncode == 2 and f"ontoshell[{words[0]}]" in refused.stderr


def test_a_script_imports_none_of_this(builtin_database, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    outcome = script(builtin_database, "RETURN 1 AS n")
    imported = {line.rpartition("|")[2].strip() for line in outcome.err.splitlines()}
    assert outcome.rows == [{"n": 1}] and "psycopg" in imported
    ours = ("api", "mcp", "lsp", "output.highlighting", "output.message_records")
    assert not imported & {"pygments", "shtab", "mcp", "pygls", *(f"ontoshell.{name}" for name in ours)}


def test_json_and_sql_are_coloured_on_a_terminal(builtin_database, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    words = ("connect", builtin_database, "-c", ":sql RETURN 1", "-c", ":format jsonl", "-c", "RETURN 1 AS n")
    with on_terminal(*words) as program:
        _, screen = ended(program)
    assert "\x1b[35mSELECT" in screen and '\x1b[36m"n"' in screen
    monkeypatch.setenv("NO_COLOR", "1")
    with on_terminal(*words) as program:
        assert '{"n":1}' in ended(program)[1]
