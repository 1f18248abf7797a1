import signal
import stat
import subprocess
import sys

import pytest

from ontoshell.config.drafts import Draft, Drafts
from ontoshell.config.history import KEPT_ENTRIES, History
from ontoshell.config.secrets import without_passwords


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (":connect postgresql://me:p@ss@db/x", ":connect postgresql://me:***@db/x"),
        ("postgresql://db/x?password=abc&a=1", "postgresql://db/x?password=***&a=1"),
        ("host=db password=abc user=me", "host=db password=*** user=me"),
        ("password='a \\' b' user=me", "password='***' user=me"),
        ('CREATE (:U {name: "a", Password: "x"})', 'CREATE (:U {name: "a", Password: "***"})'),
        (":param dbPassword => 'x'", ":param dbPassword => '***'"),
        ("CREATE USER a SET PASSWORD 'x'", "CREATE USER a SET PASSWORD '***'"),
        ("MATCH (u) WHERE u.password = $p RETURN u.password", None),
        ("LOAD CSV FROM 'file:///a:b.csv' AS r RETURN 'x@y'", None),
        ("RETURN ['password', 'name'], n['password'] = 1", None),
    ],
)
def test_passwords_are_masked_and_nothing_else(text, masked):
    assert without_passwords(text) == (masked or text)


def test_history_is_private_shared_and_without_passwords(tmp_path):
    path = tmp_path / "state" / "history.jsonl"
    first, second = History(pytest.fail, path), History(pytest.fail, path)
    first.add("RETURN '한글',\n  1\u2028")
    second.add(":param password => 'hunter2'")
    second.add(":param password => 'hunter2'")
    assert first.entries() == ["RETURN '한글',\n  1", ":param password => '***'"]
    assert (mode(path), mode(path.parent)) == (0o600, 0o700)


def test_a_line_cut_short_spoils_no_other(tmp_path):
    path = tmp_path / "history.jsonl"
    path.write_text('{"version": 1}\n"RETURN 1"\n"RETU')
    history = History(pytest.fail, path)
    history.add("RETURN 2")
    assert history.entries() == ["RETURN 1", "RETURN 2"]


def test_a_long_history_is_trimmed(tmp_path):
    path = tmp_path / "history.jsonl"
    path.write_text('{"version": 1}' + "".join(f'\n"{n}"' for n in range(3 * KEPT_ENTRIES)))
    assert History(pytest.fail, path).entries()[-1] == str(3 * KEPT_ENTRIES - 1)
    assert len(path.read_text().splitlines()) == KEPT_ENTRIES + 1


def test_a_newer_history_is_left_alone(tmp_path):
    path, warnings = tmp_path / "history.jsonl", []
    path.write_text('{"version": 2}')
    history = History(warnings.append, path)
    history.add("RETURN 1")
    assert history.entries() == ["RETURN 1"]
    assert warnings == [f"Cannot keep the history in {path}: it has format version 2, so upgrade ontoshell."]
    assert path.read_text() == '{"version": 2}'


def test_an_unwritable_place_is_one_message(tmp_path):
    (tmp_path / "file").touch()
    warnings = []
    history, drafts = (
        History(warnings.append, tmp_path / "file/h"),
        Drafts(warnings.append, tmp_path / "file/d"),
    )
    for text in ("RETURN 1", "RETURN 2"):
        history.add(text)
        drafts.save([Draft(text)])
    drafts.close()
    assert history.entries() == ["RETURN 1", "RETURN 2"]
    assert [warning.split(" in ")[0] for warning in warnings] == [
        "Cannot keep the history",
        "Cannot keep drafts",
    ]


def test_a_full_disk_keeps_the_earlier_draft(tmp_path):
    program = f"""
import pathlib, resource
from ontoshell.config.drafts import Draft, Drafts
drafts = Drafts(print, pathlib.Path({str(tmp_path)!r}))
drafts.save([Draft("short")])
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
drafts.save([Draft("long " * 1000)])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("Cannot keep drafts")
    assert Drafts(pytest.fail, tmp_path).recover() == [Draft("short")]


def test_drafts_come_back_after_a_kill_but_not_from_a_live_process(tmp_path):
    program = f"""
import pathlib
from ontoshell.config.drafts import Draft, Drafts
drafts = Drafts(print, pathlib.Path({str(tmp_path)!r}))
drafts.save([Draft("MATCH (n) // 한글", "one", "g"), Draft("  ")])
print("saved", flush=True)
input()
"""
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        assert other.stdout.readline() == b"saved\n"
        assert Drafts(pytest.fail, tmp_path).recover() == []
        other.send_signal(signal.SIGKILL)
    mine = Drafts(pytest.fail, tmp_path)
    assert mine.recover() == [Draft("MATCH (n) // 한글", "one", "g")]
    assert Drafts(pytest.fail, tmp_path).recover() == []
    mine.close()
    assert [mode(file) for file in tmp_path.iterdir()] == [0o600]
    assert Drafts(pytest.fail, tmp_path).recover() == [Draft("MATCH (n) // 한글", "one", "g")]


def test_newer_drafts_are_left_alone(tmp_path):
    (tmp_path / "1.json").write_text('{"version": 9}')
    warnings = []
    assert Drafts(warnings.append, tmp_path).recover() == []
    assert "format version 9" in warnings[0]
    assert (tmp_path / "1.json").exists()
