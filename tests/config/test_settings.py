import re

import pytest

from ontoshell.config.durations import parse_duration
from ontoshell.config.settings import ConnectionSettings, Settings, load_settings
from ontoshell.model.assessment import Thresholds
from ontoshell.model.errors import UsageError

EVERYTHING = """\
version = 1
default_connection = "work"
theme = "Light"
editing_mode = "vi"
row_cap = 500

[thresholds]
rows = 5e6
changed = 0

[keys]
run = ["F9", "ctrl+g"]
tab.close = "f4"

[connections.work]
dsn = "host=db dbname=그래프"
graph = "people"
allow = ["no-index"]
read_only = true
timeout = "1.5m"
role = "analyst"

[connections.local]
dsn = "embedded:data"
"""


def load(tmp_path, content):
    path = tmp_path / "settings.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(path)


def test_no_file_gives_the_defaults(tmp_path):
    assert load_settings(tmp_path / "absent.toml") == Settings()


@pytest.mark.parametrize("content", [EVERYTHING, "\ufeff" + EVERYTHING.replace("\n", "\r\n")])
def test_every_key_is_read(tmp_path, content):
    assert load(tmp_path, content) == Settings(
        default_connection="work",
        connections={
            "work": ConnectionSettings(
                "host=db dbname=그래프", "people", ("no-index",), read_only=True, timeout=90, role="analyst"
            ),
            "local": ConnectionSettings(f"embedded:{tmp_path}/data"),
        },
        thresholds=Thresholds(rows=5_000_000, changed=0),
        theme="light",
        keys={"run": "f9,ctrl+g", "tab.close": "f4"},
        editing_mode="vi",
        row_cap=500,
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("them = 'dark'", "'them' is not a known key; did you mean 'theme'?"),
        ("[thresholds]\nrow = 5", "'thresholds.row' is not a known key; did you mean 'rows'?"),
        ("[thresholds]\nrows = true", "'thresholds.rows' must be a whole number"),
        ("[connections.a]\ngraph = 'g'", "'connections.a.dsn' is missing"),
        ("[connections]\na = 'x'", "'connections.a' must be a table"),
        ("[connections.a]\ndsn = ''\nread_only = 'yes'", "'connections.a.read_only' must be true or false"),
        ("[connections.a]\ndsn = ''\ntimeout = 'soon'", "'soon' is not a length of time"),
        ("default_connection = 'b'", "there is no [connections.b]"),
        ("theme = 'pink'", "choose from dark, high-contrast, light"),
        ("version = 2\nnew_key = 1", "has format version 2, and this ontoshell reads up to 1"),
        ("theme = dark", "line 1"),
        ("theme = 'dark'".encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        load(tmp_path, content)


def test_an_unknown_connection_suggests_the_nearest(tmp_path):
    with pytest.raises(UsageError, match="did you mean 'work'"):
        load(tmp_path, EVERYTHING).connection("wrok")


@pytest.mark.parametrize(
    ("written", "seconds"), [("30s", 30), ("250 MS", 0.25), ("2min", 120), (5, 5), ("0", 0)]
)
def test_durations(written, seconds):
    assert parse_duration(written) == seconds


@pytest.mark.parametrize("written", ["", "-1s", "1,5s", "3 days", "1000h", True])
def test_bad_durations(written):
    with pytest.raises(ValueError, match="is not"):
        parse_duration(written)
