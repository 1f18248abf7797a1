"""Assessments, findings and plans as the JSON that programs read. These keys are a public promise."""

from dataclasses import asdict
from typing import Any

from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Finding, Fix, Span
from ontoshell.model.plans import PlanNode
from ontoshell.output.reports import Source

Record = dict[str, Any]


def assessment_record(assessment: Assessment, source: Source | None = None) -> Record:
    check, text = assessment.check, assessment.text
    return {
        "ok": check.ok,
        "clauses": list(check.clauses),
        "write": check.write,
        "estimated_rows": _rows(assessment.estimated_rows),
        "estimated_cost": assessment.estimated_cost,
        "sql": assessment.explained.compiled.sql if assessment.explained else None,
        "advice": list(assessment.advice),
        "would_run": assessment.would_run,
        "findings": [finding_record(finding, text, source) for finding in assessment.findings],
        "plan": plan_record(assessment.plan) if assessment.plan else None,
        "planner_rows": _rows(assessment.planner_rows),
        "rows_touched": _rows(assessment.rows_touched),
        "certainty": assessment.certainty and assessment.certainty.value,
        "rows_range": assessment.rows_range and [_rows(each) for each in assessment.rows_range],
        "seconds_range": assessment.seconds and [float(f"{each:.2g}") for each in assessment.seconds],
        "effects": list(assessment.effects),
        "missing_parameters": list(assessment.missing_parameters),
        "error": check.error.message if check.error else None,
        "position": position_record(_error_span(check.error) or Span(0, len(text)), text, source),
    }


def finding_record(finding: Finding, text: str, source: Source | None = None) -> Record:
    return {
        "code": finding.code,
        "severity": finding.severity.value,
        "message": finding.message,
        "position": position_record(finding.span or Span(0, len(text)), text, source),
        "fix": _fix_record(finding.fix, text) if finding.fix else None,
    }


def position_record(span: Span, text: str, source: Source | None) -> Record:
    """Lines and columns count characters from 1, and the end is the first place past the span."""
    origin = source or Source("")
    (line, column), (end_line, end_column) = (origin.locate(text, offset) for offset in span)
    return {
        "file": source.name if source else None,
        "line": line,
        "column": column,
        "end_line": end_line,
        "end_column": end_column,
    }


def plan_record(node: PlanNode) -> Record:
    return asdict(node, dict_factory=lambda fields: {k: v for k, v in fields if k != "statement"})


def _fix_record(fix: Fix, text: str) -> Record:
    return {"title": fix.title, "rewrite": fix.apply(text) if fix.edits else None, "statement": fix.statement}


def _error_span(error: StatementError | None) -> Span | None:
    return error.span if error else None


def _rows(estimate: float | None) -> int | None:
    return None if estimate is None else round(min(estimate, 2**63 - 1))
