"""Hints on indexes, given only where a sample shows that a filter keeps few of many elements."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_written_out, skim, written_value
from ontoshell.cypher.printer import replacing
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import quote_name
from ontoshell.engines.protocol import Capabilities
from ontoshell.engines.sampling.comparisons import Comparison, is_scalar
from ontoshell.model.findings import Finding, Fix, Severity, Span
from ontoshell.model.frozen import frozen
from ontoshell.model.plans import PlanStep, StepKind
from ontoshell.model.schema import LabelInfo, Schema, TypeInfo
from ontoshell.model.values import Parameters
from ontoshell.tuning.estimation.sample import Selectivity
from ontoshell.tuning.figures import about, listed
from ontoshell.tuning.rewrites import source
from ontoshell.tuning.rules.comparison_hints import property_type
from ontoshell.tuning.rules.index_advice import (
    IndexAdvice,
    compared_property,
    composite_keys,
    end_labels,
    has_text_index,
    is_indexed,
    moved_into_pattern,
    searched_property,
    unwrapped,
)

_MANY = 1000  # elements; fewer are read in no time
_SELECTIVE = 0.02
_COMPOSITE_GAIN = 4  # times fewer elements than its best key finds alone
_WORTH_NARROWING = 50  # elements
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class SampledShare(Protocol):
    def __call__(self, name: str, comparisons: Sequence[Comparison], *, on_relationships: bool) -> float: ...


@frozen
class IndexHints:
    """`steps` are the plan's, which covers the text up to `planned_up_to`: not a MERGE, for one."""

    text: str
    resolved: Resolved
    schema: Schema
    parameters: Parameters
    steps: Sequence[PlanStep]
    planned_up_to: int
    share_of: SampledShare | None  # None if no data may be read
    capabilities: Capabilities

    def findings(self, selectivities: Sequence[Selectivity]) -> Iterator[Finding]:
        by_element: dict[Span, dict[Span, Selectivity]] = {}
        for each in selectivities:
            by_element.setdefault(each.element.span, {})[each.condition.span] = each
        for found in by_element.values():
            sampled = [*found.values()]
            if sampled[0].population < _MANY:
                continue
            if owners := self._owners(sampled[0]):
                yield from self._for_element(sampled, owners)
            elif isinstance(sampled[0].element, s.NodePattern) and not sampled[0].element.labels:
                yield from self._missing_label(sampled, sampled[0].element)

    def _owners(self, sampled: Selectivity) -> list[LabelInfo | TypeInfo]:
        """Its labels, the smallest first, or its one type."""
        element = sampled.element
        if isinstance(element, s.RelationshipPattern):
            info = self.schema.type(element.type_names[0]) if len(element.type_names) == 1 else None
            return [info] if info else []
        names = (*element.label_names, *self.resolved.labels_of(element.variable))
        return sorted(filter(None, map(self.schema.label, dict.fromkeys(names))), key=lambda info: info.count)

    def _is_read(self, sampled: Selectivity, kind: StepKind, fits: Callable[[PlanStep], bool]) -> bool:
        element, name = sampled.element, sampled.binding.name
        steps = (step for step in self.steps if step.kind is kind and fits(step))
        return any(
            step.span == element.span if step.span else name in step.variables or not step.variables
            for step in steps
        )

    def _for_element(
        self, sampled: list[Selectivity], owners: list[LabelInfo | TypeInfo]
    ) -> Iterator[Finding]:
        first, info, names = sampled[0], owners[0], {each.name for each in owners}
        on_relationships = isinstance(info, TypeInfo)
        is_planned = first.element.span.start < self.planned_up_to

        def fits(step: PlanStep) -> bool:
            if (
                on_relationships
            ):  # An engine may also read a type's adjacency lists, which hold no properties.
                return bool(names.intersection(step.types) and (step.filter or step.keys))
            return bool(names.intersection(step.labels))

        def indexed_on(*keys: str) -> str | None:
            return next(
                (n for n in names if is_indexed(self.schema, n, *keys, on_relationships=on_relationships)),
                None,
            )

        is_scanned = not is_planned or self._is_read(first, StepKind.SCAN, fits)
        if not (is_scanned or self._is_read(first, StepKind.INDEX, fits)):
            return
        filters = {
            each: compared[0].key
            for each in sampled
            if (compared := compared_property(self.resolved, each.condition, each.binding))
            and any(known.name == compared[0].key for known in info.properties)
            and self._can_be_sought(each.condition, on_relationships=on_relationships)
        }
        if (composite := self._composite(filters, info)) and not indexed_on(*composite[0].keys):
            yield _create(*composite)
            return
        if not is_scanned:
            return
        noun = "relationships" if on_relationships else "nodes"
        reads_all = f"all {about(info.count)} :{quote_name(info.name)} {noun} are read"
        selective = sorted(
            (each for each in filters if each.share <= _SELECTIVE), key=lambda each: each.share
        )
        if served := next((each for each in selective if indexed_on(filters[each])), None):
            span = served.condition.span
            if is_planned and (moved := moved_into_pattern(self.text, self.resolved, span)):
                target = IndexAdvice(info.name, (filters[served],), span).target
                message = (
                    f"The index on {target} does not serve this "
                    f"WHERE, so {reads_all}. Write the value in the pattern instead."
                )
                yield Finding("no-index", Severity.HINT, message, span, moved)
            return
        for each in (each for each in sampled if each not in filters and each.share <= _SELECTIVE):
            if (wrapped := self._wrapped_property(each)) and (label := indexed_on(wrapped[0].key)):
                yield self._defeated(each, *wrapped, label, reads_all)
                return
        if selective:
            advice = IndexAdvice(
                info.name, (filters[selective[0]],), selective[0].condition.span, on_relationships
            )
            yield _create(advice, f"No index serves the filter on {advice.target}, so {reads_all}.")
            return
        for each in sampled if self.capabilities.search_indexes else ():
            own = searched_property(self.resolved, each.condition, each.binding)
            if own and each.share <= _SELECTIVE and any(known.name == own.key for known in info.properties):
                options = [
                    IndexAdvice(name, (own.key,), each.condition.span, on_relationships, True)
                    for name in (info.name, *names)
                ]
                if not any(has_text_index(self.schema, option) for option in options):
                    reason = f"Only a TEXT index, with pg_trgm, can serve the filter on {options[0].target}"
                    yield _create(options[0], f"{reason}, so {reads_all}.")
                return

    def _can_be_sought(self, test: s.Expression, *, on_relationships: bool) -> bool:
        can = self.capabilities
        match test:
            case s.Binary("=") if on_relationships:
                return can.exact_expressions or can.seeks_equal_relationships
            case s.Binary("STARTS WITH" | "IN", _, value):
                return can.seeks_prefixes_and_lists or isinstance(value, s.ListLiteral)
        return True

    def _composite(
        self, filters: dict[Selectivity, str], info: LabelInfo | TypeInfo
    ) -> tuple[IndexAdvice, str] | None:
        """Properties may be correlated, so the sample counts what they keep together."""
        tests = [(each, test) for each in filters if (test := self._comparison(each))]
        keys = (
            composite_keys(self.resolved, [each.condition for each, _ in tests], next(iter(filters)).binding)
            if tests
            else ()
        )
        if len(keys) < 2 or not (self.share_of and self.capabilities.composite_indexes):
            return None
        share_of, on_relationships = self.share_of, isinstance(info, TypeInfo)

        def kept(*keys: str) -> float:
            own = [(each, test) for each, test in tests if test.key in keys]
            if len(own) == 1 and not own[0][0].by_index:
                return own[0][0].share * info.count
            return (
                share_of(info.name, [test for _, test in own], on_relationships=on_relationships) * info.count
            )

        alone = {key: kept(key) for key in keys}
        best = min(keys, key=alone.__getitem__)
        if alone[best] < _WORTH_NARROWING:
            return None
        together = max(1.0, kept(*keys))
        if together > info.count * _SELECTIVE or together * _COMPOSITE_GAIN > alone[best]:
            return None
        advice = IndexAdvice(info.name, keys, tests[0][0].condition.span, on_relationships)
        return advice, (
            f"The filters on {advice.target} together keep about {about(together)} of "
            f"{about(info.count)}. No index serves them all: one on {quote_name(best)} alone "
            f"finds {about(alone[best])}."
        )

    def _comparison(self, sampled: Selectivity) -> Comparison | None:
        test = sampled.condition
        compared = compared_property(self.resolved, test, sampled.binding)
        assert compared and isinstance(test, s.Binary)
        own, other = compared
        value = self.parameters.get(other.name) if isinstance(other, s.Parameter) else None
        value = written_value(other) if is_written_out(other) else value
        values = value if test.operator == "IN" and isinstance(value, list) else [value]
        operator = test.operator if own is test.left else _MIRRORED.get(test.operator, test.operator)
        scalars = tuple(each for each in values if is_scalar(each))
        is_usable = scalars and len(scalars) == len(values)
        # Only a key of its own has an index in which text is in order.
        if not is_usable or (operator not in ("=", "IN") and isinstance(scalars[0], str)):
            return None
        return Comparison(own.key, "IN" if operator == "=" else operator, scalars)

    def _wrapped_property(self, sampled: Selectivity) -> tuple[s.Property, s.Expression] | None:
        """The one property in a compared expression, and that expression."""
        test = sampled.condition
        if not isinstance(test, s.Binary) or test.operator not in ("=", "IN", "STARTS WITH", *_MIRRORED):
            return None
        sides = [
            each for each in (test.left, test.right) if sampled.binding in self.resolved.free_bindings(each)
        ]
        if len(sides) != 1 or not isinstance(sides[0], s.FunctionCall | s.Binary):
            return None
        reads = [
            n
            for n in skim(sides[0])
            if isinstance(n, s.Property) and self.resolved.binding_of(n.subject) is sampled.binding
        ]
        return (reads[0], sides[0]) if len(reads) == 1 else None

    def _defeated(
        self, sampled: Selectivity, own: s.Property, side: s.Expression, label: str, reads_all: str
    ) -> Finding:
        test = sampled.condition
        plain = unwrapped(test, own, property_type(self.resolved, self.schema, own))
        fix = Fix("Compare the property itself", (replacing(self.text, test, plain),)) if plain else None
        remedy = "" if fix else ", or store the computed value as a property and index that"
        target = IndexAdvice(label, (own.key,), test.span).target
        message = (
            f"The index on {target} can't serve {source(self.text, side)}, "
            f"so {reads_all}. Compare the property itself{remedy}."
        )
        return Finding("defeated-index", Severity.HINT, message, side.span, fix)

    def _missing_label(self, sampled: list[Selectivity], node: s.NodePattern) -> Iterator[Finding]:
        if self._is_read(sampled[0], StepKind.INDEX, lambda _: True) and not self._is_read(
            sampled[0], StepKind.SCAN, lambda step: not step.types
        ):
            return
        for each in (each for each in sampled if each.share <= _SELECTIVE):
            if not (compared := compared_property(self.resolved, each.condition, each.binding)):
                continue
            key, possible = compared[0].key, self._possible_labels(each)
            indexed = [info.name for info in possible if is_indexed(self.schema, info.name, key)]
            if not indexed:
                continue
            fix, shown = None, [f":{quote_name(name)}" for name in indexed]
            if len(indexed) == 1:
                others = (info for info in possible if info.name not in indexed)
                # A label whose properties were not read may have it too.
                is_sure = all(
                    info.properties and all(p.name != key for p in info.properties) for info in others
                )
                edit = replacing(self.text, node, replace(node, labels=(s.Name(indexed[0]),)))
                fix = Fix(f"Add {shown[0]}{'' if is_sure else ', which can change the answer'}", (edit,))
            message = (
                f"{source(self.text, node)} has no label, so no index can find it. There is one on "
                f"{quote_name(key)} for {listed(shown[:4] + ['others'] * bool(shown[4:]))}. Add the label."
            )
            yield Finding("defeated-index", Severity.HINT, message, node.span, fix)
            return

    def _possible_labels(self, sampled: Selectivity) -> list[LabelInfo]:
        """Those that the node's relationships allow."""
        possible = [*self.schema.labels]
        graphs = (
            each for each in self.resolved.graphs() if isinstance(each.owner, s.Match) and not each.optional
        )
        for edge in (edge for graph in graphs for edge in graph.edges if not edge.syntax.length):
            for node in (each for each in (edge.left, edge.right) if each.binding is sampled.binding):
                if (labels := end_labels(self.schema, edge, node)) is not None:
                    possible = [info for info in possible if info.name in labels]
        return possible


def _create(advice: IndexAdvice, reason: str) -> Finding:
    fix = Fix(f"Create an index on {advice.target}", statement=advice.statement)
    return Finding("no-index", Severity.HINT, f"{reason} To add one: {advice.statement}", advice.span, fix)
