"""Cypher's index and constraint commands as SQL, since AGE has none.

`WHERE n.k = v` needs a B-tree on that property, and `{k: v}` needs GIN on all of them. So an index is the
first, and also the second if its label has none yet.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from ontoshell.compiler.values.fragments import quote
from ontoshell.cypher import syntax as s
from ontoshell.engines.age.catalogue import NAME_BYTES, Catalogue, Catalogues, Label, identifier
from ontoshell.engines.age.read_store import property_access
from ontoshell.engines.writing.indexes import already_there, to_drop, wanted_index
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.results import Result
from ontoshell.postgres.connecting import Connection
from ontoshell.sql.generator import generate
from ontoshell.store.index_listing import described
from ontoshell.store.reading import Index

LOOKUP_INDEX = "CREATE LOOKUP INDEX FOR ()-[r]-() ON EACH type(r)"
ONLY_UNIQUENESS = "On AGE, a constraint can only ask for uniqueness."


def btree_sql(table: str, keys: Sequence[str], name: str = "", *, unique: bool = False) -> str:
    parts = ", ".join(generate(property_access("properties", key)).text for key in keys)
    return f"CREATE {'UNIQUE ' * unique}INDEX {name and identifier(name) + ' '}ON {table} ({parts})"


def with_label(connection: Connection, catalogues: Catalogues, graph: str, name: str, is_edge: bool) -> Label:
    """A new one gets the indexes that hops need, which 1.5.0 would leave out."""
    label = catalogues.current(graph).labels.get(name)
    if label is None:
        function = "create_elabel" if is_edge else "create_vlabel"
        connection.execute(f"SELECT ag_catalog.{function}({quote(graph)}, {quote(name)})", prepare=False)
        _index_ids(connection, [catalogues.current(graph).labels[name]])
        label = catalogues.current(graph).labels[name]
    if label.is_relationship != is_edge:
        raise Unsupported(f"On AGE, {name} can't be both a label and a relationship type.")
    return label


def build_index(connection: Connection, catalogues: Catalogues, graph: str, index: Index) -> None:
    """Call it in a transaction."""
    if index.kind != "RANGE":
        raise Unsupported(f"AGE has no {index.kind} indexes. Leave out the word {index.kind}.")
    if index.required or index.value_type:
        raise Unsupported(ONLY_UNIQUENESS)
    if len(index.name.encode()) > NAME_BYTES:
        raise Unsupported(f"On AGE, the name of an index or a constraint has at most {NAME_BYTES} bytes.")
    label = with_label(connection, catalogues, graph, index.label, index.on_relationships)
    connection.execute(btree_sql(label.table, index.properties, index.name, unique=index.unique))
    if not label.map_indexes:
        name = identifier(_map_index_name(label))
        connection.execute(f"CREATE INDEX {name} ON {label.table} USING gin (properties)")
    connection.execute(f"ANALYZE {label.table}")  # the planner has no statistics of the expression till then


def run_command(connection: Connection, catalogues: Catalogues, graph: str, command: s.Statement) -> Result:
    """Call it in a transaction."""
    catalogue = catalogues.current(graph)
    if isinstance(command, s.DropIndex | s.DropConstraint):
        index = to_drop(command, catalogue.indexes)
        if isinstance(index, Result):
            return index
        remove_index(connection, catalogue, index)
        return Result(counters={"constraints-removed" if index.is_constraint else "indexes-removed": 1})
    assert isinstance(command, s.CreateIndex | s.CreateConstraint)
    if isinstance(command, s.CreateIndex) and not command.properties:
        return _lookup_indexes(connection, catalogue, command)
    wanted = wanted_index(command, catalogue.indexes)
    if command.name is None:
        wanted = with_free_name(wanted, catalogue)
    if result := already_there(command, wanted, catalogue.indexes):
        return result
    build_index(connection, catalogues, graph, wanted)
    return Result(counters={"constraints-added" if wanted.is_constraint else "indexes-added": 1})


def show(catalogue: Catalogue, command: s.Show) -> Result:
    if command.yields or command.where:
        raise Unsupported("On AGE, only exact mode runs SHOW with YIELD or WHERE.", command.span)
    columns = ("id", "name", "type", "entityType", "labelsOrTypes", "properties")
    rows = (row for row in described(catalogue.indexes, command.what, command.kind) if isinstance(row, dict))
    return Result(columns, [[[row[column] for column in columns] for row in rows]])


def with_free_name(index: Index, catalogue: Catalogue) -> Index:
    """Its name is PostgreSQL's too, so it must be short, and no label's."""
    stem = index.name or "_".join(["index", index.label, *index.properties])
    stem = stem.encode()[:NAME_BYTES].decode(errors="ignore")
    taken = {*catalogue.labels, *(each.name for each in catalogue.indexes)}
    short = stem.encode()[: NAME_BYTES - 5].decode(errors="ignore")
    names = (f"{short}_{number}" if number > 1 else stem for number in count(1))
    return replace(index, name=next(name for name in names if name not in taken))


def _map_index_name(label: Label) -> str:
    return f"ontoshell_maps_{label.id}"


def remove_index(connection: Connection, catalogue: Catalogue, index: Index) -> None:
    label = catalogue.labels[index.label]
    names = [index.name]
    if len(label.indexes) == 1 and _map_index_name(label) in label.map_indexes:
        names.append(_map_index_name(label))
    connection.execute(f"DROP INDEX {', '.join(f'{catalogue.schema}.{identifier(n)}' for n in names)}")


def _lookup_indexes(connection: Connection, catalogue: Catalogue, command: s.CreateIndex) -> Result:
    if added := index_ids(connection, catalogue, relationships=command.on_relationships):
        return Result(counters={"indexes-added": added})
    reason = "Every table has these indexes already"
    if command.if_not_exists:
        return Result(notices=[f"{reason}, so nothing was made."])
    raise StatementError(f"{reason}. Add IF NOT EXISTS to let that pass.", command.span)


def index_ids(connection: Connection, catalogue: Catalogue, *, relationships: bool) -> int:
    labels = [each for each in catalogue.labels.values() if relationships >= each.is_relationship]
    return _index_ids(connection, labels)


def _index_ids(connection: Connection, labels: Sequence[Label]) -> int:
    missing = [(label, column) for label in labels for column in label.unindexed_columns]
    for label, column in missing:
        connection.execute(f"CREATE INDEX ON {label.table} ({column})")
    return len(missing)
