"""Making, dropping and enforcing an index or a constraint."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from ontoshell.engines.ontological.catalogue import Catalogue, StoredType, quoted
from ontoshell.engines.ontological.indexes import table_indexes
from ontoshell.engines.table_store import id_array
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.postgres.connecting import Connection
from ontoshell.store.reading import Index
from ontoshell.store.writing import covers

_OF_GRAPH = "graph_id = (SELECT graph_id FROM og_catalog.graph WHERE name = $1)"
_FORGET = f"""
DELETE FROM og_catalog.compat_index
WHERE {_OF_GRAPH} AND type_name = $2 AND props = $3::text[]
  AND kind = CASE WHEN $4 THEN 'constraint' ELSE 'btree' END
"""
_CONSTRAINTS = f"""
SELECT type_name, props FROM og_catalog.compat_index
WHERE {_OF_GRAPH} AND type_name = ANY ($2::text[]) AND kind = 'constraint'
"""


def create_index(
    connection: Connection, graph: str, catalogue: Catalogue, present: Sequence[Index], index: Index
) -> None:
    def is_there(wanted: Index) -> bool:
        lineage = catalogue.lineage(wanted.label)
        return any(covers(each, replace(wanted, label=label)) for each in present for label in lineage)

    for key in index.properties if index.required else ():
        if not catalogue.columns(index.label)[key].required:
            _require(connection, catalogue, index.label, key, required=True)
    plain = replace(index, required=False)
    # For a composite index that isn't unique, the extension makes one on each key.
    parts = [plain] if index.unique else [replace(plain, properties=(key,)) for key in index.properties]
    if index.is_indexed and not all(map(is_there, parts)):
        statement = _statement(replace(index, name=_free_name(connection, graph, index)))
        connection.execute("SELECT og_cypher($1, $2)", [graph, statement])
        for part in parts:
            _complete(connection, catalogue, part)


def drop_index(connection: Connection, graph: str, catalogue: Catalogue, index: Index) -> None:
    """The extension's own DROP only forgets the name."""
    if index.required:
        _require(connection, catalogue, index.label, index.properties[0], required=False)
        return
    was_named = connection.execute(
        _FORGET, [graph, index.label, list(index.properties), index.unique]
    ).rowcount
    if index.unique and not was_named:
        raise Unsupported(
            f"{index.name} is a key in the declaration of :{index.label}, so Cypher can't drop it."
        )
    tables = catalogue.with_tables(catalogue.family(index.label))
    for names in table_indexes(connection, tables, index).values():
        for name in names:
            connection.execute(f"DROP INDEX og_data.{quoted(name)}")


def check_unique_among_subtypes(
    connection: Connection, graph: str, catalogue: Catalogue, stored: StoredType, ids: Sequence[int]
) -> None:
    """For elements just written. A constraint's indexes cover one table each, and no later subtype's."""
    families = {
        label: catalogue.with_tables(catalogue.family(label)) for label in catalogue.lineage(stored.name)
    }
    labels = [label for label, tables in families.items() if len(tables) > 1]
    for label, keys in connection.execute(_CONSTRAINTS, [graph, labels]).fetchall() if labels else ():
        tables = [each for each in families[label] if all(key in each.columns for key in keys)]
        # The catalogue doesn't tell uniqueness from existence, but the indexes do.
        indexes = table_indexes(connection, tables, Index(0, "", label, tuple(keys), unique=True))
        if stored not in tables or not any(indexes.values()):
            continue
        same = " AND ".join(
            f"new.{column} = old.{column}" for column in map(quoted, map(stored.column_of, keys))
        )
        clash = " OR ".join(
            f"EXISTS (SELECT FROM {each.table} old WHERE {same} AND old.id <> new.id)" for each in tables
        )
        query = f"SELECT FROM {stored.table} new WHERE id = ANY ($1::int8[]) AND ({clash}) LIMIT 1"
        if connection.execute(query, [id_array(ids)], prepare=False).rowcount:
            raise StatementError(
                f"Two elements of :{label} would share a value of {', '.join(keys)}, which must be unique.",
                kind="ConstraintValidationFailed",
            )


def _complete(connection: Connection, catalogue: Catalogue, index: Index) -> None:
    """The extension skips an index whose name differs from another's only outside ASCII."""
    tables = catalogue.with_tables(catalogue.family(index.label))
    present = table_indexes(connection, tables, index)
    for stored in (each for each in tables if not present[each.name]):
        columns = ", ".join(quoted(stored.column_of(key)) for key in index.properties)
        connection.execute(f"CREATE {'UNIQUE ' * index.unique}INDEX ON {stored.table} ({columns})")


def _require(connection: Connection, catalogue: Catalogue, label: str, key: str, *, required: bool) -> None:
    """The extension never enforces such a constraint, so this makes the property a required one."""
    family = [catalogue.types[name] for name in catalogue.family(label)]
    for stored in catalogue.with_tables(catalogue.family(label)):
        column = quoted(stored.column_of(key))
        connection.execute(
            f"ALTER TABLE {stored.table} ALTER {column} {'SET' if required else 'DROP'} NOT NULL"
        )
    connection.execute(
        "UPDATE og_catalog.property SET required = $3 WHERE type_id = ANY ($1::int4[]) AND name = $2",
        [[stored.id for stored in family], key, required],
    )


def _free_name(connection: Connection, graph: str, index: Index) -> str:
    query = "SELECT i.name FROM og_catalog.compat_index i JOIN og_catalog.graph g USING (graph_id)"
    taken = {name for (name,) in connection.execute(f"{query} WHERE g.name = $1", [graph])}
    stem = index.name or "_".join(["index", index.label, *index.properties])
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _statement(index: Index) -> str:
    if any("`" in name for name in (index.name, index.label, *index.properties)):
        raise Unsupported(f"Ontological can't make the index {index.name}, as a name in it has a backtick.")
    pattern = f"()-[n:`{index.label}`]-()" if index.on_relationships else f"(n:`{index.label}`)"
    keys = ", ".join(f"n.`{key}`" for key in index.properties)
    if index.unique:
        return f"CREATE CONSTRAINT `{index.name}` FOR {pattern} REQUIRE ({keys}) IS UNIQUE"
    return f"CREATE INDEX `{index.name}` FOR {pattern} ON ({keys})"
