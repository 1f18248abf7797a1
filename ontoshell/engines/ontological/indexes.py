"""A graph's indexes, as PostgreSQL has them, under the names that Cypher gave them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ontoshell.engines.ontological.catalogue import Catalogue, Column, StoredType
from ontoshell.model.schema import IndexInfo
from ontoshell.postgres.connecting import Connection
from ontoshell.store.reading import Index

_Shape = tuple[tuple[str, ...], bool]  # an index's properties, and whether it is unique

_INDEXES = r"""
SELECT t.id, c.relname, i.indisunique, ARRAY(
    SELECT a.attname::text FROM unnest(i.indkey::int2[]) WITH ORDINALITY k (number, position)
    LEFT JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indrelid, k.number) ORDER BY k.position)
FROM unnest($1::int4[], $2::text[]) t (id, name)
JOIN pg_index i ON i.indrelid = to_regclass(t.name) AND i.indisvalid JOIN pg_class c ON c.oid = i.indexrelid
ORDER BY c.relname
"""

_INDEX_NAMES = """
SELECT i.type_name, i.props, i.kind = 'constraint', i.name
FROM og_catalog.compat_index i JOIN og_catalog.graph g USING (graph_id) WHERE g.name = $1
"""


def read_indexes(
    connection: Connection, graph: str, catalogue: Catalogue, names: Collection[str]
) -> Iterator[IndexInfo]:
    """A type has an index if every table of its family has it. `names` holds whole families."""
    stored = {each.id: each for each in catalogue.with_tables(names)}
    found: dict[str, dict[_Shape, str]] = {each.name: {} for each in stored.values()}
    tables = [each.table for each in stored.values()]
    for type_id, index, unique, columns in connection.execute(_INDEXES, [list(stored), tables]):
        keys = {column.name: key for key, column in stored[type_id].columns.items()}
        if all(column in keys for column in columns):
            found[stored[type_id].name][tuple(keys[column] for column in columns), unique] = index
    given = {
        (label, tuple(keys), unique): name
        for label, keys, unique, name in connection.execute(_INDEX_NAMES, [graph])
    }
    held: dict[_Shape, dict[str, str]] = {}
    for label in (name for name in catalogue.types if name in names):
        family = [found[member] for member in catalogue.family(label) if member in found]
        for (properties, unique), index in family[0].items() if family else ():
            if all((properties, unique) in others for others in family):
                held.setdefault((properties, unique), {})[label] = index
    for (properties, unique), holders in held.items():
        named = [label for label in holders if (label, properties, unique) in given]
        owners = _owners(catalogue, holders, named, properties)
        for label, index in holders.items():
            name, is_relationship = (
                given.get((label, properties, unique), index),
                catalogue.types[label].is_relationship,
            )
            column = catalogue.columns(label).get(properties[0])
            kind = "VECTOR" if column and column.kind == "VECTOR" else "RANGE"
            yield IndexInfo(
                name, label, properties, unique, is_relationship, kind, implied=label not in owners
            )


def _owners(
    catalogue: Catalogue, holders: Collection[str], named: Sequence[str], keys: Sequence[str]
) -> set[str]:
    """The types that Cypher named, and for the other tables the highest type that has the properties."""
    owners = set(named)
    for label in sorted(holders, key=lambda name: len(catalogue.lineage(name))):
        covered = {member for owner in owners for member in catalogue.family(owner)}
        tables = catalogue.with_tables(catalogue.family(label))
        if set(keys) <= catalogue.columns(label).keys() and any(each.name not in covered for each in tables):
            owners.add(label)
    return owners


def table_indexes(connection: Connection, tables: Sequence[StoredType], index: Index) -> dict[str, list[str]]:
    """For each of these types, the indexes on its own table that are like this one."""
    by_id = {each.id: each for each in tables}
    found: dict[str, list[str]] = {each.name: [] for each in tables}
    for type_id, name, unique, columns in connection.execute(
        _INDEXES, [list(by_id), [each.table for each in tables]]
    ):
        if unique == index.unique and columns == list(map(by_id[type_id].column_of, index.properties)):
            found[by_id[type_id].name].append(name)
    return found


def store_indexes(connection: Connection, graph: str, catalogue: Catalogue) -> list[Index]:
    """Each under the highest type that has it, with the required properties, and without vector indexes."""
    found = [
        Index(0, each.name, each.label, each.properties, each.on_relationships, each.unique)
        for each in read_indexes(connection, graph, catalogue, catalogue.types)
        if all(_is_indexable(catalogue.columns(each.label).get(key)) for key in each.properties)
    ]
    found += [
        Index(0, f"{name}_{key}_required", name, (key,), stored.is_relationship, required=True)
        for name, stored in catalogue.types.items()
        for key, column in stored.columns.items()
        if column.required
    ]
    nameless = {replace(each, name="") for each in found}
    highest = (
        each
        for each in found
        if not any(
            replace(each, name="", label=above) in nameless for above in catalogue.lineage(each.label)[1:]
        )
    )
    return [replace(each, id=number) for number, each in enumerate(highest, 1)]


def _is_indexable(column: Column | None) -> bool:
    """There is no column where only a type's subtypes have the property."""
    return column is not None and column.kind != "VECTOR"
