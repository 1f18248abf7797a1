"""The nodes of a MATCH: where each one's id comes from, and which table proves its labels."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.pattern_conditions import PatternConditions, Selectivity
from ontoshell.compiler.pipeline import Pipeline
from ontoshell.compiler.scans import Scan, tables_of
from ontoshell.compiler.terms import (
    Cardinality,
    Entity,
    Term,
    as_entity,
    entity_alias,
    has_labels,
    joined,
    looked_up,
    scanned,
)
from ontoshell.compiler.values.fragments import Type, quote
from ontoshell.cypher import syntax as s
from ontoshell.cypher.pattern_graph import PatternNode
from ontoshell.sql.tree import FALSE, Sql, commas, raw
from ontoshell.store.reading import Table


class NodeMatcher:
    """A node is placed once its id is in the SELECT. It is then also among `terms`, by its name."""

    def __init__(self, pipeline: Pipeline, conditions: PatternConditions, terms: dict[str, Term]) -> None:
        self.placed: dict[PatternNode, Entity] = {}
        self._context, self._query = pipeline.context, pipeline.query
        self._conditions, self._terms = conditions, terms

    def place_bound(self, node: PatternNode) -> None:
        term = self._terms[node.binding.name]
        entity = as_entity(self._context, term, Type.NODE, "a node pattern")
        if entity.nullable:
            self._query.conditions.append(raw("{} IS NOT NULL", entity.id))
        entity = replace(entity, nullable=False, cardinality=self._narrowed(node, entity.cardinality))
        if not isinstance(term, Entity):
            entity = joined(self._context, self._query, entity, _variable(node))
        self._place(node, entity)

    def scan(self, node: PatternNode, cardinality: Cardinality, scope: Scope) -> Entity:
        self._read_table(node, self._narrowed(node, cardinality), ())
        entity, sought = self.placed[node], self._conditions.of(node).sought
        for index in self._context.store.indexes:
            key, *others = index.properties
            is_key = (
                index.unique and not (others or index.on_relationships) and index.label in entity.names[:1]
            )
            if is_key and key in sought and entity.property(key).indexed == "both":
                entity = replace(entity, pinned_id=partial(_id_by_key, scope, index.label, key, sought[key]))
        self.placed[node] = self._terms[node.binding.name] = entity
        return entity

    def arrive(
        self, node: PatternNode, id_sql: Sql, cardinality: Cardinality, labels: tuple[str, ...] = ()
    ) -> None:
        """An edge leads to the node, and proves that it has these `labels`."""
        if node in self.placed:
            self._query.conditions.append(raw("{} = {}", id_sql, self.placed[node].id))
            return
        own = [label.name for label in self._conditions.of(node).labels if isinstance(label, s.Name)]
        # Its columns come from the first label's table, which should be one that the pattern names.
        labels = (*self._indexed_first(node, own), *labels) if set(own) <= set(labels) else ()
        bare = looked_up(self._context, Type.NODE, id_sql, tuple(dict.fromkeys(labels)), nullable=False)
        self._place(
            node, joined(self._context, self._query, replace(bare, cardinality=cardinality), _variable(node))
        )

    def _narrowed(self, node: PatternNode, cardinality: Cardinality) -> Cardinality:
        is_sought = self._conditions.of(node).selectivity >= Selectivity.EQUALITY
        return Cardinality.FEW if is_sought else cardinality

    def _place(self, node: PatternNode, entity: Entity) -> None:
        """A node whose id is known. Its label's table is joined only to prove a label."""
        labels = self._conditions.of(node).labels
        if any(isinstance(label, s.Name) and label.name not in entity.names for label in labels):
            self._read_table(node, entity.cardinality, entity.names)
            self._query.conditions.append(raw("{} = {}", self.placed[node].id, entity.id))
            return
        if others := [label for label in labels if not isinstance(label, s.Name)]:
            self._query.conditions.append(has_labels(self._context, entity, others))
        self.placed[node] = self._terms[node.binding.name] = entity

    def _read_table(self, node: PatternNode, cardinality: Cardinality, known: tuple[str, ...]) -> None:
        store, own = self._context.store, self._conditions.of(node)
        names = [label.name for label in own.labels if isinstance(label, s.Name) and label.name not in known]
        names = self._indexed_first(node, names)
        alias = entity_alias(self._context, Type.NODE, _variable(node))
        self._context.spans[alias] = node.mentions[0].span
        scan = None if names else self._scan_alternatives(own.alternatives, alias)
        scan = scan or Scan(self._context, tables_of(store, Type.NODE, names[:1]), alias)
        self._query.add(scan.relation, alias)
        entity = scanned(scan, Type.NODE, (*names, *known), cardinality)
        proven = [s.Name(name) for name in (*names[:1], *known)]
        if not all(map(store.node_tables, names)):
            self._query.conditions.append(FALSE)
        elif others := [label for label in own.labels if label not in proven]:
            self._query.conditions.append(has_labels(self._context, entity, others))
        self.placed[node] = self._terms[node.binding.name] = entity

    def _indexed_first(self, node: PatternNode, labels: list[str]) -> list[str]:
        keys = self._conditions.of(node).keys
        indexed = {
            index.label
            for index in self._context.store.indexes
            if index.is_indexed and not index.on_relationships and index.properties[0] in keys
        }
        return sorted(labels, key=lambda name: name not in indexed)

    def _scan_alternatives(self, names: list[str], alias: str) -> Scan | None:
        """`:A|B` reads those labels' tables, and a node that is in several only from the first."""
        tables: list[Table] = []
        earlier: list[Sql] = []
        for at, name in enumerate(names):
            own = self._context.store.node_tables(name)
            tables += own
            earlier += [raw("ARRAY[{}]::text[]", commas(map(quote, names[:at])))] * len(own)
        if not tables:
            return None
        scan = Scan(self._context, tables, alias)
        is_repeated = raw("{} && {}", scan.column("labels"), scan.expose("earlier", earlier))
        self._query.conditions.append(raw("NOT {}", is_repeated))
        return scan


def _id_by_key(scope: Scope, label: str, key: str, value: s.Expression) -> Sql:
    context = scope.context
    scan = Scan(context, context.store.node_tables(label), entity_alias(context, Type.NODE, None))
    node = scanned(scan, Type.NODE, (label,))
    test = scope.comparison("=", node.property(key), scope.planned().term(value))
    return raw("(SELECT {} FROM {} {} WHERE {})", node.id, scan.relation, scan.alias, test)


def _variable(node: PatternNode) -> str | None:
    return None if node.binding.anonymous else node.binding.name
