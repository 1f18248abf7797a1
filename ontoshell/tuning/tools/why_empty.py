"""Where an empty result's rows ran out: the query is grown a step at a time, and each step is run."""

from collections.abc import Iterator
from contextlib import suppress

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import conjuncts, variable_names
from ontoshell.cypher.parser import parse
from ontoshell.cypher.printer import replacing
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.semantics import resolve
from ontoshell.engines.isolation import shielded
from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.findings import Span
from ontoshell.model.frozen import frozen
from ontoshell.model.values import Parameters, Value
from ontoshell.tuning.figures import exactly
from ontoshell.tuning.rewrites import ANY_ROW, leading_reads, source
from ontoshell.tuning.rules.comparison_hints import null_findings
from ontoshell.tuning.rules.schema_hints import names_to_survey, schema_findings
from ontoshell.tuning.tools.empty_reasons import value_reasons
from ontoshell.tuning.tools.profiling import writes

COUNTED_ROWS = 1000  # enough to show a step's size, without running a large one to its end
_LONGEST_DESCRIPTION = 70
_EXPLAINING = ("unknown-label", "unknown-type", "unknown-property", "null-comparison")


@frozen
class Checkpoint:
    """The rows that the query has up to one of its parts."""

    description: str
    span: Span
    rows: int
    capped: bool  # there are at least that many

    @property
    def count(self) -> str:
        return f"{self.rows:,} rows or more" if self.capped else exactly(self.rows, "row")


@frozen
class Diagnosis:
    steps: tuple[Checkpoint, ...]
    reasons: tuple[str, ...] = ()  # why the culprit has no rows

    @property
    def culprit(self) -> Checkpoint | None:
        return self.steps[-1] if self.steps and not self.steps[-1].rows else None

    @property
    def summary(self) -> str:
        if self.culprit is None:
            return "Every step has rows now, so nothing in the pattern or its filters empties the result."
        before = [step for step in self.steps[-2:-1] if step.rows]
        had = f", after {before[0].count} at {before[0].description}" if before else ""
        return " ".join((f"The rows ran out at {self.culprit.description}{had}.", *self.reasons))


@frozen
class _Trial:
    description: str
    span: Span
    clauses: str  # all of the query up to this step
    before_conditions: bool = False  # the properties that are written inside `span` are tried later


@frozen
class _Growth:
    description: str
    span: Span
    pattern: str  # so far
    bound: set[str]  # the variables that it completes
    walks_to: s.NodePattern | None = None  # if it adds a variable-length pattern


def why_empty(engine: Engine, graph: str, text: str, parameters: Parameters) -> Diagnosis:
    write = writes(engine, text)
    tree = parse(text)
    if not isinstance(tree, s.Query):
        raise Unsupported("Only a query has steps to look at.")
    steps: list[Checkpoint] = []
    failure = last = None
    for clauses in [leading_reads(tree)] if write else [part.clauses for part in tree.parts]:
        for trial in _trials(text, clauses):
            try:
                rows = _count(engine, graph, trial.clauses, parameters)
            except StatementError as error:
                failure = StatementError(error.message, kind=error.kind)
                continue  # half a pattern may name a variable that the other half binds
            failure, last = None, trial
            steps.append(Checkpoint(_brief(trial.description), trial.span, rows, rows == COUNTED_ROWS))
            if not rows:
                break
    if failure:
        raise failure
    if not last or steps[-1].rows:
        return Diagnosis(tuple(steps))
    return Diagnosis(
        tuple(steps), tuple(_reasons(engine, graph, text, resolve(tree, foreign=True), parameters, last))
    )


def _reasons(
    engine: Engine, graph: str, text: str, resolved: Resolved, parameters: Parameters, culprit: _Trial
) -> Iterator[str]:
    def is_inside(span: Span | None) -> bool:
        return span is not None and culprit.span.start <= span.start and span.end <= culprit.span.end

    def first_column(query: str) -> list[Value]:
        with suppress(StatementError), shielded(engine), engine.run(graph, query, {}) as result:
            return [row[0] for row in result]
        return []

    store = engine.store(graph)
    surveyed = names_to_survey(resolved, len(store.labels) + len(store.types))
    with shielded(engine):
        schema = engine.schema(graph, surveyed)
    hints = (
        *schema_findings(text, resolved, schema, only_typos=False, surveyed=surveyed),
        *null_findings(text, resolved),
    )
    yield from (each.message for each in hints if each.code in _EXPLAINING and is_inside(each.span))
    graphs = [*resolved.graphs()]
    tests = [each.expression for graph_ in graphs for each in graph_.conditions]
    tests += [
        test
        for each in s.walk(resolved.statement)
        if isinstance(each, s.With)
        for test in conjuncts(each.where)
    ]
    for test in (each for each in tests if is_inside(each.span)):
        if test.span == culprit.span or not culprit.before_conditions:
            yield from value_reasons(resolved, test, parameters, first_column)
    for hop in (edge.syntax for each in graphs for edge in each.edges if is_inside(edge.syntax.span)):
        head, written, tail = culprit.clauses.rpartition(source(text, hop))
        if written and hop.direction != "both":
            turned = replacing(text, hop, hop.reversed()).text
            with suppress(StatementError):
                if rows := _count(engine, graph, head + turned + tail, parameters):
                    found = Checkpoint(turned, hop.span, rows, rows == COUNTED_ROWS).count
                    yield f"The arrow points the other way: {turned} gives {found}."


