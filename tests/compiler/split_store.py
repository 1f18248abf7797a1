"""A built-in graph as a store that is as unlike its own as can be, to try the compiler on any server.

A label is several tables, properties have typed columns, the ends of a type have known labels, and ids are
xid8, which PostgreSQL never mixes with integers.
"""

from collections import defaultdict
from dataclasses import dataclass

from ontoshell.compiler.values.codec import decode
from ontoshell.compiler.values.fragments import quote, type_of, unboxed
from ontoshell.sql.tree import Column, raw
from ontoshell.store.reading import IdType, StoredProperty


@dataclass
class _Table:
    relation: str
    name: str | None
    constants: dict
    types: dict
    can_sample = False

    def column(self, alias, name):
        if name in self.constants:
            return raw("{}", self.constants[name])
        return Column(alias, "props") if name == "props" else raw("{}::text::xid8", Column(alias, name))

    def stored_property(self, alias, key):
        if key not in self.types:
            return None
        type_ = self.types[key]
        return StoredProperty(unboxed(raw("({}.props -> {})", alias, quote(key)), type_).sql, type_.value)


def _certain_types(maps):
    seen = defaultdict(set)
    for properties in maps:
        for key, value in decode(properties).items():
            seen[key].add(type_of(value))
    return {key: type_ for key, (type_, *others) in seen.items() if type_.native and not others}


class SplitStore:
    ids = IdType("xid8")
    has_helpers = True
    indexes = ()

    def __init__(self, engine, graph):
        own, execute = type(engine).store(engine, graph), engine.connection.execute
        (nodes,), (relationships,) = own.node_tables(), own.relationship_tables()
        self.labels, self.types = own.labels, own.types
        self._nodes, self._relationships = [], []
        for labels, maps in execute(
            f"SELECT labels, array_agg(props::text) FROM {nodes.relation} GROUP BY 1"
        ):
            array = f"ARRAY[{', '.join(map(quote, labels))}]::text[]"
            relation = f"(SELECT id, props FROM {nodes.relation} WHERE labels = {array})"
            self._nodes.append((labels, _Table(relation, None, {"labels": array}, _certain_types(maps))))
        query = f"SELECT type, array_agg(props::text) FROM {relationships.relation} GROUP BY 1"
        for name, maps in execute(query):
            relation = (
                f"(SELECT id, src, dst, props FROM {relationships.relation} WHERE type = {quote(name)})"
            )
            constants = {"type": f"{quote(name)}::text"}
            self._relationships.append(_Table(relation, name, constants, _certain_types(maps)))
        self._ends = {}
        for end in ("src", "dst"):
            query = (
                f"SELECT type, labels FROM {relationships.relation} JOIN {nodes.relation} n ON n.id = {end}"
            )
            for name, labels in execute(query):
                self._ends[name, end] = [
                    each for each in self._ends.get((name, end), labels) if each in labels
                ]

    def node_tables(self, label=None):
        return [table for labels, table in self._nodes if label is None or label in labels]

    def relationship_tables(self, type_=None):
        return [table for table in self._relationships if type_ in (None, table.name)]

    def end_labels(self, type_, end):
        return self._ends.get((type_, end), ())
