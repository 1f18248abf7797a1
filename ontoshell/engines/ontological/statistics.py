"""A graph's schema and degrees, from bounded samples.

They are read from the extension's registries, which no schema change locks, and not from the types' tables.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ontoshell.engines.ontological.catalogue import SERIAL_BITS, TYPE_MASK, Catalogue, StoredType
from ontoshell.model.schema import (
    Degree,
    IndexInfo,
    LabelInfo,
    Link,
    PropertyInfo,
    RoleInfo,
    Schema,
    TypeInfo,
)
from ontoshell.postgres.connecting import Connection

_COUNTED_EXACTLY = 30_000
_SAMPLE = 1000
_FEW_CHANGES = 500

_SIZES = f"""
SELECT t.id, CASE WHEN t.is_relationship
    THEN (SELECT count(*) FROM (SELECT FROM og_data.og_edge WHERE type_id = t.id
                                ORDER BY id LIMIT {_COUNTED_EXACTLY}) e)
    ELSE (SELECT count(*) FROM (SELECT FROM og_data.og_node WHERE type_id = t.id
                                ORDER BY id LIMIT {_COUNTED_EXACTLY}) n) END,
    c.reltuples::int8, pg_stat_get_live_tuples(c.oid),
    least(pg_stat_get_mod_since_analyze(c.oid),
          pg_stat_get_tuples_updated(c.oid) + pg_stat_get_tuples_deleted(c.oid)),
    (SELECT next_id - 1 FROM og_data.og_id_alloc WHERE type_id = t.id),
    has_table_privilege(c.oid, 'SELECT') AND NOT c.oid = ANY (ARRAY(
        SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND pid <> pg_backend_pid()
        AND relation IS NOT NULL
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())))
FROM unnest($1::int4[], $2::bool[], $3::text[]) t (id, is_relationship, name)
JOIN pg_class c ON c.oid = to_regclass(t.name)
"""

# Ids are serial within a type, so probing one from each stretch of them samples evenly at a fixed cost.
_SAMPLED_EDGES = f"""
SELECT e.type_id, e.src, e.dst
FROM og_data.og_id_alloc a,
     LATERAL (SELECT greatest(1, (a.next_id + {_SAMPLE} - 2) / {_SAMPLE}) AS step) s,
     generate_series(1, a.next_id - 1, s.step) i,
     LATERAL (SELECT * FROM og_data.og_edge
              WHERE id = (a.type_id::int8 << {SERIAL_BITS}) + i + abs(hashint8(i)::int8) % s.step LIMIT 1) e
WHERE a.type_id = ANY ($1::int4[])
"""

_LINKS = f"""
SELECT type_id, (src >> {SERIAL_BITS}) & {TYPE_MASK}, (dst >> {SERIAL_BITS}) & {TYPE_MASK}, count(*)
FROM ({_SAMPLED_EDGES}) e GROUP BY 1, 2, 3
"""

# A sample of relationships meets a node as often as its degree, hence the harmonic mean for `first`.
_DEGREES = f"""
SELECT type_id, dir = 'o', 1 / avg(1.0 / greatest(here, 1)), avg(there), avg(here)
FROM ({_SAMPLED_EDGES}) e,
     LATERAL (VALUES ('o'::"char", e.src, e.dst), ('i', e.dst, e.src)) way (dir, start, finish),
     LATERAL (SELECT coalesce(sum(n), 0) FROM og_data.og_adj a
              WHERE (a.src, a.etype, a.dir) = (way.start, e.type_id, way.dir)) h (here),
     LATERAL (SELECT coalesce(sum(n), 0) FROM og_data.og_adj a
              WHERE (a.src, a.etype, a.dir) = (way.finish, e.type_id, way.dir)) t (there)
