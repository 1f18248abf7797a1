import re
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy
import pandas
import pytest

import ontoshell

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"
MANY = "UNWIND $numbers AS n RETURN n", {"numbers": range(1, 9001)}


@pytest.fixture
def session(dsn):
    with ontoshell.connect(dsn) as opened:
        yield opened


def count(session, label):
    return next(session.run(f"MATCH (n:{label}) RETURN count(n) AS n"))["n"]


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def examples():
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    assert len(blocks) == 4
    return "\n".join(blocks)


def test_the_manuals_examples_run_on_each_engine(dsn):
    exec(examples().replace('"embedded:./graphs"', repr(dsn)), {})
    with ontoshell.connect(dsn) as session:
        names = [row["name"] for row in session.run("MATCH (p:Person) RETURN p.name AS name ORDER BY name")]
        assert (names, count(session, "Reading")) == (["Ada Lovelace", "Edsger", "Grace"], 0)


def test_an_embedded_server_works_from_a_thread_and_stops_at_exit_with_signals_untouched(server_folder):
    code = """
import signal, ontoshell
from concurrent.futures import ThreadPoolExecutor
handlers = lambda: [signal.getsignal(each) for each in signal.valid_signals()]
before = handlers()
session = ThreadPoolExecutor().submit(ontoshell.connect, "embedded:./graphs").result()
rows = session.run("UNWIND range(1, 9000) AS n RETURN n")
print(next(rows), handlers() == before)
"""
    assert python(code, cwd=server_folder) == "{'n': 1} True"
    assert not list(server_folder.rglob("postmaster.pid"))


def test_importing_loads_nothing_else():
    code = "import sys; had = set(sys.modules); import ontoshell; print(set(sys.modules) - had)"
    assert python(code) == "{'ontoshell'}"


def test_each_public_name_is_there_and_in_the_manual():
    for name in ontoshell.__all__:
        assert getattr(ontoshell, name).__name__ == name
        assert re.search(rf"`{name}\b", MANUAL.read_text()), name
    assert ontoshell.Result.__module__ == "ontoshell.api.result"
    assert not hasattr(ontoshell, "Database")


def test_a_write_has_committed_on_return(session, dsn):
    session.run("CREATE (:Kept {n: 1}) RETURN 1 AS one;")
    with ontoshell.connect(dsn, read_only=True) as other:
        assert count(other, "Kept") == 1
        assert not other.estimate("CREATE (:Kept)").would_run
        with pytest.raises(ontoshell.StatementError, match="read-only"):
            other.run("CREATE (:Kept)")


def test_allow_is_for_one_statement(session):
    session.run("UNWIND $numbers AS n CREATE (:N {n: n})", {"numbers": range(1500)})
    product = "MATCH (a:N), (b:N) RETURN a.n AS a, b.n AS b"
    with pytest.raises(ontoshell.Held, match="pass allow=") as held:
        session.run(product)
    codes = [finding.code for finding in held.value.findings]
    assert "cartesian-product" in codes
    assert session.estimate(product).rows == pytest.approx(1500**2, rel=0.2)
    assert next(session.run(f"{product} LIMIT 1500000", allow=codes)).keys() == {"a", "b"}
    with pytest.raises(ontoshell.Held):
        session.run(product)
    with pytest.raises(ontoshell.UsageError, match="cartesian-product"):
        session.run(product, allow=["cartesian-prodcut"])


def test_a_statement_may_run_while_another_is_being_read(session):
    rows = session.run(*MANY)
    assert next(rows) == {"n": 1}
    assert list(session.run("RETURN 2 AS two")) == [{"two": 2}]
    assert [row["n"] for row in rows] == list(range(2, 9001))


def test_a_transaction_commits_or_rolls_back(session):
    with session.transaction():
        session.run("CREATE (:T {n: 1})")
        assert next(session.run(*MANY)) == {"n": 1}  # left half read
        with pytest.raises(ontoshell.StatementError):
            session.run("RETURN (")
        unread = session.run(*MANY)
    assert len(list(unread)) == 9000
    with pytest.raises(KeyError), session.transaction():
        session.run("CREATE (:T {n: 2})")
        unread = session.run(*MANY)
        raise KeyError
    assert count(session, "T") == 1


