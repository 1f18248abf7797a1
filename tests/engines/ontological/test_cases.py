"""The guard against the recorded cases, without the extension and with it."""

import pytest

from ontoshell.engines.ontological.misreadings.evidence import PROBES, Build
from ontoshell.model.errors import StatementError
from tests.support.misreadings import EVERYDAY, MISREAD, REFUSED, case_id, held, offline_for

GRAPH = "default"
# The engine itself mends these. The last can't happen at all, so there is nothing to say about it.
MENDED = ("unaliased-columns-collide", "write-return-star-is-null", "repeated-read-is-stale")
FORESEEN = [case for case in MISREAD if case["known_from"] != "data" and case["kind"] != MENDED[-1]]
REWRITTEN = [case for case in MISREAD if "rewrite" in case]


def rewrites(case):
    return [case["rewrite"]] if isinstance(case["rewrite"], str) else case["rewrite"]


def with_all_fixes(text, findings_of):
    for _ in range(5):
        fix = next((finding.fix for finding in findings_of(text) if finding.fix), None)
        if fix is None:
            return text
        text = fix.apply(text)
    raise AssertionError(f"the fixes never end: {text}")


FIXED = [
    case
    for case in FORESEEN
    if any(finding.fix for finding in offline_for(case).findings(case["statement"], case.get("params")))
]


def assert_caught(case, findings):
    caught = held(findings) if case["harm"] == "data" else findings
    assert caught, case["what"]
    for finding in findings:
        assert finding.code.startswith("misread-")
        assert 0 <= finding.span.start < finding.span.end <= len(case["statement"])


def rows(engine, text, parameters=None, graph=GRAPH):
    with engine.run(graph, text, parameters or {}) as result:
        return [dict(zip(result.columns, row, strict=True)) for row in result]


def set_up(engine, case):
    for text in case["setup"]:
        rows(engine, text)
    if "other_graph" in case:
        engine.create_graph("h")
        for text in case["other_graph"]:
            rows(engine, text, graph="h")


def assert_outcome(engine, case, answer, expected):
    for text in case.get("then", ()):
        rows(engine, text)
    if "check" in case:
        answer = rows(engine, case["check"], graph=case.get("check_graph", GRAPH).replace("g", GRAPH))
    if "order by" in case.get("check", case["statement"]).lower():
        assert answer == expected
    else:
        assert len(answer) == len(expected)
        assert all(answer.count(row) == expected.count(row) for row in expected), answer


class TestWithoutTheExtension:
    @pytest.mark.parametrize("case", FORESEEN, ids=case_id)
    def test_a_foreseeable_misreading_is_caught(self, case):
        assert_caught(case, offline_for(case).findings(case["statement"], case.get("params")))

    @pytest.mark.parametrize("case", EVERYDAY, ids=case_id)
    def test_an_everyday_statement_gets_no_finding(self, case):
        assert offline_for(case).findings(case["statement"], case.get("params")) == []

    @pytest.mark.parametrize("case", REWRITTEN, ids=case_id)
    def test_a_recorded_rewrite_is_not_held(self, case):
        guard = offline_for(case)
        for text in rewrites(case):
            assert held(guard.findings(text, case.get("params"))) == []
            guard.apply(text, case.get("params"))


class TestOnTheExtension:
    @pytest.mark.parametrize("case", FORESEEN, ids=case_id)
    def test_it_is_caught_as_it_is_without_a_server(self, extension, case):
        set_up(extension, case)
        assert extension.check(case["statement"]).ok
        findings = extension.findings(GRAPH, case["statement"], case.get("params", {}))
        assert_caught(case, findings)
        expected = offline_for(case).findings(case["statement"], case.get("params"))
        assert [(each.code, each.span) for each in findings] == [(each.code, each.span) for each in expected]

    @pytest.mark.parametrize("case", [case for case in MISREAD if case["kind"] in MENDED], ids=case_id)
    def test_what_the_engine_mends_gives_the_standard_answer(self, extension, case):
        set_up(extension, case)
        assert_outcome(extension, case, rows(extension, case["statement"]), case["cypher_gives"])

    @pytest.mark.parametrize("case", EVERYDAY, ids=case_id)
    def test_an_everyday_statement_runs_unasked_and_rightly(self, extension, case):
        set_up(extension, case)
        assert extension.findings(GRAPH, case["statement"], case.get("params", {})) == []
        answer = rows(extension, case["statement"], case.get("params"))
        assert_outcome(extension, case, answer, case["gives"])

    @pytest.mark.parametrize("case", REWRITTEN, ids=case_id)
    def test_a_recorded_rewrite_runs_unasked_and_rightly(self, extension, case):
        set_up(extension, case)
        for text in rewrites(case):
            assert held(extension.findings(GRAPH, text, case.get("params", {}))) == []
            answer = rows(extension, text, case.get("params"))
        assert_outcome(extension, case, answer, case["cypher_gives"])

    @pytest.mark.parametrize("case", FIXED, ids=case_id)
    def test_the_offered_fix_runs_unasked_and_rightly(self, extension, case):
        set_up(extension, case)
        parameters = case.get("params", {})
        text = with_all_fixes(case["statement"], lambda text: extension.findings(GRAPH, text, parameters))
        assert held(extension.findings(GRAPH, text, parameters)) == []
        assert_outcome(extension, case, rows(extension, text, parameters), case["cypher_gives"])

    @pytest.mark.parametrize("case", REFUSED, ids=case_id)
    def test_a_refusal_is_explained_in_cyphers_terms(self, extension, case):
        set_up(extension, case)
        if case["statement"].endswith(";"):
            assert rows(extension, case["statement"]) == [{"x": 1}]
            return
        with pytest.raises(StatementError) as refused:
            rows(extension, case["statement"], case.get("params"))
        assert refused.value.__cause__.sqlstate == case["raises"]
        message = refused.value.message
        assert "Ontological" in message or "DETACH DELETE" in message
        assert not any(word in message for word in ("offset", "og_data", "SELECT", "does not exist", "\n"))

    @pytest.mark.parametrize("name", PROBES)
    def test_every_probe_runs_and_finds_its_fault(self, extension, name):
        assert Build(extension.connection)._is_mended(GRAPH, PROBES[name]) is False
