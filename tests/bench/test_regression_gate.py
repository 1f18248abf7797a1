import json
import os
import subprocess

import pytest

from ontoshell.bench.gate import compare_with_baseline
from ontoshell.bench.results import BenchResult, Cell, QuestionResult, Status, TargetResult, Timing
from tests.bench.suites import FRIENDS, bench, fill, question
from tests.cli.command import COMMAND, ontoshell, script

SAVE = ("--save-baseline", "base.json", "--reason", "first")
COMPARE = ("--compare-baseline", "base.json", "--no-latency-gate")
STEADY = [9.9, 10, 10, 10, 10.1]


def result(samples=STEADY, pages=100, floor=0.1, target="t", variant="v", params="{}", status=Status.OK):
    cell = Cell(variant, target, "sql", "", status, "", samples, [1], ["answer"], [pages], ["plan"])
    targets = [TargetResult(target, floors_ms={"sql": floor})]
    return BenchResult("", "", {}, {"max_page_growth": 1.1}, targets, [QuestionResult("q", [params], [cell])])


def failures(now, then, latency=True):
    return compare_with_baseline(now, then, gate_latency=latency).failures


def test_the_figures_of_a_timing():
    assert Timing.of(list(range(101))) == (50, 95, 50)


def test_latency_fails_only_past_the_factor_and_the_noise():
    slower = result([13] * 5)
    assert failures(slower, result()) == ["q: v on t is slower: its latency is 13.00 ms, up from 10.00 ms."]
    assert failures(slower, result(), latency=False) == []
    assert failures(result([11.9] * 5), result()) == []
    assert failures(result([9, 10, 13, 16, 17]), result()) == []
    assert failures(result([13] * 5, floor=4), result()) == []


def test_pages_fail_past_the_threshold():
    assert failures(result(pages=110), result()) == []
    assert failures(result(pages=111), result()) == ["q: v on t touches 111 pages, up from 100."]


@pytest.mark.parametrize(
    ("other", "fault"),
    [
        ({"target": "u"}, "The target u is"),
        ({"variant": "w"}, "q: w on t is"),
        ({"params": "{n: 1}"}, "for other parameters"),
        ({"status": Status.TIMEOUT}, "cannot be compared"),
    ],
)
def test_what_cannot_be_compared_fails_on_either_side(other, fault):
    assert fault in " ".join(failures(result(**other), result()))
    assert fault in " ".join(failures(result(), result(**other)))


def test_a_dropped_index_fails_on_pages_and_is_a_changed_plan(builtin_database, tmp_path):
    targets = {"mine": fill(builtin_database, 5000)}
    script(builtin_database, "CREATE INDEX by_val FOR (p:P) ON (p.val)")
    assert bench(tmp_path, targets, FRIENDS, *SAVE)[0].code == 0
    saved = (tmp_path / "base.json").read_bytes()
    assert bench(tmp_path, targets, FRIENDS, *COMPARE)[0].code == 0
    script(builtin_database, "DROP INDEX by_val")
    outcome, _ = bench(tmp_path, targets, FRIENDS, *COMPARE)
    assert outcome.code == 1
    assert "regression: friends: inline on mine touches" in outcome.out
    assert "inline on mine has a changed plan" in outcome.out
    assert (tmp_path / "base.json").read_bytes() == saved


def test_a_missing_entry_a_changed_answer_and_other_data_fail(builtin_database, tmp_path):
    targets = {"mine": fill(builtin_database)}
    bench(tmp_path, targets, FRIENDS + question("old", "RETURN 1"), *SAVE)
    script(builtin_database, "MATCH (a:P {val: 2}), (b:P {val: 9}) CREATE (a)-[:K]->(b)")
    outcome, raw = bench(tmp_path, targets, FRIENDS + question("new", "RETURN 1"), *COMPARE)
    assert outcome.code == 1
    assert [failure for failure in raw["gate"]["failures"] if "pages" not in failure] == [
        "The baseline is for other data on mine: [:K] 60 then, 61 now.",
        "The question new is missing from the baseline.",
        "The question old is in the baseline, but missing from this run.",
        "friends: inline on mine gives a changed answer for {start: 2}.",
        "friends: where on mine gives a changed answer for {start: 2}.",
    ]


def test_a_baseline_changes_only_on_purpose(builtin_database, tmp_path):
    bench(tmp_path, {"mine": builtin_database}, question("one", "RETURN 1"), *SAVE)
    saved = (tmp_path / "base.json").read_text()
    assert json.loads(saved)["reason"] == "first"
    assert ontoshell("bench", "suite.toml", "--save-baseline", "base.json", cwd=tmp_path).code == 2
    assert ontoshell("bench", "suite.toml", "--output", "base.json", cwd=tmp_path).code == 2
    outcome, _ = bench(tmp_path, {"mine": builtin_database}, question("one", "RETURN 1", "RETURN 2"), *SAVE)
    assert (outcome.code, (tmp_path / "base.json").read_text()) == (1, saved)
    assert "was not saved" in outcome.err


@pytest.mark.parametrize("options", [["--output", "./suite.toml"], ["--output", "out", "--markdown", "out"]])
def test_no_output_overwrites_the_suite_or_another_output(tmp_path, options):
    code, _, err = ontoshell("bench", "suite.toml", *options, cwd=tmp_path)
    assert code == 2
    assert "is named twice" in err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_costs_neither_the_report_nor_the_old_baseline(builtin_database, tmp_path):
    bench(tmp_path, {"mine": builtin_database}, question("one", "RETURN 1"))
    code, out, err = ontoshell("bench", "result.json", "--markdown", "/dev/full", cwd=tmp_path)
    assert (code, err) == (1, "error: Cannot write /dev/full: No space left on device.\n")
    assert "Passed." in out
    (tmp_path / "base.json").write_text("old")
    without_room = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *COMMAND, "bench", "result.json", *SAVE]
    saving = subprocess.run(without_room, cwd=tmp_path, capture_output=True, text=True)
    assert (saving.returncode, saving.stderr) == (1, "error: Cannot write base.json: File too large.\n")
    assert (tmp_path / "base.json").read_text() == "old"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read base.json"),
        ("[]", "is not a result"),
        ('{"format": "ontoshell-bench", "version": 2}', "upgrade ontoshell"),
    ],
)
def test_an_unusable_baseline_fails(tmp_path, content, message):
    if content:
        (tmp_path / "base.json").write_text(content)
    code, _, err = ontoshell("bench", "suite.toml", *COMPARE, cwd=tmp_path)
    assert code != 0
    assert message in err
