"""The estimate, findings and profile of a TypeQL query.

The planner knows little of the SQL that it becomes, so its rows are counted for a moment. Each unconnected
part of its match is counted alone, which gives a product's size without making it.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from ontoshell.engines.isolation import shielded
from ontoshell.engines.protocol import Engine
from ontoshell.engines.row_counting import RowCount, count_rows
from ontoshell.model.assessment import Assessment, Certainty, Thresholds
from ontoshell.model.errors import Blocked, StatementError, TimedOut
from ontoshell.model.findings import Edit, Finding, Fix, Severity, Span
from ontoshell.model.languages import Language
from ontoshell.model.plans import PlanNode
from ontoshell.model.results import Explained
from ontoshell.tuning.figures import about, counted, listed, over
from ontoshell.tuning.plans.tree import build_plan
from ontoshell.tuning.rules import limits
from ontoshell.tuning.rules.waivers import standing
from ontoshell.tuning.tools.profiling import Profile, profile_of
from ontoshell.typeql import outline
from ontoshell.typeql.outline import Statement

_SECONDS_A_COUNT = 0.5
_MOST_SLOW_COUNTS = 3
_LARGE_PRODUCT = 10_000
_SUGGESTED_LIMIT = 1000


def profile(engine: Engine, graph: str, text: str, try_write: Callable[[], dict[str, int]] | None) -> Profile:
    read = _reading_part(text) if try_write else text
    explained, plan = _planned(engine, graph, read, analyze=True) if read else (None, None)
    return profile_of(explained, plan, try_write)


def _reading_part(text: str) -> str | None:
    matches = outline.leading_matches(outline.stages_of(text))
    return f"{text[: matches[-1].span.end]};" if matches else None


def _planned(engine: Engine, graph: str, read: str, *, analyze: bool = False) -> tuple[Explained, PlanNode]:
    typeql = engine.speaking(Language.TYPEQL)
    with shielded(engine):
        explained = typeql.explain(graph, read, {}, analyze=analyze)
        return explained, build_plan(explained.plan, typeql.describe_plan(graph, explained))


class TypeQLAssessing:
    def __init__(
        self, engine: Engine, graph: str, text: str, thresholds: Thresholds, *, reads_data: bool
    ) -> None:
        self._engine, self._graph, self._text, self._thresholds = engine, graph, text, thresholds
        self._typeql, self._stages = engine.speaking(Language.TYPEQL), outline.stages_of(text)
        self._matches = outline.leading_matches(self._stages)
        self._slow_counts_left = _MOST_SLOW_COUNTS if reads_data else 0
        self._findings: list[Finding] = []

    def assessment(self) -> Assessment:
        checked = Assessment(self._text, self._typeql.check(self._text))
        if not checked.check.ok:
            return checked
        self._findings += self._typeql.findings(self._graph, self._text, {})
        try:
            checked = self._write(checked) if checked.check.write else self._read(checked)
        except StatementError as error:
            return replace(checked, check=replace(checked.check, error=error))
        except (Blocked, TimedOut) as error:
            self._warn("no-estimate", f"This could not be estimated, so its size is unknown. {error.message}")
        return replace(checked, findings=standing(self._findings, self._text, Language.TYPEQL))

    def _read(self, checked: Assessment) -> Assessment:
        explained, plan = _planned(self._engine, self._graph, self._text)
        product = self._product()
        is_match_alone = all(stage.name in ("match", "select", "sort", "fetch") for stage in self._stages[1:])
        is_match_alone &= sum(stage.name == "match" for stage in self._stages) == len(self._matches)
        count = product if product and is_match_alone else self._count(explained)
        figures = self._figures(checked, explained, plan, count)
        rows, most = figures.estimated_rows or 0, self._thresholds.rows
        amount = f"{'About' if count.is_whole or rows > count.rows else 'At least'} {counted(rows, 'row')}"
        if rows > most:
            message = f"{amount} would come back, {over(rows, most)}. Add a constraint or a limit."
            self._warn("too-many-rows", message, self._limit_fix())
        elif rows > self._thresholds.rows_without_limit and "limit" not in checked.check.clauses:
            message = f"{amount} will come back, and there is no limit."
            self._findings.append(Finding("no-limit", Severity.HINT, message, self._span, self._limit_fix()))
        return figures

    def _write(self, checked: Assessment) -> Assessment:
        rows = 1.0
        if read := _reading_part(self._text):
            explained, plan = _planned(self._engine, self._graph, read)
            checked = self._figures(checked, explained, plan, self._product() or self._count(explained))
            rows = checked.estimated_rows or 0
        created, changed = rows * sum(self._made_for_each_row()), self._changed(rows)
        effects = []
        for code, figure, limit, verb in (
            ("large-change", changed, self._thresholds.changed, "deleted or changed"),
            ("large-create", created, self._thresholds.created, "created"),
        ):
            effects += [f"about {counted(figure, 'element')} {verb}"] if figure else []
            if figure > limit:
                message = f"About {counted(figure, 'element')} {verb}: {over(figure, limit)} in one write."
                self._findings.append(
                    Finding(code, Severity.WARNING, message, self._span, figure=round(figure))
                )
        return replace(checked, effects=tuple(effects), changed=changed, created=created)

    def _made_for_each_row(self) -> Iterator[int]:
        """Instances, ownerships and role players. An attribute may exist already, and so is left out."""
        for stage in self._stages:
            if stage.name in ("insert", "put"):
                for token, depth in outline.with_depths(stage.tokens):
                    yield token.text in ("isa", "has") or (depth > 0 and token.kind == "variable")

    def _changed(self, rows: float) -> float:
        """What the text names, each once. What goes with a deleted instance shows only once it has run."""
        total = 0.0
        for stage in self._stages:
            for statement in stage.statements if stage.name in ("delete", "update") else ():
                names = outline.variables_in(statement)
                if stage.name == "update":
                    total += self._distinct(names[:1], rows) * sum(each.text == "has" for each in statement)
                elif statement[0].kind == "variable":
                    total += sum(self._distinct([name], rows) for name in names)
                else:
                    total += self._distinct(names, rows)
        return total

    def _distinct(self, names: list[str], rows: float) -> float:
        matched = [token for stage in self._matches for token in stage.tokens]
        if rows <= 1 or not names or not set(names) <= set(outline.variables_in(matched)):
            return rows
        parts = outline.unconnected_parts(self._matches)
        statements = [each for part in parts if set(names) & set(_variables(part)) for each in part]
        count = self._count_of(
            f"{outline.match_of(self._text, statements)} select {', '.join(names)}; distinct;"
        )
        return count.rows if count.is_whole else rows

    def _product(self) -> RowCount | None:
        """The rows of a match that has unconnected parts. It notes the finding, if several have many."""
        parts = outline.unconnected_parts(self._matches)
        if len(parts) < 2:
            return None
        counts = [self._count_of(outline.match_of(self._text, part)) for part in parts]
        rows = math.prod(count.rows for count in counts)
        many = [part for part, count in zip(parts, counts, strict=True) if count.rows > 1]
        if rows and len(many) > 1:
            whole_types = sum(
                [token.text for token in part[0][1:-1]] == ["isa"] and not part[1:] for part in many
            )
            holds = whole_types > 1 or rows > min(_LARGE_PRODUCT, self._thresholds.rows)
            names = listed([(_variables(part) or [part[0][0].text])[0] for part in many])
            message = (
                f"{names} are not connected, so every combination of them is made: a cartesian product, "
                f"about {counted(rows, 'row')}. Join them by a relation or a shared variable."
            )
            severity, second = Severity.WARNING if holds else Severity.HINT, many[1][0]
            span = Span(second[0].start, second[-1].end)
            self._findings.append(Finding("cartesian-product", severity, message, span))
        return RowCount(rows, all(count.is_whole for count in counts) or RowCount(0, True) in counts)

    def _figures(
        self, checked: Assessment, explained: Explained, plan: PlanNode, count: RowCount
    ) -> Assessment:
        planned, cost = explained.plan["Plan"]["Plan Rows"], explained.plan["Plan"]["Total Cost"]
        rows = count.rows if count.is_whole else max(count.rows, planned)
        self._findings += limits.cost_findings(cost, math.inf, self._span, self._thresholds)
        if (
            not count.is_whole
            and count.rows <= self._thresholds.rows
            and self._slow_counts_left < _MOST_SLOW_COUNTS
        ):
            message = "Its rows were not counted in full, so it may take far longer than its figures suggest."
            self._findings.append(Finding("no-estimate", Severity.HINT, message, self._span))
        return replace(
            checked,
            estimated_rows=rows,
            planner_rows=None if about(planned) == about(rows) else planned,
            estimated_cost=cost,
            explained=explained,
            plan=plan,
            certainty=Certainty.EXACT if count.is_whole else Certainty.GUESS,
        )

    def _count_of(self, read: str) -> RowCount:
        """Of a read made from a part of the query, which may be invalid alone."""
        if self._slow_counts_left:
            try:
                with shielded(self._engine):
                    return self._count(self._typeql.explain(self._graph, read, {}))
            except StatementError:
                pass
        return RowCount(0, False)

    def _count(self, explained: Explained) -> RowCount:
        if not self._slow_counts_left:
            return RowCount(0, False)
        count = count_rows(self._engine, explained.compiled, self._thresholds.rows + 1, _SECONDS_A_COUNT)
        self._slow_counts_left -= not count.is_whole
        return count

    @property
    def _span(self) -> Span:
        return outline.span_of(self._stages)

    def _warn(self, code: str, message: str, fix: Fix | None = None) -> None:
        self._findings.append(Finding(code, Severity.WARNING, message, self._span, fix))

    def _limit_fix(self) -> Fix | None:
        limit = min(_SUGGESTED_LIMIT, self._thresholds.rows)
        if (limited := outline.with_limit(self._text, limit)) is None:
            return None
        return Fix(
            f"Add limit {limit}, which can change the answer", (Edit(Span(0, len(self._text)), limited),)
        )


def _variables(part: list[Statement]) -> list[str]:
    return outline.variables_in([token for statement in part for token in statement])