def test_a_failure_that_is_caught_does_not_commit_the_rest(builtin_database):
    with ontoshell.connect(builtin_database) as session:
        with pytest.raises(ontoshell.StatementError, match="rolled back"), session.transaction():
            session.run("CREATE (:T {n: 0})")
            with pytest.raises(ontoshell.StatementError, match="zero"):
                session.run("MATCH (t:T) SET t.n = 1 / t.n")
        assert count(session, "T") == 0


def test_rows_that_closing_cut_off_are_not_taken_for_all(builtin_database):
    with ontoshell.connect(builtin_database) as session:
        short = session.run("RETURN 1 AS n")
        long = session.run("UNWIND range(1, 200000) AS n RETURN n")
    assert list(short) == [{"n": 1}]
    with pytest.raises(ontoshell.UsageError, match="closed before all the rows"):
        list(long)
    with pytest.raises(ontoshell.UsageError, match="closed"):
        session.run("RETURN 1")


def test_an_error_has_its_place_and_fix(session):
    text = "MATCH (p) RETRUN p"
    with pytest.raises(ontoshell.StatementError) as raised:
        session.run(text)
    assert (raised.value.span, raised.value.fix.apply(text)) == ((10, 16), "MATCH (p) RETURN p")
    with pytest.raises(ontoshell.StatementError, match=r"^No value for \$x\.$"):
        session.run("RETURN $x")


def test_numbers_of_other_libraries_are_parameters_on_each_engine(session):
    given = {"a": numpy.int32(3), "b": numpy.float32(0.5), "c": Decimal("2.25"), "d": numpy.bool_(True)}
    [row] = session.run("RETURN $a AS a, $b AS b, $c AS c, $d AS d", given)
    assert row == {"a": 3, "b": 0.5, "c": 2.25, "d": True}


def test_pythons_values_are_the_cypher_ones(builtin_database):
    cases = {
        "date('2024-02-29')": date(2024, 2, 29),
        "localtime('12:30')": time(12, 30),
        "time('12:30Z')": time(12, 30, tzinfo=UTC),
        "localdatetime('2024-02-29T01:02:03.5')": datetime(2024, 2, 29, 1, 2, 3, 500000),
        "datetime('2024-02-29T01:02Z')": datetime(2024, 2, 29, 1, 2, tzinfo=UTC),
        "datetime('2024-07-01T12:00[Europe/Oslo]')": datetime(2024, 7, 1, 12, tzinfo=ZoneInfo("Europe/Oslo")),
        "duration('P2DT1.5S')": timedelta(days=2, seconds=1.5),
        "duration('PT-0.25S')": timedelta(seconds=-0.25),
        "duration('PT0.000000007S')": numpy.timedelta64(7, "ns"),
        "localdatetime('2020-01-02T03:04:05')": numpy.datetime64("2020-01-02T03:04:05", "ns"),
        "localdatetime('2020-01-02T03:04')": numpy.datetime64("2020-01-02T03:04", "ns"),
        "duration('PT1H40S')": timedelta(seconds=3640),
        "date('2020-01-02')": numpy.datetime64("2020-01-02"),
        "localdatetime('2020-01-02T03:04:05.000000006')": numpy.datetime64("2020-01-02T03:04:05.000000006"),
        "localdatetime('2021-01-02T03:04')": pandas.Timestamp("2021-01-02 03:04"),
        "[null, null, null]": (pandas.NA, pandas.NaT, numpy.datetime64("NaT", "ns")),
        "[[1, 2], [3, 4]]": numpy.array([[1, 2], [3, 4]]),
        "[7, 7.0, 'x']": [Decimal(7), Decimal("7.0"), numpy.str_("x")],
    }
    with ontoshell.connect(builtin_database) as session:
        for written, value in cases.items():
            [row] = session.run(f"RETURN $v AS given, {written} AS written", {"v": value})
            assert repr(row["given"]) == repr(row["written"])
        for value, cause in ((2**63, "64 bits"), (b"x", "bytes"), ({1: 2}, "keys"), (1j, "complex")):
            with pytest.raises(ontoshell.StatementError, match=rf"\$v has no Cypher value.*{cause}"):
                session.run("RETURN $v", {"v": value})
