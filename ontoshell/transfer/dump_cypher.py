"""The `cypher` dump: a script in what both ontoshell and Neo4j 5 accept.

Each node gets a number in an indexed property, by which relationships find it. The script's end removes both.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ontoshell.cypher.text import literal, quote_name
from ontoshell.model.values import Node, Relationship, Value
from ontoshell.store.census import Census
from ontoshell.store.index_listing import create_statement
from ontoshell.store.writing import WriteStore
from ontoshell.transfer.dump_format import Outline
from ontoshell.transfer.scratch import ScratchMap, scratch_map

_NUMBER = "ontoshell_dump_id"
_UNLABELLED = "OntoshellDump"  # a label for the nodes that have none, as only a label can have an index
_ROWS = 100  # in one statement: the longest list that Ontological builds
_REMOVALS = 5000  # in one statement: under the default write limit
_PER_LABEL = 10**10  # a node's number also tells the label under which it is indexed


def write_cypher(outline: Outline, store: WriteStore, notices: list[str]) -> Iterator[tuple[bytes, int]]:
    with scratch_map() as numbers:
        script = _Script(outline, numbers)
        for nodes in store.all_nodes():
            yield _joined(script.nodes(nodes)), len(nodes)
        yield _joined(script.indexing()), 0
        for relationships in store.all_relationships():
            yield _joined(script.relationships(relationships)), len(relationships)
        yield _joined(script.ending()), 0
    if outline.declarations:
        notices.append(
            f"A Cypher script leaves out {outline.engine}'s types and roles. The jsonl format keeps them."
        )
    notices += _beyond_neo4j(script.census)


class _Script:
    def __init__(self, outline: Outline, numbers: ScratchMap) -> None:
        self.census = Census()
        self._outline, self._numbers = outline, numbers
        self._labels: dict[str, int] = {}  # each indexed label's position
        self._counts = Counter[str]()

    def nodes(self, nodes: Sequence[Node]) -> Iterator[str]:
        self.census.add(nodes)
        groups: dict[tuple[str, ...], list[Value]] = defaultdict(list)
        numbers = []
        for node in nodes:
            labels = self._outline.all_labels(node.labels) or (_UNLABELLED,)
            number = (
                self._labels.setdefault(labels[0], len(self._labels)) * _PER_LABEL + self._counts[labels[0]]
            )
            self._counts[labels[0]] += 1
            numbers.append((str(node.id), number))
            groups[labels].append({_NUMBER: number, **node.properties})
        self._numbers.add(numbers)
        for labels, rows in groups.items():
            yield from _unwound(
                rows, f"CREATE (n{''.join(f':{quote_name(each)}' for each in labels)}) SET n = row"
            )

    def indexing(self) -> Iterator[str]:
        for label, at in self._labels.items():
            yield f"CREATE INDEX {_NUMBER}_{at} FOR (n:{quote_name(label)}) ON (n.{_NUMBER})"
        if self._labels:
            yield "CALL db.awaitIndexes(3600)"

    def relationships(self, relationships: Sequence[Relationship]) -> Iterator[str]:
        self.census.add(relationships)
        numbers = self._numbers.find({str(end) for each in relationships for end in (each.start, each.end)})
        labels = list(map(quote_name, self._labels))
        groups: dict[tuple[int, str, int], list[Value]] = defaultdict(list)
        for each in relationships:
            start, end = numbers[str(each.start)], numbers[str(each.end)]
            row: Value = {"source": start, "target": end, "properties": each.properties}
            groups[start // _PER_LABEL, each.type, end // _PER_LABEL].append(row)
        for (start, type_, end), rows in groups.items():
            yield from _unwound(
                rows,
                f"MATCH (a:{labels[start]} {{{_NUMBER}: toInteger(row.source)}})\n"
                f"MATCH (b:{labels[end]} {{{_NUMBER}: toInteger(row.target)}})\n"
                f"CREATE (a)-[r:{quote_name(type_)}]->(b) SET r = row.properties",
            )

    def ending(self) -> Iterator[str]:
        for label, at in self._labels.items():
            removed = f"n.{_NUMBER}, n:{label}" if label == _UNLABELLED else f"n.{_NUMBER}"
            first = at * _PER_LABEL
            for low in range(first, first + self._counts[label], _REMOVALS):
                condition = f"n.{_NUMBER} >= {low} AND n.{_NUMBER} < {low + _REMOVALS}"
                yield f"MATCH (n:{quote_name(label)}) WHERE {condition} REMOVE {removed}"
            yield f"DROP INDEX {_NUMBER}_{at}"
        yield from (create_statement(each, if_not_exists=True) for each in self._outline.indexes)


def _joined(statements: Iterator[str]) -> bytes:
    return "".join(f"{each};\n" for each in statements).encode()


def _unwound(rows: Sequence[Value], clauses: str) -> Iterator[str]:
    for at in range(0, len(rows), _ROWS):
        listed = ",\n  ".join(map(literal, rows[at : at + _ROWS]))
        yield f"UNWIND [\n  {listed}\n] AS row\n{clauses}"


def _beyond_neo4j(census: Census) -> Iterator[str]:
    groups = [(":".join(labels), group) for labels, group in census.nodes.items()]
    for owner, group in (*groups, *census.relationships.items()):
        for key, types in group.properties.items():
            for name in (each.replace("FLOAT | NON-FINITE", "FLOAT") for each in types):
                if any(sign in name for sign in ("MAP", "NULL", "|", "<LIST")):
                    yield f"Neo4j can't store {owner}.{key} where it is a {name}."
