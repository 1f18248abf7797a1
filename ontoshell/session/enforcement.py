"""The one place where a user's write runs: it is kept only if what it really did is within the limits."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from psycopg.pq import TransactionStatus

from ontoshell.cypher import syntax as s
from ontoshell.cypher.batching import committing_calls
from ontoshell.engines.element_counts import GraphSizes, elements_written, graph_sizes
from ontoshell.engines.protocol import Engine, RunOptions
from ontoshell.engines.writing.shapes import shape_of
from ontoshell.model.findings import Finding, Severity
from ontoshell.model.languages import Language
from ontoshell.model.results import Result
from ontoshell.model.write_limits import (
    FEWEST_FOR_A_MASS_DELETE,
    OverLimit,
    WriteLimits,
    elements_created,
    elements_deleted,
    is_half_or_more,
)
from ontoshell.session.counting import completed
from ontoshell.session.guard import (
    LARGE_CHANGE,
    LARGE_CREATE,
    MASS_DELETE,
    NEEDS_A_YES,
    PROTECTED,
    Guard,
    Held,
    Verdict,
)
from ontoshell.session.write_log import Write
from ontoshell.tuning.rewrites import changes_existing, inlined_tree_of, reads_nothing, tree_of

_CHANGE_COUNTERS = ("properties-set", "labels-added", "labels-removed")


class _SizesNeeded(Exception):
    """The write deleted enough to matter, and the graph was not measured before it."""


class GuardedWrite:
    """With `keep` off it is a trial, which is rolled back even if it passes."""

    def __init__(
        self, engine: Engine, guard: Guard, verdict: Verdict, *, keep: bool = True, record: bool = False
    ) -> None:
        self.write = Write()  # what it did, once it has run
        self._record = record
        self._engine, self._guard, self._verdict, self._keep = engine, guard, verdict, keep
        shape = shape_of(verdict.body)  # Its tree lacks only values, and spares a script a parse a line.
        tree = self._tree = shape.query if shape else inlined_tree_of(verdict.body)
        # Schema statements have no size, and the text of a plain CREATE lists all that it makes.
        self._sized = tree is None or (isinstance(tree, s.Query) and not reads_nothing(tree))
        self._limits = guard.write_limits(verdict) if self._sized else WriteLimits()
        self._protected = keep and guard.protects
        self._unasked_deletions = guard.unasked_deletions(verdict) if keep and self._sized else math.inf

    def run(self, options: RunOptions) -> Result:
        """Raises `Held`, with this statement alone undone."""
        if self._keep and not (self._protected or self._record) and self._limits == WriteLimits():
            return self._write(options)
        if self._commits_batches(options):
            return self._in_batches(replace(options, limits=self._limits))
        # After an agreement it runs to its end, so that a second question has the whole figure.
        if not any(finding.code in (LARGE_CHANGE, LARGE_CREATE) for finding in self._verdict.agreed):
            options = replace(options, limits=self._limits)
        try:
            # A script's small writes come without an estimate, and are spared the measuring.
            return self._attempt(options, measure=bool(self._verdict.assessment.effects))
        except _SizesNeeded:
            return self._attempt(options, measure=True)

    def _commits_batches(self, options: RunOptions) -> bool:
        """Not where a question may still come, since a no must undo everything."""
        agreed = any(finding.code in (MASS_DELETE, LARGE_CHANGE) for finding in self._verdict.agreed)
        return (
            self._keep
            and self._engine.commits_batches
            and bool(self._tree and committing_calls(self._tree, always=options.loading.commit_batches))
            and self._engine.connection.info.transaction_status is TransactionStatus.IDLE
            and not self._protected
            and (agreed or not self._may_delete_too_much())
            and (options.loading.commit_batches or not self._is_kept_for_undo())
        )

    def _is_kept_for_undo(self) -> bool:
        from ontoshell.session.recording import stays_whole

        return self._record and self._tree is not None and stays_whole(self._tree, self._verdict.assessment)

    def _in_batches(self, options: RunOptions) -> Result:
        """The engine counts the whole statement, and stops before the batch that would pass a limit."""
        try:
            result = self._run_whole(options)
        except OverLimit as stop:
            findings = tuple(self._over(stop.changed, stop.created, "at least "))
            if not stop.batches_committed:
                whole = tuple(completed(self._engine, self._guard, self._verdict, each) for each in findings)
                raise self._held(whole, None) from None
            stop.message = (
                f"{findings[0].message} It was stopped, but {stop.batches_committed:,} of its batches stay "
                f"committed. To let it go that far, add --allow {findings[0].code}."
            )
            stop.args = (stop.message,)
            raise
        self.write = Write(Counter(result.counters), gap="it was committed in batches")
        return result

    def _write(self, options: RunOptions) -> Result:
        verdict, run = self._verdict, partial(self._run_whole, options)
        if self._record:
            from ontoshell.session.recording import recorded

            result, self.write = recorded(self._engine, verdict.graph, verdict.body, run, verdict.language)
        else:
            result = run()
            self.write = Write(Counter(result.counters), gap="scripts keep no old values")
        return result

    def _run_whole(self, options: RunOptions) -> Result:
        verdict = self._verdict
        with self._engine.speaking(verdict.language).run(
            verdict.graph, verdict.body, verdict.parameters, options
        ) as result:
            return Result(result.columns, list(result.batches), result.counters, result.notices)

    def _attempt(self, options: RunOptions, *, measure: bool) -> Result:
        engine = self._engine
        # A script's small writes are spared a transaction where nothing could call for a rollback.
        is_final = self._keep and not (self._protected or self._record) and options.limits == self._limits
        is_final = is_final and self._tree is not None and engine.enforces_limits(self._verdict.body)
        is_idle = engine.connection.info.transaction_status is TransactionStatus.IDLE
        options = replace(options, ends_transaction=is_idle and not is_final)
        try:
            with nullcontext() if is_final else engine.connection.transaction(force_rollback=not self._keep):
                before = self._sizes() if measure and self._may_delete_too_much() else None
                result = self._write(options)
                if findings := tuple(self._objections(result.counters, before)):
                    raise self._held(findings, result.counters)
        except OverLimit as stop:
            engine.transaction_ended()
            so_far = self._over(stop.changed, stop.created, "at least ")
            whole = tuple(completed(engine, self._guard, self._verdict, each) for each in so_far)
            raise self._held(whole, None) from None
        except (Held, _SizesNeeded):
            engine.transaction_ended()
            raise
        engine.transaction_ended()
        return result

    def _held(self, findings: tuple[Finding, ...], counters: Mapping[str, int] | None) -> Held:
        return Held(replace(self._verdict, holding=findings, undone=True, counters=counters))

    def _objections(self, counters: Mapping[str, int], before: GraphSizes | None) -> Iterator[Finding]:
        changed, qualifier = self._changed(counters)
        too_large = list(self._over(changed, elements_created(counters), qualifier))
        yield from too_large
        deleted = elements_deleted(counters)
        if not too_large and deleted >= FEWEST_FOR_A_MASS_DELETE and deleted > self._unasked_deletions:
            if before is None:
                raise _SizesNeeded
            if loss := next(_halved(before, self._sizes(), counters, self._size_cap), None):
                yield self._finding(MASS_DELETE, f"This deletes {loss}.", deleted)
        if self._protected and not self._were_agreed(counters):
            yield self._finding(PROTECTED, NEEDS_A_YES)

    def _changed(self, counters: Mapping[str, int]) -> tuple[int, str]:
        """Existing elements deleted or changed, exact if over the limit unless the words say otherwise.

        The counters only bound it: they count each property, and those of new elements too.
        """
        deleted = elements_deleted(counters)
        most = deleted + sum(counters.get(name, 0) for name in _CHANGE_COUNTERS)
        if most <= self._limits.changed or (most == deleted and not elements_created(counters)):
            return most, ""
        if self._verdict.language is Language.TYPEQL:  # It changes a value by deleting an ownership.
            return deleted, ""
        if self._tree and not changes_existing(self._tree):
            return 0, ""
        written = elements_written(self._engine, self._verdict.graph)
        if written is None:
            return most, "up to "
        return min(most, written + deleted - elements_created(counters)), ""

    def _over(self, changed: int, created: int, qualifier: str) -> Iterator[Finding]:
        if changed > self._limits.changed:
            yield self._guard.size_finding(self._verdict, LARGE_CHANGE, changed, qualifier)
        if created > self._limits.created:
            qualifier = "" if qualifier == "up to " else qualifier
            yield self._guard.size_finding(self._verdict, LARGE_CREATE, created, qualifier)

    def _were_agreed(self, counters: Mapping[str, int]) -> bool:
        shown = self._verdict.counters
        was_asked = any(finding.code == PROTECTED for finding in self._verdict.agreed)
        return was_asked and shown is not None and all(n <= shown.get(key, 0) for key, n in counters.items())

    def _may_delete_too_much(self) -> bool:
        deletes = self._tree is None or any(isinstance(node, s.Delete) for node in s.walk(self._tree))
        return deletes and self._unasked_deletions < math.inf

    @property
    def _size_cap(self) -> int:
        """Half of anything larger is over the limit on changes."""
        return 2 * int(self._limits.changed) + 2

    def _sizes(self) -> GraphSizes:
        return graph_sizes(self._engine, self._verdict.graph, self._size_cap)

    def _finding(self, code: str, message: str, figure: int | None = None) -> Finding:
        tree = tree_of(self._verdict.body)
        return Finding(code, Severity.WARNING, message, tree.span if tree else None, figure=figure)


def _halved(before: GraphSizes, after: GraphSizes, counters: Mapping[str, int], cap: int) -> Iterator[str]:
    nodes, relationships = counters.get("nodes-deleted", 0), counters.get("relationships-deleted", 0)
    groups = [
        (before.nodes, after.nodes, nodes, "nodes of the graph"),
        *((size, after.labels.get(name, 0), nodes, f"{name} nodes") for name, size in before.labels.items()),
        (before.relationships, after.relationships, relationships, "relationships of the graph"),
    ]
    for size, left, deleted, what in groups:
        lost = min(size - left, deleted)
        if size < cap and is_half_or_more(lost, size):
            yield f"all {size:,} {what}" if lost == size else f"{lost:,} of the {size:,} {what}"
