import subprocess
import sys

import pytest

from ontoshell import __version__
from ontoshell.config.folders import settings_file
from tests.cli.command import COMMAND, ontoshell


def test_version_and_help_go_to_standard_output():
    assert ontoshell("--version") == (0, f"ontoshell {__version__}\n", "")
    code, out, _ = ontoshell("--help")
    assert code == 0
    assert all(word in out for word in ("demo", "connect", "init", "check", "bench", "embedded:DIR", "130"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "COMMAND"),
        (["conect"], "invalid choice"),
        (["init"], "required: DSN"),
        (["connect", "--format", "xml"], "invalid choice: 'xml'"),
        (["connect", "--timeout", "soon"], "'soon' is not a length of time"),
        (["connect", "--dry"], "unrecognized arguments: --dry"),
        (["connect", "--repl", "-c", "RETURN 1"], "--repl cannot be combined"),
        (["connect", "-f", "absent.cypher"], "Cannot read absent.cypher: No such file"),
        (["connect", "-f", "."], "Is a directory"),
        (["connect", "--allow", "cartesian"], "did you mean 'cartesian-product'?"),
        (["connect", "--import-folder", "absent"], "there is no folder absent"),
        (["connect", "@absent"], "has no connection named 'absent'"),
        (["bench", "absent.toml"], "Cannot read absent.toml"),
    ],
)
def test_a_usage_mistake_exits_2_and_starts_nothing(words, message, private_home):
    code, out, err = ontoshell(*words)
    assert (code, out) == (2, "")
    assert message in err
    assert list(private_home.iterdir()) == []


def test_a_usage_mistake_does_not_repeat_a_password():
    code, _, err = ontoshell("connect", "one", "postgresql://me:hunter2@db/x", "password=hunter2")
    assert code == 2
    assert "postgresql://me:***@db/x password=***" in err


@pytest.mark.parametrize("habit", [["-p", "hunter2"], ["-phunter2"], ["--password=hunter2"]])
def test_another_shells_way_to_connect_is_pointed_to_the_dsn(habit, tmp_path):
    code, _, err = ontoshell("connect", f"embedded:{tmp_path}", *habit)
    assert code == 2
    assert "Name the server in the DSN" in err
    assert "hunter2" not in err


def test_a_wrong_key_in_the_settings_is_named():
    settings_file().parent.mkdir(parents=True)
    settings_file().write_text("[thresholds]\nrow = 1")
    code, _, err = ontoshell("connect", "-c", "RETURN 1")
    assert code == 2
    assert f"{settings_file()}: 'thresholds.row' is not a known key" in err


def imported(*words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *words], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


def test_batch_mode_imports_no_interface_library(builtin_database):
    modules = imported("connect", builtin_database, "-c", "RETURN 1")
    assert "psycopg" in modules
    assert not modules & {"textual", "prompt_toolkit", "rich", "pygments"}


def test_help_imports_no_database_driver():
    assert {"argparse", "psycopg"} & imported("--help") == {"argparse"}
