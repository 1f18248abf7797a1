"""Errors, findings, estimates and schemas as safe plain text."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ontoshell.config.secrets import without_passwords
from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.model.findings import Finding, Span, line_and_column
from ontoshell.model.schema import LabelInfo, PropertyInfo, Schema, TypeInfo
from ontoshell.output.plans import plan_text
from ontoshell.output.text import clipped, visible, visible_lines, width
from ontoshell.tuning.figures import about, exactly, row_figure, time_range

_CONTEXT = 80  # characters kept on each side of a fault in a long line
_SEARCHED = 1000  # characters looked through for a password that reaches into those
_EXCERPT = re.compile(r"^  (.*)\n  ( *)(\^+)$", re.MULTILINE)
_COUNTED = ("nodes", "relationships", "properties", "labels")


class Source(NamedTuple):
    """Where a statement's text starts. `lead` is what stands before it on its first line."""

    name: str
    line: int = 1
    column: int = 1
    lead: str = ""

    def locate(self, text: str, offset: int) -> tuple[int, int]:
        line, column = line_and_column(text, offset)
        return self.line + line - 1, column + (self.column - 1 if line == 1 else 0)


def place(text: str, span: Span | None, source: Source | None) -> str:
    """ "file:line:column: ", or nothing where there is no file."""
    if source is None:
        return ""
    line, column = source.locate(text, span.start if span else 0)
    return f"{visible(source.name)}:{line}:{column}: "


def excerpt(text: str, span: Span, source: Source | None = None) -> str:
    """The span's first line, and a line of carets under the span."""
    start = min(span.start, len(text))
    line_start = text.rfind("\n", 0, start) + 1
    before = ((source.lead if source and line_start == 0 else "") + text[line_start:start])[-_SEARCHED:]
    rest = text[start : start + _SEARCHED].partition("\n")[0].rstrip("\r")
    line = without_passwords(before + rest, keep_length=True)
    before, rest = line[: len(before)], line[len(before) :]
    if len(before) > _CONTEXT:
        before = "…" + before[-_CONTEXT:]
    if len(rest) > _CONTEXT:
        rest = rest[:_CONTEXT] + "…"
    before, marked, rest = (
        visible(part.replace("\t", "    ")) for part in (before, rest[: max(span.end - start, 0)], rest)
    )
    return f"  {before}{rest}\n  {' ' * width(before)}{'^' * max(width(marked), 1)}"


