"""What a graph holds, found at a cost that does not grow with the graph."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ontoshell.engines.age.agtype import UNLABELLED, decode
from ontoshell.engines.age.catalogue import SERIAL_BITS, Catalogue, Label
from ontoshell.engines.table_sizes import TableSize, for_each_table, measure
from ontoshell.model.schema import IndexInfo, LabelInfo, Link, PropertyInfo, Schema, TypeInfo
from ontoshell.postgres.connecting import Connection
from ontoshell.store.census import type_name

_SAMPLE = 1000
_FEWEST_STALE_ROWS = 1000

_PLANNED = """
SELECT name, greatest(reltuples, pg_stat_get_live_tuples(oid), 0)::int8, greatest(reltuples, 0)::int8,
       has_table_privilege(oid, 'SELECT')
FROM unnest($1::text[]) name JOIN pg_class ON oid = to_regclass(name)"""
_ENDS = f"start_id::text::int8 >> {SERIAL_BITS}, end_id::text::int8 >> {SERIAL_BITS}"


def planned_rows(connection: Connection, labels: Collection[Label]) -> dict[str, int]:
    """About how many elements each has, by name, without reading or locking its table."""
    rows = {name: count for name, count, *_ in connection.execute(_PLANNED, [[e.table for e in labels]])}
    return {label.name: rows.get(label.table, 0) for label in labels}


def survey(connection: Connection, catalogue: Catalogue, only: Collection[str] | None = None) -> Schema:
    labels = sorted(catalogue.labels.values(), key=lambda label: label.name)
    known = {name: rest for name, *rest in connection.execute(_PLANNED, [[each.table for each in labels]])}
    read = [each for each in labels if known[each.table][2] and (only is None or each.name in only)]
    sizes = measure(connection, [label.relation for label in read])
    samples = _samples(connection, [label for label in read if sizes[label.relation].rows], sizes)
    nodes, types, node_count = [], [], 0
    for label in labels:
        guess, analysed, _ = known[label.table]
        count = (
            sizes[label.relation].rows if label.relation in sizes else max(guess, label.name != UNLABELLED)
        )
        sample = samples.get(label.relation, ())
        stale = label.name != UNLABELLED and abs(count - analysed) > max(_FEWEST_STALE_ROWS, analysed / 2)
        node_count += 0 if label.is_relationship else count
        if count and label.is_relationship:
            links = _links(catalogue, sample, count)
            types.append(TypeInfo(label.name, count, _properties(sample), links, stale_statistics=stale))
        elif count and label.name != UNLABELLED:
            nodes.append(LabelInfo(label.name, count, _properties(sample), stale_statistics=stale))
    indexes = (
        IndexInfo(e.name, e.label, e.properties, e.unique, e.on_relationships) for e in catalogue.indexes
    )
    is_sampled = any(size.rows > _SAMPLE for size in sizes.values()) or not all(e[2] for e in known.values())
    return Schema(tuple(nodes), tuple(types), tuple(indexes), node_count, is_sampled)


def _samples(
    connection: Connection, labels: Sequence[Label], sizes: Mapping[str, TableSize]
) -> dict[str, list[list[Any]]]:
    """Each row has an element's properties, and the ids of its ends' labels."""
    queries = {
        label.relation: f"SELECT properties, {_ENDS if label.is_relationship else '0::int8, 0::int8'} "
        f"FROM {sizes[label.relation].sample('t', _SAMPLE)}"
        for label in labels
    }
    return for_each_table(connection, queries)


def _properties(sample: Sequence[Sequence[Any]]) -> tuple[PropertyInfo, ...]:
    seen: dict[str, set[str]] = {}
    for properties in decode(f"[{','.join(row[0] for row in sample)}]"):
        for key, value in properties.items():
            if value is not None:
                name = "FLOAT" if isinstance(value, float) else type_name(value).partition("<")[0]
                seen.setdefault(key, set()).add(name)
    return tuple(PropertyInfo(key, "" if others else name) for key, (name, *others) in sorted(seen.items()))


def _links(catalogue: Catalogue, sample: Sequence[Sequence[Any]], count: int) -> tuple[Link, ...]:
    names = {id_: label.name for id_, label in catalogue.by_id.items() if label.name != UNLABELLED}
    ends = Counter((names.get(start), names.get(end)) for _, start, end in sample)
    return tuple(Link(*pair, max(1, round(seen * count / len(sample)))) for pair, seen in ends.most_common())