GROUP BY 1, 2
"""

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


class Size(NamedTuple):
    elements: int
    stale: bool = False
    readable: bool = False  # its table can be read now, without waiting


def read_schema(connection: Connection, graph: str, catalogue: Catalogue) -> Schema:
    stored = catalogue.with_tables(catalogue.types)
    sizes = _sizes(connection, stored)
    unlisted = _unlisted_keys(connection, [each for each in stored if sizes[each.name].readable])
    links = _links(connection, catalogue, sizes)
    labels, types = [], []
    for name, each in catalogue.types.items():
        family = [member for member in catalogue.family(name) if member in sizes]
        count = sum(sizes[member].elements for member in family)
        stale = any(sizes[member].stale for member in family)
        properties = tuple(_properties(catalogue, each, unlisted.get(each.id, {})))
        if not each.is_relationship:
            labels.append(LabelInfo(name, count, properties, each.parents, each.abstract, stale))
            continue
        ends = sum((links.get(member, Counter()) for member in family), Counter[tuple[str, str]]())
        roles = {
            role.name: role for above in catalogue.lineage(name) for role in catalogue.types[above].roles
        }
        types.append(
            TypeInfo(
                name,
                count,
                properties,
                tuple(Link(source, target, number) for (source, target), number in ends.most_common()),
                each.parents,
                tuple(RoleInfo(role.name, role.player) for role in roles.values()),
                stale,
            )
        )
    return Schema(
        tuple(labels),
        tuple(types),
        tuple(_indexes(connection, graph, catalogue)),
        sum(sizes[each.name].elements for each in stored if not each.is_relationship),
        sampled=any(size.elements > _SAMPLE or not size.readable for size in sizes.values()),
    )


def read_degrees(connection: Connection, catalogue: Catalogue) -> list[Degree]:
    names = catalogue.names(relationships=True)
    stored = catalogue.with_tables(names)
    sizes = _sizes(connection, stored)
    by_id = {each.id: each.name for each in stored}
    rows = connection.execute(_DEGREES, [list(by_id)]).fetchall()
    sampled = {
        (by_id[type_id], outgoing): [float(mean) for mean in means] for type_id, outgoing, *means in rows
    }
    degrees = []
    for name in names:
        for outgoing in (True, False):
            members = [member for member in catalogue.family(name) if (member, outgoing) in sampled]
            weights = {member: max(1, sizes[member].elements) for member in members}
            if members:
                first, onward, crowd = (
                    sum(sampled[member, outgoing][index] * weights[member] for member in members)
                    / sum(weights.values())
                    for index in range(3)
                )
                degrees.append(Degree(name, outgoing, first, onward, crowd))
    return degrees


def _sizes(connection: Connection, stored: list[StoredType]) -> dict[str, Size]:
    names = {each.id: each.name for each in stored}
    arguments = [list(names), [each.is_relationship for each in stored], [each.table for each in stored]]
    sizes = dict.fromkeys(names.values(), Size(0))
    for type_id, count, analysed, live, changes, ever_made, readable in connection.execute(_SIZES, arguments):
        if count == _COUNTED_EXACTLY:
            # The counter of live rows lags behind a load, and is lost in a crash.
            count = max(
                count, min(live or analysed, ever_made or live) if live or analysed > 0 else ever_made or 0
            )
        # Inserts show in the count. Their counter would also include those of a load that was analysed.
        drift = max(changes, abs(count - max(analysed, 0)))
        sizes[names[type_id]] = Size(count, drift > _FEW_CHANGES + 0.2 * max(analysed, 0), readable)
    return sizes


def _unlisted_keys(connection: Connection, stored: list[StoredType]) -> dict[int, dict[str, str]]:
    """Lists and maps get no column, so the catalogue doesn't know their keys."""
    samples = " UNION ALL ".join(
        f"(SELECT {each.id} AS id, __ext FROM {each.table} LIMIT {_SAMPLE})" for each in stored
    )
    sql = (
        f"SELECT id, key, min(jsonb_typeof(value)) FROM ({samples}) s, jsonb_each(__ext) WHERE value <> "
        "'null' GROUP BY 1, 2"
    )
    keys: dict[int, dict[str, str]] = {}
    for type_id, key, json_type in connection.execute(sql) if stored else ():
        keys.setdefault(type_id, {})[key] = {"array": "LIST", "object": "MAP"}.get(json_type, "")
    return keys


def _properties(
    catalogue: Catalogue, stored: StoredType, unlisted: Mapping[str, str]
) -> Iterator[PropertyInfo]:
    ancestors = catalogue.lineage(stored.name)[:0:-1]
    columns = {
        key: column for name in (*ancestors, stored.name) for key, column in catalogue.columns(name).items()
    }
    for key in sorted(columns.keys() | unlisted.keys()):
        kind = columns[key].kind if key in columns else unlisted[key]
        origin = next((name for name in ancestors if key in catalogue.columns(name)), None)
        yield PropertyInfo(key, "" if kind == "ANY" else kind, origin)


def _links(
    connection: Connection, catalogue: Catalogue, sizes: Mapping[str, Size]
) -> dict[str, Counter[tuple[str, str]]]:
    names = {stored.id: name for name, stored in catalogue.types.items()}
    wanted = [stored.id for stored in catalogue.with_tables(catalogue.names(relationships=True))]
    rows = connection.execute(_LINKS, [wanted]).fetchall()
    sampled: Counter[int] = Counter()
    for type_id, _, _, count in rows:
        sampled[type_id] += count
    links: dict[str, Counter[tuple[str, str]]] = {}
    for type_id, source, target, count in rows:
        if source in names and target in names:
            scaled = max(1, round(count * sizes[names[type_id]].elements / sampled[type_id]))
            for start in catalogue.lineage(names[source]):
                for end in catalogue.lineage(names[target]):
                    links.setdefault(names[type_id], Counter())[start, end] += scaled
    return links


def _indexes(connection: Connection, graph: str, catalogue: Catalogue) -> Iterator[IndexInfo]:
    """A type has an index if every table of its family has it."""
    stored = {each.id: each for each in catalogue.with_tables(catalogue.types)}
    found: dict[str, dict[tuple[tuple[str, ...], bool], str]] = {each.name: {} for each in stored.values()}
    tables = [each.table for each in stored.values()]
    for type_id, index, unique, columns in connection.execute(_INDEXES, [list(stored), tables]):
        keys = {column.name: key for key, column in stored[type_id].columns.items()}
        if all(column in keys for column in columns):
            found[stored[type_id].name][tuple(keys[column] for column in columns), unique] = index
    given = {
        (label, tuple(keys), unique): name
        for label, keys, unique, name in connection.execute(_INDEX_NAMES, [graph])
    }
    for label, each in catalogue.types.items():
        family = [found[member] for member in catalogue.family(label) if member in found]
        for (properties, unique), index in family[0].items() if family else ():
            if all((properties, unique) in others for others in family):
                name = given.get((label, properties, unique), index)
                yield IndexInfo(name, label, properties, unique, each.is_relationship)
