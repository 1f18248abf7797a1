"""Sampling on an engine: a whole statement, or one filter."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import skim
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.isolation import shielded
from ontoshell.engines.protocol import Engine, RunOptions
from ontoshell.engines.sampling.budget import budgeted
from ontoshell.engines.sampling.comparisons import Comparison
from ontoshell.engines.sampling.reader import GraphReader
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen
from ontoshell.model.values import Parameters
from ontoshell.tuning.estimation.losses import mass_loss
from ontoshell.tuning.estimation.projection import reshapes
from ontoshell.tuning.estimation.sample import Sample
from ontoshell.tuning.estimation.sampler import Sampler
from ontoshell.tuning.estimation.values import UNKNOWN
from ontoshell.tuning.rewrites import source

_MOST_KEYS = 60
_TEMPORAL_KINDS = ("date", "datetime", "localdatetime", "time", "localtime", "duration", "timestamp")


@frozen
class Sampling:
    engine: Engine
    graph: str
    reads_data: bool = True
    timeout: float | None = None

    def statement(
        self,
        text: str,
        resolved: Resolved,
        parameters: Parameters,
        options: RunOptions | None = None,
        *,
        lists_paths: bool = True,
        walks_forwards: bool = False,
        weighs_losses: bool = False,
    ) -> Sample:
        """`lists_paths` is false if the engine only finds which nodes a variable-length pattern reaches."""
        query = resolved.statement
        assert isinstance(query, s.Query)
        constants = {
            id(each): self._computed(source(text, each), parameters) for each in _temporal_constants(query)
        }

        def file_lines(url: str) -> float | None:
            with suppress(StatementError):
                files = self.engine.csv_files
                return files.count_lines(url, options or RunOptions()) if files else None
            return None

        with self._reader(_keys(query)) as reader:
            if names := [*{node.name: None for node in skim(query) if isinstance(node, s.Name)}]:
                reader.budget.sizes(
                    [*reader.node_tables(names), *reader.relationship_tables(names)]
                )  # all at once
            sample = Sampler(
                resolved,
                parameters,
                reader,
                constants,
                file_lines,
                lists_paths=lists_paths,
                walks_forwards=walks_forwards,
            ).sample(query)
            return replace(sample, mass_loss=mass_loss(reader, sample.effects)) if weighs_losses else sample

    def selectivity(
        self, name: str, comparisons: Sequence[Comparison], *, on_relationships: bool = False
    ) -> float:
        """The share of a label's nodes, or of a type's relationships, that passes all the comparisons."""
        with self._reader(()) as reader:
            scan = reader.scan(
                reader.relationship_tables([name]) if on_relationships else reader.node_tables([name]),
                comparisons,
            )
        return scan.total / max(1.0, scan.population)

    @contextmanager
    def _reader(self, keys: Sequence[str]) -> Iterator[GraphReader]:
        store = self.engine.store(self.graph)
        with budgeted(self.engine, reads_data=self.reads_data, timeout=self.timeout) as budget:
            yield GraphReader(budget, store, keys)

    def _computed(self, expression: str, parameters: Parameters) -> Any:
        if self.engine.capabilities.exact_expressions:
            read = f"RETURN {expression} AS value"
            with (
                suppress(StatementError),
                shielded(self.engine),
                self.engine.run(self.graph, read, parameters) as result,
            ):
                return next(iter(result))[0]
        return UNKNOWN


def _deciding(query: s.Query) -> Iterator[s.Node]:
    """What can decide a number of rows, which values that are only returned or stored can't."""
    for part in query.parts:
        for clause in part.clauses:
            is_output = (
                isinstance(clause, s.Return)
                and not reshapes(clause.projection)
                and (query.union_all or not query.parts[1:])
            )
            if is_output or isinstance(clause, s.Create | s.Set):
                patterns = (
                    node
                    for node in skim(clause)
                    if isinstance(node, s.PatternComprehension | s.SubqueryExpression)
                )
                yield from patterns
            else:
                yield clause


def _keys(query: s.Query) -> list[str]:
    nodes = (node for root in _deciding(query) for node in skim(root))
    keys = dict.fromkeys(node.key for node in nodes if isinstance(node, s.Property | s.MapEntry))
    return [key for key in keys if key.isprintable()][:_MOST_KEYS]


def _temporal_constants(query: s.Query) -> list[s.Expression]:
    """Such as `date() - duration('P7D')`. The calendar is left to the engine, which reads no data for it."""

    def is_one(node: s.Node) -> bool:
        if not isinstance(node, s.FunctionCall | s.Binary | s.Property):
            return False
        parts = [*skim(node)]
        calls = [each.name.partition(".")[0] for each in parts if isinstance(each, s.FunctionCall)]
        is_constant = not any(isinstance(each, s.Variable | s.PathPattern) for each in parts)
        return is_constant and bool(calls) and all(name in _TEMPORAL_KINDS for name in calls)

    roots = [
        root
        for root in _deciding(query)
        if any(
            isinstance(n, s.FunctionCall) and n.name.partition(".")[0] in _TEMPORAL_KINDS for n in skim(root)
        )
    ]
    nodes = (node for root in roots for node in s.walk(root, lambda node: not is_one(node)))
    return [node for node in nodes if isinstance(node, s.Expression) and is_one(node)][:8]
