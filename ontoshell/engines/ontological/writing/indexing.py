"""Making an index or a constraint."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from ontoshell.engines.ontological.catalogue import Catalogue, quoted
from ontoshell.model.errors import Unsupported
from ontoshell.postgres.connecting import Connection
from ontoshell.store.reading import Index
from ontoshell.store.writing import covers


def create_index(
    connection: Connection, graph: str, catalogue: Catalogue, present: Sequence[Index], index: Index
) -> None:
    def is_there(wanted: Index) -> bool:
        lineage = catalogue.lineage(wanted.label)
        return any(covers(each, replace(wanted, label=label)) for each in present for label in lineage)

    for key in index.properties if index.required else ():
        if not catalogue.columns(index.label)[key].required:
            _require(connection, catalogue, index.label, key)
    plain = replace(index, required=False)
    # For a composite index that isn't unique, the extension makes one on each key.
    parts = [plain] if index.unique else [replace(plain, properties=(key,)) for key in index.properties]
    if index.is_indexed and not all(map(is_there, parts)):
        statement = _statement(replace(index, name=_free_name(connection, graph, index)))
        connection.execute("SELECT og_cypher($1, $2)", [graph, statement])


def _require(connection: Connection, catalogue: Catalogue, label: str, key: str) -> None:
    """The extension never enforces such a constraint, so this makes the property a required one."""
    family = [catalogue.types[name] for name in catalogue.family(label)]
    for stored in catalogue.with_tables(catalogue.family(label)):
        connection.execute(f"ALTER TABLE {stored.table} ALTER {quoted(stored.column_of(key))} SET NOT NULL")
    connection.execute(
        "UPDATE og_catalog.property SET required = true WHERE type_id = ANY ($1::int4[]) AND name = $2",
        [[stored.id for stored in family], key],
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
