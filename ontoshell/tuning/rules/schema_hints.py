"""Hints from holding a query against the schema: names that it lacks, reversed arrows, stale statistics."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.facts import skim
from ontoshell.cypher.printer import replacing
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import quote_name
from ontoshell.model.findings import Edit, Finding, Fix, Severity, Span
from ontoshell.model.schema import LabelInfo, Schema, TypeInfo
from ontoshell.model.spelling import nearest

_WORTH_ANALYZING = 500  # fewer elements than this are planned well enough by any plan
_SMALL_SCHEMA = 40  # labels and types
_ELEMENTS = (types.NODE, types.RELATIONSHIP)


def names_to_survey(resolved: Resolved, names_in_graph: int) -> frozenset[str] | None:
    """The labels and types whose properties the hints need. None is all, which only a small schema allows."""
    nodes = [*skim(resolved.statement)]
    subjects = (node.subject for node in nodes if isinstance(node, s.Property))
    has_unlabelled = any(
        resolved.type_of(each) in _ELEMENTS and not resolved.labels_of(each) for each in subjects
    )
    has_unlabelled |= any(
        isinstance(node, s.NodePattern) and node.properties and not node.labels for node in nodes
    )
    if has_unlabelled and names_in_graph <= _SMALL_SCHEMA:
        return None
    return frozenset(node.name for node in nodes if isinstance(node, s.Name))


def schema_findings(
    text: str,
    resolved: Resolved,
    schema: Schema,
    *,
    only_typos: bool,
    surveyed: Collection[str] | None = None,
) -> list[Finding]:
    """With `only_typos`, a name that the graph lacks counts only if it is close to one that it has.

    The schema has the properties and directions of the `surveyed` labels and types, or with None, of all.
    """
    if not schema.node_count and not schema.labels:
        return []  # everything is unknown, and saying so helps nobody
    found: dict[str, Finding] = {}
    for finding in _Review(text, resolved, schema, only_typos, surveyed).findings():
        first = found.setdefault(finding.message, finding)
        if first is not finding and first.fix and finding.fix:  # said once, and mended everywhere
            found[finding.message] = replace(
                first, fix=replace(first.fix, edits=first.fix.edits + finding.fix.edits)
            )
    return list(found.values())


def _names(terms: Iterable[s.LabelTerm]) -> list[s.Name]:
    nodes = (node for term in terms for node in s.walk(term, lambda node: type(node) is not s.DynamicLabel))
    return [node for node in nodes if isinstance(node, s.Name)]


def _entries(element: s.NodePattern | s.RelationshipPattern) -> tuple[s.MapEntry, ...]:
    return element.properties.entries if isinstance(element.properties, s.MapLiteral) else ()


def _is_written_pattern(node: s.Node) -> bool:
    return isinstance(node, s.Create | s.Merge)


class _Review:
    def __init__(
        self,
        text: str,
        resolved: Resolved,
        schema: Schema,
        only_typos: bool,
        surveyed: Collection[str] | None,
    ) -> None:
        query, self._resolved, self._surveyed = resolved.statement, resolved, surveyed
        self._text, self._schema, self._only_typos = text, schema, only_typos
        self._read = list(s.walk(query, lambda node: not _is_written_pattern(node)))
        self._written: set[str] = set()  # labels, types and keys that the statement itself may bring
        self._may_be_absent: set[int] = set()
        self._sets_any_key = False
        for node in s.walk(query):
            match node:
                case s.Create() | s.Merge() | s.SetLabels():
                    parts = list(s.walk(node))
                    self._written |= {part.name for part in parts if isinstance(part, s.Name)}
                    self._written |= {part.key for part in parts if isinstance(part, s.MapEntry)}
                case s.SetProperty(target):
                    self._written.add(target.key)
                case s.SetProperties():
                    self._sets_any_key = True
                case (
                    s.IsNull(operand) | s.RemoveProperty(operand) | s.FunctionCall("coalesce", (operand, *_))
                ):
                    self._may_be_absent.add(id(operand))

    def findings(self) -> Iterator[Finding]:
        used: dict[LabelInfo | TypeInfo, Span] = {}
        for node in self._read:
            match node:
                case s.NodePattern(_, labels):
                    yield from self._unknown_names("label", _names(labels), self._schema.labels, used)
                case s.RelationshipPattern(_, terms):
                    yield from self._unknown_names("type", _names(terms), self._schema.types, used)
                case s.HasLabels(_, labels):
                    either: tuple[LabelInfo | TypeInfo, ...] = (*self._schema.labels, *self._schema.types)
                    yield from self._unknown_names("label", _names(labels), either, used)
                case s.PathPattern():
                    yield from self._reversed_arrows(node)
                case s.Property(s.Variable() as subject, key) if self._resolved.type_of(subject) in _ELEMENTS:
                    is_node, names = (
                        self._resolved.type_of(subject) == types.NODE,
                        self._resolved.labels_of(subject),
                    )
                    yield from self._unknown_key(
                        is_node, [*names], key, node.key_span, id(node) not in self._may_be_absent
                    )
            if isinstance(node, s.NodePattern | s.RelationshipPattern):
                for entry in _entries(node):
                    is_node, names_ = isinstance(node, s.NodePattern), self._declared_names(node)
                    yield from self._unknown_key(is_node, names_, entry.key, entry.key_span, True)
        for info, span in used.items():
            if info.stale_statistics and info.count >= _WORTH_ANALYZING:
                name = quote_name(info.name)
                message = f"The statistics of :{name} are stale, so the plan and the figures may be far off."
                fix = Fix(f"Refresh them with :analyze {name}", statement=f":analyze {name}")
                yield Finding("stale-statistics", Severity.HINT, message, span, fix)

    def _unknown_names(
        self,
        kind: str,
        names: list[s.Name],
        known: Iterable[LabelInfo | TypeInfo],
        used: dict[LabelInfo | TypeInfo, Span],
    ) -> Iterator[Finding]:
        infos = {info.name: info for info in known}
        for name in names:
            if name.name in infos:
                used.setdefault(infos[name.name], name.span)
            elif name.name not in self._written:
                owner = "node" if kind == "label" else "relationship"
                message = f"No {owner} has the {kind} {quote_name(name.name)}."
                yield from _unknown(
                    f"unknown-{kind}", message, name.name, name.span, infos, not self._only_typos
                )

    def _declared_names(self, element: s.NodePattern | s.RelationshipPattern) -> list[str]:
        written = element.label_names if isinstance(element, s.NodePattern) else element.type_names
        return [*dict.fromkeys((*written, *self._resolved.labels_of(element.variable)))]

    def _is_surveyed(self, names: Collection[str]) -> bool:
        return self._surveyed is None or (bool(names) and all(name in self._surveyed for name in names))

    def _unknown_key(
        self, is_node: bool, names: list[str], key: str, span: Span, expected: bool
    ) -> Iterator[Finding]:
        if not key or not self._is_surveyed(names):
            return
        every: tuple[LabelInfo | TypeInfo, ...] = self._schema.labels if is_node else self._schema.types
        owners = [info for info in every if not names or _descends(info, names, every)]
        keys = {each.name for info in owners for each in info.properties}
        if key in keys or key in self._written or self._sets_any_key or not owners:
            return
        whose = "".join(f":{quote_name(name)} " for name in names) + ("node" if is_node else "relationship")
        # A sample may miss a rare property, but then it is seldom a letter away from a common one.
        sure = expected and bool(names) and not self._only_typos
        where = " in a sample" if self._schema.sampled else ""
        message = f"No {whose}{where} has the property {quote_name(key)}."
        yield from _unknown("unknown-property", message, key, span, sorted(keys), sure)

    def _reversed_arrows(self, pattern: s.PathPattern) -> Iterator[Finding]:
        for left, relationship, right in zip(
            pattern.nodes, pattern.relationships, pattern.nodes[1:], strict=False
        ):
            if (
                relationship.direction == "both"
                or not relationship.type_names
                or not self._is_surveyed(relationship.type_names)
            ):
                continue
            if self._written & set(relationship.type_names):
                continue
            start, end = (self._declared_names(node) for node in (left, right))
            if relationship.direction == "left":
                start, end = end, start
            if not self._goes(relationship, start, end) and self._goes(relationship, end, start):
                written = "|".join(map(quote_name, relationship.type_names))
                ends = [
                    f"{word} :{quote_name(labels[0])}"
                    for word, labels in (("from", start), ("to", end))
                    if labels
                ]
                message = f"No :{written} relationship goes {' '.join(ends)}. They go the other way."
                fix = Fix(
                    "Reverse the arrow", (replacing(self._text, relationship, relationship.reversed()),)
                )
                yield Finding("wrong-direction", Severity.HINT, message, relationship.span, fix)

    def _goes(self, relationship: s.RelationshipPattern, start: list[str], end: list[str]) -> bool:
        if relationship.length and start and end:
            return self._goes(relationship, start, []) and self._goes(relationship, [], end)
        infos = (info for info in self._schema.types if info.name in relationship.type_names)
        return any(
            (not start or link.source in start) and (not end or link.target in end)
            for info in infos
            for link in info.links
        )


def _descends(info: LabelInfo | TypeInfo, names: list[str], every: tuple[LabelInfo | TypeInfo, ...]) -> bool:
    """A label matches its subtypes, and so meets their properties."""
    parents = [parent for parent in every if parent.name in info.parents] if info.parents else []
    return info.name in names or any(_descends(parent, names, every) for parent in parents)


def _unknown(
    code: str, message: str, name: str, span: Span, known: Iterable[str], sure: bool
) -> Iterator[Finding]:
    if meant := nearest(name, known):
        fix = Fix(f"Change it to {quote_name(meant)}", (Edit(span, quote_name(meant)),))
        yield Finding(code, Severity.HINT, f"{message} Did you mean {quote_name(meant)}?", span, fix)
    elif sure:
        yield Finding(code, Severity.HINT, message, span)