def _count(engine: Engine, graph: str, clauses: str, parameters: Parameters) -> int:
    query = f"{clauses}{ANY_ROW} LIMIT {COUNTED_ROWS}"
    with shielded(engine), engine.run(graph, query, parameters) as result:
        return sum(1 for _ in result)


def _brief(description: str) -> str:
    line = " ".join(description.split())
    return line if len(line) <= _LONGEST_DESCRIPTION else line[: _LONGEST_DESCRIPTION - 1] + "…"


def _trials(text: str, clauses: tuple[s.Clause, ...]) -> Iterator[_Trial]:
    for clause in clauses:
        before, own = text[clauses[0].span.start : clause.span.start], source(text, clause)
        match clause:
            case s.Match(optional=True):
                pass  # it never drops a row
            case s.Match():
                yield from _match_trials(text, before, clause)
            case s.With(projection, where):
                head = text[clause.span.start : projection.span.end]
                yield _Trial(head, Span(clause.span.start, projection.span.end), before + head)
                filters = conjuncts(where)
                for index, condition in enumerate(filters):
                    kept = _where(text, filters[: index + 1])
                    yield _Trial(f"WHERE {source(text, condition)}", condition.span, before + head + kept)
            case s.Return(projection) if projection.skip or projection.limit:
                yield _Trial(own, clause.span, before + _as_with(text, projection))
            case s.Return():
                pass
            case _:
                yield _Trial(own, clause.span, before + own)


def _as_with(text: str, projection: s.Projection) -> str:
    """As many rows as the RETURN gives, though not in its order."""
    items = ["*"] * projection.star + [
        f"{source(text, item.expression)} AS column_{index}" for index, item in enumerate(projection.items)
    ]
    cuts = [(" SKIP ", projection.skip), (" LIMIT ", projection.limit)]
    tail = "".join(word + source(text, count) for word, count in cuts if count)
    return f"WITH {'DISTINCT ' * projection.distinct}{', '.join(items)}{tail}"


def _where(text: str, conditions: list[s.Expression]) -> str:
    return " WHERE " + " AND ".join(f"({source(text, part)})" for part in conditions) if conditions else ""


def _match_trials(text: str, before: str, clause: s.Match) -> Iterator[_Trial]:
    """Each filter is tried as soon as its variables are bound, which keeps the later steps small."""
    waiting, applied = conjuncts(clause.where), list[s.Expression]()
    unbound = {name for pattern in clause.patterns for name in _declared(pattern)}
    for index, pattern in enumerate(clause.patterns):
        head = before + "MATCH " + "".join(f"{source(text, done)}, " for done in clause.patterns[:index])
        for growth in _growing(text, pattern):
            unbound -= growth.bound
            ready = [part for part in waiting if not variable_names(part) & unbound]
            waiting = [part for part in waiting if part not in ready]
            if end := growth.walks_to:
                # Without its end's filters, a walk may be far longer than any that the query itself makes.
                own = [part for part in ready if variable_names(part) <= _declared(end)]
                if own or end.properties or end.where:
                    alone = source(text, end) + _where(text, own)
                    yield _Trial(alone, end.span, f"{before}MATCH {alone}")
                applied += own
                ready = [part for part in ready if part not in own]
            is_bare = not any(mark in growth.description.upper() for mark in ("{", "WHERE"))
            yield _Trial(
                growth.description, growth.span, head + growth.pattern + _where(text, applied), is_bare
            )
            for condition in ready:
                applied.append(condition)
                clauses = head + growth.pattern + _where(text, applied)
                yield _Trial(f"WHERE {source(text, condition)}", condition.span, clauses)


def _declared(*elements: s.Node) -> set[str]:
    patterns = (s.PathPattern, s.NodePattern, s.RelationshipPattern)
    parts = (
        part for element in elements for part in s.walk(element, lambda node: isinstance(node, patterns))
    )
    return {part.name for part in parts if isinstance(part, s.Variable)}


def _growing(text: str, pattern: s.PathPattern) -> Iterator[_Growth]:
    if not pattern.shortest:
        done = ""
        for relationship, node in zip((None, *pattern.relationships), pattern.nodes, strict=True):
            hop = source(text, relationship) if relationship else ""
            start = (relationship or node).span.start
            name = source(text, node.variable) if node.variable else ""
            bare = name + "".join(f":{source(text, label)}" for label in node.labels)
            entries = node.properties.entries if isinstance(node.properties, s.MapLiteral) else ()
            whole = done + hop + source(text, node)
            bound = _declared(node, relationship) if relationship else _declared(node)
            span = Span(start, node.span.end)
            if relationship and relationship.length:
                yield _Growth(hop + source(text, node), span, whole, bound, walks_to=node)
            elif entries and not node.where:
                yield _Growth(f"{hop}({bare})", span, f"{done}{hop}({bare})", set())
                for count, entry in enumerate(entries, 1):
                    so_far = ", ".join(source(text, earlier) for earlier in entries[:count])
                    partial = f"{done}{hop}({bare} {{{so_far}}})"
                    yield _Growth(
                        f"{{{source(text, entry)}}}",
                        entry.span,
                        partial,
                        bound if count == len(entries) else set(),
                    )
            else:
                yield _Growth(hop + source(text, node), span, whole, bound)
            done = whole
    if pattern.shortest or pattern.variable:
        yield _Growth(source(text, pattern), pattern.span, source(text, pattern), _declared(pattern))
