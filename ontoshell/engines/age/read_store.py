"""AGE's tables as a reading store. It reads each label's own table, and needs none of our SQL functions."""

from collections.abc import Collection, Sequence

from ontoshell.compiler.values.codec import encode as encode_jsonb
from ontoshell.compiler.values.fragments import quote
from ontoshell.engines.age.agtype import UNLABELLED, encode
from ontoshell.engines.age.catalogue import SERIAL_BITS, Catalogue, Label
from ontoshell.engines.age.search_keys import BtreeKey, GinKey
from ontoshell.model.frozen import frozen
from ontoshell.sql.tree import Column, Raw, Sql, raw
from ontoshell.store.reading import ColumnName, End, IdType, StoredProperty, Table

_COLUMNS = {"id": "id", "src": "start_id", "dst": "end_id"}

# What JSON lacks, or jsonb would read otherwise than docs/values.md says. In a string it is a false alarm.
_IS_AWKWARD = quote(r"NaN|Infinity|::|[0-9]e[+]|-0[.]0|: null")
# Outside strings it drops the suffixes, and fences the awkward words with a character that JSON escapes.
_FENCE = "\x02"
_WORDS = quote(r'("(?:[^"\\]|\\.)*")|::[a-z]+|(NaN|-?Infinity|-0[.]0\M|e[+])')


def _fenced(text: str) -> str:
    return "E'" + text.replace("\\", "\\\\").replace(_FENCE, "\\002") + "'"


def _translated(text: Sql) -> Sql:
    """Any agtype's text as jsonb. A float with an exponent gets enough zeros to keep its decimal point."""
    sql = raw("regexp_replace({}, {}, {}, 'g')", text, _WORDS, _fenced(f"\\1{_FENCE}\\2{_FENCE}"))
    for word, spelling in (
        ("NaN", quote(encode_jsonb(float("nan")))),
        ("Infinity", f"'1{_FENCE}e+{_FENCE}400'"),
        ("-Infinity", f"'-1{_FENCE}e+{_FENCE}400'"),
        ("-0.0", quote(encode_jsonb(-0.0))),
    ):
        spelling = _fenced(spelling[1:-1]) if _FENCE in spelling else spelling
        sql = raw("replace({}, {}, {})", sql, _fenced(f"{_FENCE}{word}{_FENCE}"), spelling)
    mantissa = _fenced(f"([0-9]+)[.]?([0-9]*){_FENCE}e[+]{_FENCE}")
    sql = raw(
        "regexp_replace({}, {}, {} || repeat('0', 401) || 'e+', 'g')", sql, mantissa, _fenced("\\1.\\2")
    )
    return raw("replace({}, {}, '')::jsonb", sql, _fenced(_FENCE))


def as_jsonb(agtype: Sql, *, without_nulls: bool = False) -> Sql:
    """AGE's own cast is missing from 1.5.0, and turns large floats into integers."""
    text = raw("ag_catalog.agtype_out({})::text", agtype)
    slow = _translated(text)
    if without_nulls:
        template = (
            "(SELECT coalesce(jsonb_object_agg(key, value), '{{}}') FROM jsonb_each({}) WHERE value <> {})"
        )
        slow = raw(template, slow, "'null'")
    return raw("CASE WHEN {0} ~ {1} THEN {2} ELSE {0}::jsonb END", text, _IS_AWKWARD, slow)


def property_access(properties: Sql | str, key: str) -> Sql:
    """What AGE makes of `n.key`, and so the expression to index. An absent property is NULL."""
    template = "ag_catalog.agtype_access_operator(VARIADIC ARRAY[{}, {}::ag_catalog.agtype])"
    return raw(template, properties, quote(encode(key)))


@frozen
class LabelTable:
    label: Label
    can_sample: bool = True

    @property
    def relation(self) -> str:
        return self.label.relation

    @property
    def name(self) -> str | None:
        return None if self.label.name == UNLABELLED else self.label.name

    def column(self, alias: str, name: ColumnName) -> Sql:
        match name:
            case "props":
                return as_jsonb(Column(alias, "properties"), without_nulls=True)
            case "labels":
                return raw("ARRAY[{}]::text[]", quote(self.name) if self.name else Raw(""))
            case "type":
                return raw("{}::text", quote(self.label.name))
        return Column(alias, _COLUMNS[name])

    def stored_property(self, alias: str, key: str) -> StoredProperty:
        properties = Column(alias, "properties")
        value = property_access(properties, key)
        if self.label.has_index_on(key):
            return StoredProperty(as_jsonb(value), search_key=BtreeKey(value))
        return StoredProperty(
            as_jsonb(value), search_key=GinKey(properties, key) if self.label.map_indexes else None
        )


class AgeReadStore:
    ids = IdType("ag_catalog.graphid")

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.has_helpers, self.indexes = catalogue.has_helpers, catalogue.indexes
        named = [label for label in catalogue.labels.values() if label.name != UNLABELLED]
        self.labels = {label.name: None for label in named if not label.is_relationship}.keys()
        self.types = {label.name: None for label in named if label.is_relationship}.keys()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AgeReadStore) and other.catalogue is self.catalogue

    def __hash__(self) -> int:
        return id(self.catalogue)

    def node_tables(self, label: str | None = None) -> Sequence[Table]:
        return self._tables(label, relationships=False)

    def relationship_tables(self, type_: str | None = None) -> Sequence[Table]:
        return self._tables(type_, relationships=True)

    def end_labels(self, type_: str, end: End) -> Collection[str]:
        return ()

    def narrowed(self, ids: Collection[int]) -> "AgeReadStore":
        """With only the tables that can hold these elements."""
        old, wanted = self.catalogue, {id_ >> SERIAL_BITS for id_ in ids}
        labels = [old.by_id[id_] for id_ in sorted(wanted) if id_ in old.by_id]
        return AgeReadStore(Catalogue(old.graph, old.schema, labels, has_helpers=old.has_helpers))

    def _tables(self, name: str | None, *, relationships: bool) -> list[Table]:
        if name == UNLABELLED:
            return []
        names = () if name is None else (name,)
        return list(map(LabelTable, self.catalogue.of_kind(relationships=relationships, names=names)))
