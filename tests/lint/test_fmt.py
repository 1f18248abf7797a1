import json
import subprocess
import sys


def fmt(*words, stdin=b""):
    command = [sys.executable, "-m", "ontoshell", "fmt", *map(str, words)]
    return subprocess.run(command, input=stdin, capture_output=True, check=False)


def test_files_are_checked_and_then_formatted_in_place(tmp_path):
    script = tmp_path / "a.cypher"
    before = b"\xef\xbb\xbfmatch (n) return n;\r\n"
    script.write_bytes(before)
    checked = fmt("--check", tmp_path)
    assert (checked.returncode, script.read_bytes()) == (1, before)
    assert b"a.cypher" in checked.stderr
    assert fmt(script).returncode == 0
    assert script.read_bytes() == b"\xef\xbb\xbfMATCH (n)\r\nRETURN n;\r\n"
    assert fmt("--check", script).returncode == 0


def test_a_statement_that_cannot_be_read_is_reported_and_kept():
    done = fmt("-", stdin=b"return 1 as a;\nretrun  2;\n")
    assert (done.returncode, done.stdout) == (1, b"RETURN 1 AS a;\nretrun  2;\n")
    assert b"<stdin>:2:1: error" in done.stderr


def test_a_file_that_is_not_text_is_left_alone(tmp_path):
    script = tmp_path / "a.cypher"
    script.write_bytes(b"return '\xe9'")
    done = fmt(script, tmp_path / "missing.cypher")
    assert (done.returncode, script.read_bytes()) == (2, b"return '\xe9'")
    assert b"not UTF-8" in done.stderr
    assert b"Cannot read" in done.stderr


def test_check_reports_every_syntax_error_with_its_fix():
    command = [sys.executable, "-m", "ontoshell", "check", "--format", "json", "-"]
    done = subprocess.run(command, input=b"MATCH (a {k: {v}}) RETURN a,,", capture_output=True, check=False)
    first, second = json.loads(done.stdout)
    assert first["fix"]["rewrite"] == "MATCH (a {k: $v}) RETURN a,,"
    assert (first["position"]["column"], second["position"]["column"]) == (14, 29)
