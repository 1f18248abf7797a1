import pytest

from tests.cli.command import script

NUMBERS = "MATCH (p:P) RETURN p.n AS n ORDER BY n"
HELD = "MATCH (a:P), (b:P) RETURN a.n AS a, b.n AS b"


def stored(dsn, *options):
    return [row["n"] for row in script(dsn, NUMBERS, *options).rows]


def lines(*pieces):
    """A number stands for the statement that stores it."""
    return ";\n".join(f"CREATE (:P {{n: {piece}}})" if isinstance(piece, int) else piece for piece in pieces)


def test_commit_and_rollback(dsn):
    outcome = script(dsn, lines(":BEGIN", 1, ":commit", ":begin", 2, ":Rollback", NUMBERS))
    assert (outcome.code, outcome.rows) == (0, [{"n": 1}])


def test_a_failure_undoes_its_whole_transaction(dsn):
    code, _, err = script(dsn, lines(1, ":begin", 2, "RETURN (", 3, ":commit", 4))
    assert (code, stored(dsn)) == (1, [1])
    assert "rolled back" in err


def test_fail_at_end_skips_to_the_transactions_end_and_says_so(dsn):
    text = lines(":begin", 1, "RETURN (", 2, ":param n => 4", 3, ":commit", "CREATE (:P {n: $n})")
    code, _, err = script(dsn, text, "--fail-at-end")
    assert (code, stored(dsn)) == (1, [4])
    assert "<stdin>:7:1: Skipped 2 statements" in err


def test_a_hold_undoes_its_transaction_too(builtin_database):
    script(builtin_database, "UNWIND range(1, 200) AS n CREATE (:P {n: n})")
    assert script(builtin_database, lines(":begin", 0, HELD, -1, ":commit"), "--fail-at-end").code == 4
    assert stored(builtin_database)[0] == 1


def test_a_transaction_left_open_is_rolled_back_and_is_a_failure(dsn):
    code, _, err = script(dsn, lines(":begin", 1, ":sessions other", ":exit"))
    assert (code, stored(dsn)) == (1, [])
    assert "left open, so it was rolled back" in err


def test_after_a_failed_begin_nothing_runs_in_autocommit(builtin_database):
    assert script(builtin_database, lines(":begin now", 1, ":commit", 2), "--fail-at-end").code == 1
    assert stored(builtin_database) == [2]


def test_after_a_failed_use_nothing_runs_on_the_wrong_graph(builtin_database):
    text = lines(":graphs create other", ":use othr", 1, ":use other", 2)
    assert script(builtin_database, text, "--fail-at-end").code == 1
    assert (stored(builtin_database), stored(builtin_database, "--graph=other")) == ([], [2])


@pytest.mark.parametrize(
    ("last", "code", "kept"), [(3, 0, [1, 2, 3]), ("RETURN (", 1, []), (":exit 5", 5, [])]
)
def test_a_single_transaction_is_all_or_nothing(builtin_database, last, code, kept):
    text = lines(1, ":begin", 2, ":commit", last)
    assert script(builtin_database, text, "--single-transaction", "--fail-at-end").code == code
    assert stored(builtin_database) == kept