def with_excerpts_fitted(report: str, columns: int) -> str:
    """Each excerpt is cut to a window around its carets, which would point elsewhere if the line wrapped."""
    room = columns - len("  ")

    def fitted(match: re.Match[str]) -> str:
        line, start, marked = match[1], len(match[2]), len(match[3])
        wanted = min(start - room // 3, width(line) - room)  # cells to drop on the left
        if wanted > 0:
            kept = next(line[cut:] for cut in range(len(line) + 1) if width(line[:cut]) > wanted)
            start -= width(line) - width(f"…{kept}")
            line = f"…{kept}"
        return f"  {clipped(line, room)}\n  {' ' * start}{'^' * max(min(marked, room - start), 1)}"

    return _EXCERPT.sub(fitted, report) if room > 2 else report


def error_text(error: OntoshellError, text: str = "", source: Source | None = None) -> str:
    span = error.span if isinstance(error, StatementError) else None
    headline = f"{place(text, span, source)}error: {visible_lines(error.message)}"
    return f"{headline}\n{excerpt(text, span, source)}" if text and span else headline


def finding_text(finding: Finding, text: str, source: Source | None = None) -> str:
    return f"{place(text, finding.span, source)}{finding.code} {visible(finding.message)}"


def finding_report(finding: Finding, text: str, source: Source | None = None) -> str:
    """A finding in full: its severity, the text that it points at, and its fix."""
    lines = [f"{place(text, finding.span, source)}{finding.severity}: {finding_text(finding, text)}"]
    if finding.span:
        lines.append(excerpt(text, finding.span, source))
    if fix := finding.fix:
        remedy = fix.statement or fix.apply(text)
        lines.append(f"  fix: {visible(fix.title)}")
        if remedy not in fix.title and len(remedy) <= 10 * _CONTEXT:
            lines += [f"    {line}" for line in visible_lines(without_passwords(remedy).strip()).splitlines()]
    return "\n".join(lines)


def counters_text(counters: Mapping[str, int]) -> str:
    """ "1 node created, 2 properties set"."""
    parts = []
    for key, count in sorted(counters.items(), key=lambda item: _rank(item[0])):
        noun, _, verb = key.partition("-")
        if count == 1:
            noun = {"properties": "property", "indexes": "index"}.get(noun, noun.removesuffix("s"))
        parts.append(f"{count:,} {noun} {verb}".rstrip())
    return visible(", ".join(parts)) or "no changes"


def _rank(counter: str) -> int:
    """Each engine has its own order."""
    noun = counter.partition("-")[0]
    return _COUNTED.index(noun) if noun in _COUNTED else len(_COUNTED)


def estimate_text(assessment: Assessment) -> str:
    """On one line. Empty where there is nothing to estimate."""
    parts = []
    if words := row_figure(assessment):
        parts.append("".join(words))
    if assessment.estimated_cost is not None:
        parts.append(f"cost {about(assessment.estimated_cost)}")
    if assessment.rows_touched is not None:
        parts.append(f"{about(assessment.rows_touched)} touched")
    if assessment.seconds:
        parts.append(time_range(assessment.seconds))
    parts += assessment.effects
    if parts and assessment.missing_parameters:
        parts.append("a guess without " + ", ".join(f"${name}" for name in assessment.missing_parameters))
    return visible(", ".join(parts))


def assessment_text(
    assessment: Assessment, source: Source | None = None, *, plan: bool = True, columns: int | None = None
) -> str:
    if error := assessment.check.error:
        return error_text(error, assessment.text, source)
    kind = "write" if assessment.check.write else "read"
    verdict = "would run" if assessment.would_run else "would be held back"
    lines = [f"{place(assessment.text, None, source)}{kind}, {verdict}"]
    if estimate := estimate_text(assessment):
        lines[0] += f": {estimate}"
    lines += [finding_report(finding, assessment.text, source) for finding in assessment.findings]
    if plan and assessment.plan:
        lines.append(plan_text(assessment.plan, columns))
    report = "\n".join(lines)
    return with_excerpts_fitted(report, columns) if columns else report


def schema_text(schema: Schema) -> str:
    lines = []
    for label in schema.labels:
        notes = [exactly(label.count, "node"), *(["abstract"] if label.abstract else [])]
        lines.append(f"(:{label.name})  {', '.join(notes + _kinds_of(label.parents))}")
        lines += _declared_lines(label)
    for info in schema.types:
        notes = [exactly(info.count, "relationship"), *_kinds_of(info.parents)]
        lines.append(f"[:{info.name}]  {', '.join(notes)}")
        lines += [f"  {_end(link.source)}-->{_end(link.target)}  {link.count:,}" for link in info.ends]
        lines += _declared_lines(info)
    for index in schema.own_indexes:
        kind = "unique constraint" if index.unique else f"{index.kind.lower()} index".removeprefix("range ")
        lines.append(f"{kind} {index.name} on :{index.label}({', '.join(index.properties)})")
    return "\n".join(map(visible, lines)) or "The graph has no labels or relationship types."


def _declared_lines(owner: LabelInfo | TypeInfo) -> list[str]:
    return [
        *(f"  role {role.name}{f': {role.player}' if role.player else ''}" for role in owner.roles),
        *(f"  rule {rule}" for rule in owner.rules),
        *map(_property_line, owner.properties),
    ]


def _kinds_of(parents: Sequence[str]) -> list[str]:
    return [f"a kind of {parent}" for parent in parents]


def _end(label: str | None) -> str:
    return f"(:{label})" if label else "()"


def _property_line(info: PropertyInfo) -> str:
    inherited = f" (from {info.inherited_from})" if info.inherited_from else ""
    marks = " required" * info.required + " key" * info.key
    return f"  .{info.name} {info.sized_type}".rstrip() + marks + inherited
