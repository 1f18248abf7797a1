"""What is certain of a graph's data, beyond what Cypher promises: its properties' types and its ends' labels.

No fact constrains a write. A trigger notes whatever contradicts one, in the write's own transaction, so every
snapshot has exactly the facts that hold in it. SQL that rests on facts is good only for a snapshot with the
`catalogue_state` that it was compiled for.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field

from ontoshell.model.frozen import frozen
from ontoshell.store.reading import ScalarType


@frozen
class TypedProperty:
    id: int
    table: str
    key: str
    type: ScalarType
    holds: bool = True  # false once a value of another type has been written


@frozen
class Facts:
    typed: Mapping[str, Sequence[TypedProperty]] = field(default_factory=dict)  # by table
    end_labels: Mapping[tuple[str, str], Sequence[str]] = field(default_factory=dict)  # by table and end

    def typed_property(self, table: str, key: str) -> TypedProperty | None:
        return next((each for each in self.typed.get(table, ()) if each.key == key and each.holds), None)


def derive_facts(
    labels: Mapping[str, str],
    properties: Iterable[tuple[int, str, str, ScalarType]],
    observations: Sequence[tuple[str, str, list[str]]],
) -> Facts:
    """From the rows of the catalogue. `labels` gives each label's table."""
    misfits = {int(names[0]) for _, kind, names in observations if kind == "misfit"}
    typed: dict[str, list[TypedProperty]] = {}
    for id_, table, key, type_ in properties:
        typed.setdefault(table, []).append(TypedProperty(id_, table, key, type_, id_ not in misfits))
    unlabelled = {table for table, kind, _ in observations if kind == "unlabelled"}
    lasting = {label for label, table in labels.items() if table not in unlabelled}
    ends: dict[tuple[str, str], Sequence[str]] = {}
    for table, kind, names in observations:
        if kind in ("src", "dst"):
            so_far = ends.get((table, kind), names)
            ends[table, kind] = [label for label in so_far if label in names and label in lasting]
    return Facts(typed, ends)
