"""Hints on schemas and replies that the test graph doesn't have."""

import re
from pathlib import Path

import pytest

from ontoshell.cypher.parser import parse
from ontoshell.cypher.semantics import resolve
from ontoshell.model.assessment import Thresholds
from ontoshell.model.results import Check
from ontoshell.model.schema import LabelInfo, Link, PropertyInfo, Schema, TypeInfo
from ontoshell.tuning.estimator import Estimator
from ontoshell.tuning.rules.codes import FINDING_CODES
from ontoshell.tuning.rules.schema_hints import schema_findings

ZOO = Schema(
    labels=(
        LabelInfo("Animal", 900, (PropertyInfo("name"),), stale_statistics=True),
        LabelInfo(
            "Bird", 90, (PropertyInfo("name"), PropertyInfo("span")), ("Animal",), stale_statistics=True
        ),
    ),
    types=(TypeInfo("EATS", 5, links=(Link("Bird", "Animal", 5), Link("Animal", "Animal", 5))),),
    node_count=900,
)


def hints(text, schema=ZOO, only_typos=False):
    return schema_findings(text, resolve(parse(text)), schema, only_typos=only_typos)


def test_stale_statistics_are_named_once_and_only_where_they_matter():
    (found,) = hints("MATCH (a:Animal)-[:EATS]->(:Animal), (b:Bird) RETURN a")
    assert (found.code, found.fix.statement) == ("stale-statistics", ":analyze Animal")


def test_a_label_has_its_subtypes_properties():
    assert [found.code for found in hints("MATCH (a:Animal) RETURN a.span")] == ["stale-statistics"]


def test_a_scripts_write_is_told_of_near_misses_only():
    assert hints("MATCH (n:Leftover) DELETE n", only_typos=True) == []
    assert [found.code for found in hints("MATCH (n:Brid) DELETE n", only_typos=True)] == ["unknown-label"]


def test_an_empty_graph_raises_no_hint():
    assert hints("MATCH (a:Person)-[:KNOWS]->(b) RETURN b.name", Schema()) == []


@pytest.mark.parametrize(("write", "severity", "rows"), [(True, "warning", None), (False, "hint", 20)])
def test_text_that_only_the_server_reads_is_said_to_be_unread(net, monkeypatch, write, severity, rows):
    explain = net.explain
    monkeypatch.setattr(net, "check", lambda text: Check(write=write))
    monkeypatch.setattr(
        net, "explain", lambda graph, text, values: explain(graph, "MATCH (t:Team) RETURN t", {})
    )
    assessment = Estimator(Thresholds()).assess(net, "default", "SOME LATER SYNTAX", {}, engine_advice=False)
    assert [(found.code, found.severity) for found in assessment.findings] == [("unreadable", severity)]
    assert assessment.estimated_rows == rows


def test_the_docs_list_exactly_the_codes():
    page = (Path(__file__).parents[2] / "docs" / "findings.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `([a-z][a-z-]*)` \|", page, re.MULTILINE)) == set(FINDING_CODES)
