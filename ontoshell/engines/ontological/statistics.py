"""A graph's schema, from bounded samples.

Most come from the extension's registries, which no schema change locks.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import product

from ontoshell.engines.ontological.catalogue import SERIAL_BITS, TYPE_MASK, Catalogue, StoredType
from ontoshell.engines.ontological.declared_rules import DeclaredRules
from ontoshell.engines.ontological.indexes import read_indexes
from ontoshell.engines.ontological.sizes import Size, read_sizes
from ontoshell.model.schema import (
    LabelInfo,
    Link,
    PropertyInfo,
    RoleInfo,
    Schema,
    TypeInfo,
)
from ontoshell.postgres.connecting import Connection

_SAMPLE = 1000
_TABLES_A_QUERY = 100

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


def read_schema(
    connection: Connection, graph: str, catalogue: Catalogue, only: Collection[str] | None = None
) -> Schema:
    stored = catalogue.with_tables(catalogue.types)
    wanted = {
        member for name in (catalogue.types if only is None else only) for member in catalogue.family(name)
    }
    sizes = read_sizes(connection, stored, wanted)
    surveyed = [each for each in stored if each.name in wanted]
    with_undeclared = [each for each in surveyed if each.holds_undeclared]
    unlisted = _unlisted_keys(connection, [each for each in with_undeclared if sizes[each.name].readable])
    links = _links(connection, catalogue, [each for each in surveyed if each.is_relationship], sizes)
    declared = DeclaredRules(connection, catalogue)
    labels, types = [], []
    for name, each in catalogue.types.items():
        family = [member for member in catalogue.family(name) if member in sizes]
        count = sum(sizes[member].elements for member in family)
        stale = any(sizes[member].stale for member in family)
        properties = tuple(_properties(catalogue, each, unlisted.get(each.id, {}), declared.keys[each.id]))
        lineage = [catalogue.types[above] for above in catalogue.lineage(name)]
        roles = tuple(
            {
                role.name: RoleInfo(role.name, role.player) for above in lineage for role in above.roles
            }.values()
        )
        rules = tuple(declared.rules[each.id])
        if not each.is_relationship:
            labels.append(
                LabelInfo(name, count, properties, each.parents, each.abstract, stale, rules, roles)
            )
            continue
        ends = sum((links.get(member, Counter()) for member in family), Counter[tuple[str, str]]())
        every, own = _listed(_with_supertypes(catalogue, ends)), _listed(ends)
        types.append(TypeInfo(name, count, properties, every, each.parents, roles, stale, rules, own))
    return Schema(
        tuple(labels),
        tuple(types),
        tuple(read_indexes(connection, graph, catalogue, wanted)),
        sum(sizes[each.name].elements for each in stored if not each.is_relationship),
        sampled=any(sizes[each.name].elements > _SAMPLE for each in surveyed)
        or not all(sizes[each.name].readable for each in with_undeclared),
    )


def _unlisted_keys(connection: Connection, stored: list[StoredType]) -> dict[int, dict[str, str]]:
    """Lists and maps get no column, so the catalogue doesn't know their keys."""
    keys: dict[int, dict[str, str]] = {}
    for start in range(0, len(stored), _TABLES_A_QUERY):
        samples = " UNION ALL ".join(
            f"(SELECT {each.id} AS id, __ext FROM {each.table} LIMIT {_SAMPLE})"
            for each in stored[start : start + _TABLES_A_QUERY]
        )
        # Rolling back frees the tables' locks, of which the server has only so many.
        with connection.transaction(force_rollback=True):
            rows = connection.execute(
                f"SELECT id, key, min(jsonb_typeof(value)) FROM ({samples}) s, jsonb_each(__ext) "
                "WHERE value <> 'null' GROUP BY 1, 2"
            ).fetchall()
        for type_id, key, json_type in rows:
            keys.setdefault(type_id, {})[key] = {"array": "LIST", "object": "MAP"}.get(json_type, "")
    return keys


def _properties(
    catalogue: Catalogue, stored: StoredType, unlisted: Mapping[str, str], keys: Collection[str]
) -> Iterator[PropertyInfo]:
    ancestors = catalogue.lineage(stored.name)[:0:-1]
    columns = {
        key: column for name in (*ancestors, stored.name) for key, column in catalogue.columns(name).items()
    }
    for key in sorted(columns.keys() | unlisted.keys()):
        kind = columns[key].kind if key in columns else unlisted[key]
        origin = next((name for name in ancestors if key in catalogue.columns(name)), None)
        required = key in columns and columns[key].required
        size = re.fullmatch(r"vector\((\d+)\)", columns[key].sql_type) if kind == "VECTOR" else None
        dimensions = int(size[1]) if size else None
        yield PropertyInfo(key, "" if kind == "ANY" else kind, origin, required, key in keys, dimensions)


def _links(
    connection: Connection, catalogue: Catalogue, types: list[StoredType], sizes: Mapping[str, Size]
) -> dict[str, Counter[tuple[str, str]]]:
    names = {stored.id: name for name, stored in catalogue.types.items()}
    rows = connection.execute(_LINKS, [[each.id for each in types]]).fetchall() if types else []
    sampled: Counter[int] = Counter()
    for type_id, _, _, count in rows:
        sampled[type_id] += count
    links: dict[str, Counter[tuple[str, str]]] = {}
    for type_id, source, target, count in rows:
        if source in names and target in names:
            scaled = max(1, round(count * sizes[names[type_id]].elements / sampled[type_id]))
            links.setdefault(names[type_id], Counter())[names[source], names[target]] += scaled
    return links


def _with_supertypes(catalogue: Catalogue, ends: Counter[tuple[str, str]]) -> Counter[tuple[str, str]]:
    every: Counter[tuple[str, str]] = Counter()
    for (source, target), count in ends.items():
        every.update(dict.fromkeys(product(catalogue.lineage(source), catalogue.lineage(target)), count))
    return every


def _listed(ends: Counter[tuple[str, str]]) -> tuple[Link, ...]:
    return tuple(Link(source, target, count) for (source, target), count in ends.most_common())
