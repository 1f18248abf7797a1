import json
import signal
import stat
import subprocess
import sys

import pytest

from ontoshell.config.drafts import Draft, Drafts
from ontoshell.config.history import KEPT_ENTRIES, History
from ontoshell.config.secrets import MASK, is_masked_from, masked, starred, without_passwords


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    ("text", "shown"),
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
        ("MATCH (d {class:'top secret '}) SET d.seen='yes'", None),
    ],
)
def test_passwords_are_masked_and_nothing_else(text, shown):
    assert without_passwords(text) == (shown or text)


def test_history_is_private_shared_and_without_passwords(tmp_path):
    path = tmp_path / "state" / "history.jsonl"
    first, second = History(pytest.fail, path), History(pytest.fail, path)
    first.add("RETURN '한글',\n  1\u2028")
    second.add(":param password => 'hunter2'")
    second.add(":param password => 'hunter2'")
    assert first.entries() == ["RETURN '한글',\n  1", f":param password => '{MASK}'"]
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
drafts.save([Draft("short", connection="db")])
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
drafts.save([Draft("long " * 1000)])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("Cannot keep drafts")
    assert Drafts(pytest.fail, tmp_path).recover("db") == [Draft("short", connection="db")]


def test_drafts_come_back_after_a_kill_but_not_from_a_live_process(tmp_path):
    program = f"""
import pathlib
from ontoshell.config.drafts import Draft, Drafts
drafts = Drafts(print, pathlib.Path({str(tmp_path)!r}))
drafts.save([Draft("MATCH (n) // 한글", "one", "g", connection="db"), Draft("  ")])
print("saved", flush=True)
input()
"""
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        assert other.stdout.readline() == b"saved\n"
        assert Drafts(pytest.fail, tmp_path).recover("db") == []
        other.send_signal(signal.SIGKILL)
    mine = Drafts(pytest.fail, tmp_path)
    assert mine.recover("db") == [Draft("MATCH (n) // 한글", "one", "g", connection="db")]
    assert Drafts(pytest.fail, tmp_path).recover("db") == []
    mine.close()
    assert [mode(file) for file in tmp_path.iterdir()] == [0o600]
    assert Drafts(pytest.fail, tmp_path).recover("db") == [
        Draft("MATCH (n) // 한글", "one", "g", connection="db")
    ]


def test_newer_drafts_are_left_alone(tmp_path):
    (tmp_path / "1.json").write_text('{"version": 9}')
    warnings = []
    assert Drafts(warnings.append, tmp_path).recover("db") == []
    assert "format version 9" in warnings[0]
    assert (tmp_path / "1.json").exists()


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("MATCH (d {class:'top secret '}) SET d.seen='yes'", None),
        ("CREATE ({a: 'my password: ', b: 'x', c: 'the secret=', d: 'y'})", None),
        ("WITH 1 AS secret MATCH (n) WHERE secret=n.id RETURN n", None),
        ("RETURN 'http://a:80','x@y'", None),
        ("// the secret\n'a' // it's\nRETURN 'b'", None),
        ("CREATE ({password: ''})", None),
        ("CREATE ({password: 'a\\'b', n: 'c'})", "CREATE ({password: '***', n: 'c'})"),
        ("SET u.`api_key` /* new */ =\n 'two\nlines'", "SET u.`api_key` /* new */ =\n '***'"),
        ("SET u['pwd'] = 'x'", "SET u['pwd'] = '***'"),
        (":param {dbPassword: 'x'}", ":param {dbPassword: '***'}"),
        (":connect host=db password=x user=me\nRETURN 1", ":connect host=db password=*** user=me\nRETURN 1"),
        (":connect postgresql://me:p'ss@db/x", ":connect postgresql://me:***@db/x"),
        ("LOAD CSV FROM 'ftp://me:x@h/a' AS r", "LOAD CSV FROM 'ftp://me:***@h/a' AS r"),
        ("// SET u.password = 'x'", "// SET u.password = '***'"),
        ("""RETURN '{"secret": "x"}'""", """RETURN '{"secret": "***"}'"""),
        # While a string is being typed
        ("SET u.pwd = 'hun\nRETURN 'a', 'b'", "SET u.pwd = '***\nRETURN 'a', 'b'"),
        ("SET u.name = 'Ad\nSET u.pwd = 'x', u.n = 'y'", "SET u.name = 'Ad\nSET u.pwd = '***', u.n = 'y'"),
    ],
)
def test_stored_text_is_masked_by_tokens(text, stored):
    assert masked(text) == (stored or text).replace("***", MASK)
    assert masked(masked(text)) == masked(text)


def test_the_history_tells_its_masks_from_stars_that_were_typed(tmp_path):
    path = tmp_path / "history.jsonl"
    damaged = "MATCH (d {class:'top secret '***'yes'"
    path.write_text("\n".join(map(json.dumps, [{"version": 1}, damaged, "RETURN '***'"])))
    History(pytest.fail, path).add("CREATE ({stars: '***', pwd: 'hunter2'})")
    assert History(pytest.fail, path).entries() == [
        damaged.replace("***", MASK),
        "RETURN '***'",
        f"CREATE ({{stars: '***', pwd: '{MASK}'}})",
    ]
    assert "hunter2" not in path.read_text()


def test_a_run_has_its_connection_duration_and_outcome_whoever_writes_in_between(tmp_path):
    one, other = History(pytest.fail, tmp_path / "h"), History(pytest.fail, tmp_path / "h")
    slow = one.add("RETURN 1", "staging")
    other.finish(other.add("RETURN 2", "production"), 0.5, "failed")
    one.finish(slow, 12.0, "ok")
    assert [(run.text, run.connection, run.seconds, run.outcome) for run in other.runs()] == [
        ("RETURN 1", "staging", 12.0, "ok"),
        ("RETURN 2", "production", 0.5, "failed"),
    ]


def test_drafts_wait_for_their_own_connection(tmp_path):
    left = Drafts(pytest.fail, tmp_path)
    left.save([Draft("A", connection="demo"), Draft("B", connection="production")])
    left.close()
    drafts = Drafts(pytest.fail, tmp_path)
    assert [draft.text for draft in drafts.recover("production")] == ["B"]
    assert [draft.text for draft in drafts.left_over()] == ["A"]
    assert [draft.text for draft in drafts.recover("demo")] == ["A"]
    drafts.close()
    assert [draft.text for draft in Drafts(pytest.fail, tmp_path).left_over()] == ["B", "A"]


def test_drafts_of_version_1_go_where_their_graph_is_and_their_masks_are_known(tmp_path):
    original = "MATCH (d {class:'top secret '}) SET d.seen='yes'"
    damaged = "MATCH (d {class:'top secret '***'yes'"
    stored = [
        {"text": text, "title": "", "graph": graph, "path": None}
        for text, graph in [(damaged, "default"), ("RETURN 1", "demo")]
    ]
    (tmp_path / "1.json").write_text(json.dumps({"version": 1, "drafts": stored}))
    [draft] = Drafts(pytest.fail, tmp_path).recover("production", lambda: ["default"])
    assert (starred(draft.text), MASK in draft.text, draft.connection) == (damaged, True, "production")
    assert is_masked_from(draft.text, original)
    assert not is_masked_from(draft.text, original.replace("MATCH", "MERGE"))
    assert Drafts(pytest.fail, tmp_path).recover("demo", lambda: ["demo"])[0].text == "RETURN 1"
