"""Counting a write that is estimated to be over a limit, with reads made from its own first clauses.

A count is a lower bound. A write that it doesn't convict runs, and is judged by what it really does.
"""

from collections.abc import Iterator
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher.semantics import resolve
from ontoshell.cypher.text import quote_name
from ontoshell.engines.isolation import shielded
from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import Blocked, StatementError, TimedOut
from ontoshell.model.findings import Finding, Severity
from ontoshell.session.guard import LARGE_CHANGE, LARGE_CREATE, Guard, Verdict
from ontoshell.tuning.rewrites import leading_reads, plannable_text, tree_of

_LEAST_CAP = 1_000_000
_LARGEST_TRIAL = 100_000  # where no read can count a write, up to this estimate running it is the count
_SIZE_CODES = (LARGE_CHANGE, LARGE_CREATE)


class _Uncountable(Exception):
    pass


def needs_counting(verdict: Verdict) -> bool:
    """With any other warning, the reading part may be too dear to run, or be misread."""
    holding = verdict.holding
    complete = not verdict.assessment.missing_parameters
    return bool(holding) and complete and all(finding.code in _SIZE_CODES for finding in holding)


def counted(engine: Engine, guard: Guard, verdict: Verdict, *, will_run: bool) -> Verdict:
    """The verdict with counted figures in place of estimated ones, and without the warnings they refute."""
    standing: dict[Finding, Finding | None] = {}
    for finding in verdict.holding:
        if true := _counted_finding(engine, guard, verdict, finding):
            standing[finding] = true if (true.figure or 0) > guard.threshold(finding.code) else None
        else:
            is_tried = will_run and finding.figure is not None and finding.figure <= _LARGEST_TRIAL
            standing[finding] = None if is_tried else finding
    findings = tuple(filter(None, (standing.get(each, each) for each in verdict.assessment.findings)))
    holding = tuple(filter(None, standing.values()))
    # The estimated effects would contradict a count.
    effects = verdict.assessment.effects if holding == verdict.holding else ()
    return replace(
        verdict, holding=holding, assessment=replace(verdict.assessment, findings=findings, effects=effects)
    )


def completed(engine: Engine, guard: Guard, verdict: Verdict, partial: Finding) -> Finding:
    """The whole figure of a write that was stopped early and undone, where a read can count it."""
    whole = _counted_finding(engine, guard, verdict, partial)
    return whole if whole and (whole.figure or 0) >= (partial.figure or 0) else partial


def _counted_finding(engine: Engine, guard: Guard, verdict: Verdict, finding: Finding) -> Finding | None:
    try:
        counter = _Counter(engine, verdict, max(_LEAST_CAP, 2 * guard.threshold(finding.code)))
        figure = counter.changed() if finding.code == LARGE_CHANGE else counter.created()
    except (_Uncountable, StatementError, Blocked, TimedOut):
        return None
    true = guard.size_finding(verdict, finding.code, figure, "" if counter.is_exact else "at least ")
    return replace(true, span=finding.span)


class _Counter:
    def __init__(self, engine: Engine, verdict: Verdict, cap: int) -> None:
        tree = tree_of(verdict.body)
        if (
            not isinstance(tree, s.Query)
            or tree.parts[1:]
            or not plannable_text(verdict.body, tree, write=True)
        ):
            raise _Uncountable
        reads = leading_reads(tree)
        self._writes = [
            each for each in tree.parts[0].clauses[len(reads) :] if not isinstance(each, s.Return)
        ]
        if not all(isinstance(each, s.Set | s.Remove | s.Delete | s.Create) for each in self._writes):
            raise _Uncountable
        self.is_exact = True
        self._engine, self._verdict, self._cap = engine, verdict, cap
        self._resolved = resolve(tree, foreign=True)
        self._reads, self._end_of_reads = verdict.body[: reads[-1].span.end], reads[-1].span.end

    def changed(self) -> int:
        nodes: dict[str, bool] = {}  # whether its relationships go with it
        relationships: set[str] = set()
        for target, detach in self._targets():
            if not isinstance(target, s.Variable) or not (binding := self._resolved.binding_of(target)):
                raise _Uncountable
            declared, name = binding.origin.declared_by, quote_name(target.name)
            if declared.span.start >= self._end_of_reads:
                continue  # the write itself makes it
            if isinstance(declared, s.NodePattern):
                nodes[name] = nodes.get(name, False) or detach
            elif isinstance(declared, s.RelationshipPattern) and declared.length is None:
                relationships.add(name)
            else:
                raise _Uncountable
        attached = [name for name, detach in nodes.items() if detach]
        # Two variables may meet the same element, so only the largest count is certain.
        self.is_exact = len(nodes) <= 1 and len(relationships) + len(attached) <= 1
        node_counts = [self._distinct("", name) for name in nodes]
        relationship_counts = [self._distinct("", name) for name in relationships] + [
            self._distinct(
                f"WITH DISTINCT {name} MATCH ({name})-[ontoshell_attached]-()", "ontoshell_attached"
            )
            for name in attached
        ]
        return max(node_counts, default=0) + max(relationship_counts, default=0)

    def created(self) -> int:
        patterns = [
            each for clause in self._writes if isinstance(clause, s.Create) for each in clause.patterns
        ]
        relationships = sum(len(pattern.relationships) for pattern in patterns)
        for_each_row = relationships + sum(
            self._is_new(node) for pattern in patterns for node in pattern.nodes
        )
        return for_each_row * self._count(f"WITH 1 AS one LIMIT {self._cap} RETURN count(*) AS counted")

    def _is_new(self, node: s.NodePattern) -> bool:
        binding = self._resolved.binding_of(node.variable) if node.variable else None
        return binding is None or binding.declared_by is node

    def _targets(self) -> Iterator[tuple[s.Expression, bool]]:
        for clause in self._writes:
            if isinstance(clause, s.Delete):
                yield from ((target, clause.detach) for target in clause.targets)
            elif isinstance(clause, s.Set | s.Remove):
                for item in clause.items:
                    if isinstance(item, s.SetProperty | s.RemoveProperty):
                        yield item.target.subject, False
                    else:
                        yield item.variable, False

    def _distinct(self, expansion: str, name: str) -> int:
        return self._count(
            f"{expansion} WITH DISTINCT id({name}) AS ontoshell_id LIMIT {self._cap} "
            "RETURN count(ontoshell_id) AS counted"
        )

    def _count(self, ending: str) -> int:
        engine, verdict, text = self._engine, self._verdict, f"{self._reads}\n{ending}"
        with shielded(engine):
            misreadings = engine.findings(verdict.graph, text, verdict.parameters)
            if any(finding.severity is Severity.WARNING for finding in misreadings):
                raise _Uncountable
            with engine.run(verdict.graph, text, verdict.parameters) as result:
                [[count]] = result
        assert isinstance(count, int)
        self.is_exact &= count < self._cap
        return count
