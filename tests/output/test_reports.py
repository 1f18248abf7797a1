import pytest

from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import CypherSyntaxError, StatementError, TimedOut
from ontoshell.model.findings import Edit, Finding, Fix, Severity, Span
from ontoshell.model.plans import Actuals, PlanNode
from ontoshell.model.results import Check
from ontoshell.output.plans import plan_text
from ontoshell.output.records import assessment_record
from ontoshell.output.reports import Source, counters_text, error_text, estimate_text, with_excerpts_fitted
from ontoshell.output.text import wrapped


def test_the_caret_is_under_the_fault_after_wide_text_and_tabs():
    text = "MATCH (n)\r\n\tRETURN '한글', oops\r\nLIMIT 1"
    error = CypherSyntaxError("No such variable.", Span(text.index("oops"), text.index("oops") + 4))
    assert error_text(error, text, Source("a.cypher", 10, 5)).splitlines() == [
        "a.cypher:11:15: error: No such variable.",
        "      RETURN '한글', oops",
        "                     ^^^^",
    ]


def test_a_statement_that_starts_mid_line_shows_the_whole_line():
    error = CypherSyntaxError("Expected more.", Span(6, 6))
    assert error_text(error, "RETURN", Source("a", 1, 11, "RETURN 1; ")).splitlines() == [
        "a:1:17: error: Expected more.",
        "  RETURN 1; RETURN",
        "                  ^",
    ]


def test_a_huge_line_is_cut_around_the_fault():
    _, line, carets = error_text(
        CypherSyntaxError("x", Span(5000, 5001)), "a" * 5000 + "\x1b" + "b" * 5000
    ).split("\n")
    assert len(line) < 200
    assert line[carets.index("^") :].startswith("\\u001bb")


def test_an_error_without_a_span_points_at_its_statement():
    assert error_text(TimedOut("Too slow."), "RETURN 1", Source("a", 3, 1)) == "a:3:1: error: Too slow."


def test_counters():
    counters = {"nodes-created": 1200, "properties-set": 1, "indexes-added": 1}
    assert counters_text(counters) == "1,200 nodes created, 1 property set, 1 index added"


def test_an_estimate_names_the_planners_figure_and_a_guess():
    assessment = Assessment("", Check(), (), 4200, 1, 35, missing_parameters=("a",))
    assert estimate_text(assessment) == "about 4,200 rows (planner: 1), cost 35, a guess without $a"


def test_a_profiled_plan():
    scan = PlanNode("scan :P (a)", "Seq Scan", 10, 5, 0.75, True, actuals=Actuals(400, 1, 30, 30, 8, 40.0))
    root = PlanNode("sort", "Sort", 10, 9, 0.25, actuals=Actuals(400, 1, 10, 40, 0), children=(scan,))
    assert plan_text(root).splitlines() == [
        "step            rows  cost  actual  own time  pages  share",
        "sort              10     9     400     10 ms      0  ██▌",
        "└─ scan :P (a)    10     5     400     30 ms      8  ███████▌    hot spot, 40× more rows",
    ]
    assert plan_text(root, 88) == plan_text(root)
    assert plan_text(root, 80).splitlines() == [
        "step           rows  actual  own time  share",
        "sort             10     400     10 ms  █▎",
        "└ scan :P (a)    10     400     30 ms  ███▊   ◆ ▲40×",
    ]


@pytest.mark.parametrize(
    ("before", "after", "line", "carets"),
    [
        ("a ", " b", "a FAULT b", "  ^^^^^"),
        ("a ", " " + "b" * 30, "a FAULT bbbbbbbbb…", "  ^^^^^"),
        ("a" * 30 + " ", "", "…aaaaaaaaaaa FAULT", "             ^^^^^"),
        ("한" * 20 + " ", " " + "b" * 30, "…한한 FAULT bbbbb…", "      ^^^^^"),
    ],
)
def test_an_excerpt_is_cut_to_the_terminal_around_its_fault(before, after, line, carets):
    error = StatementError("Bad.", Span(len(before), len(before) + 5))
    report = with_excerpts_fitted(error_text(error, f"{before}FAULT{after}"), 20)
    assert report == f"error: Bad.\n  {line}\n  {carets}"


def test_only_prose_is_wrapped():
    text = "hint: no-limit on a long line\n  RETURN 'a b c d e f g'\na  b c d e f g h i j k"
    assert wrapped(text, 12).split("\n") == ["hint:", "no-limit on", "a long line", *text.split("\n")[1:]]


def test_a_findings_record_has_its_place_in_the_file_and_the_rewritten_text():
    fix = Fix("Use :Person", (Edit(Span(10, 15), "Person"),))
    finding = Finding("unknown-label", Severity.HINT, "No :Persn.", Span(10, 15), fix)
    record = assessment_record(Assessment("MATCH\n(nn:Persn) RETURN 1", Check(), (finding,)), Source("a", 4))
    assert (record["would_run"], record["advice"]) == (True, [])
    assert record["findings"] == [
        {
            "code": "unknown-label",
            "severity": "hint",
            "message": "No :Persn.",
            "position": {"file": "a", "line": 5, "column": 5, "end_line": 5, "end_column": 10},
            "fix": {"title": "Use :Person", "rewrite": "MATCH\n(nn:Person) RETURN 1", "statement": None},
        }
    ]


def test_a_quoted_line_shows_no_password():
    text = "CREATE (:U {password: 'hunter2'} x)"
    assert error_text(CypherSyntaxError("No.", Span(33, 34)), text).splitlines()[1:] == [
        "  CREATE (:U {password: '*******'} x)",
        "                                   ^",
    ]
