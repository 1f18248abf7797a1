"""What becomes of a value in a property. The first scalar written fixes the property's column type; a later
value of another type retypes the column, or is converted to fit it.
"""

from ontoshell.cypher import syntax as s
from ontoshell.engines.guarding import rewrites
from ontoshell.engines.ontological.catalogue import INFERRED_TYPES, Column, column_name
from ontoshell.engines.ontological.misreadings.operators import CASTS
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.shapes import (
    DATETIME,
    ELEMENT,
    FLOAT,
    INTEGER,
    LIST,
    LONGEST_KEY,
    MAP,
    NUMBER,
    RESERVED_KEYS,
    STRING,
    Shape,
    in_words,
    item_of,
    kind_of,
)
from ontoshell.model.findings import Fix

_TEMPORAL = DATETIME | {"DATE"}
# Beyond its own kind. Text is the only way to write a date or a vector for the extension.
_ALSO_TAKES = {
    "FLOAT": INTEGER,
    "DATE": STRING,
    "DATETIME": STRING | _TEMPORAL,
    "VECTOR": STRING | LIST,
    "ANY": NUMBER | LIST | MAP | {"BOOLEAN"},
}


def store(
    review: Review, target: Shape, key: str, value: Shape, place: s.Node, written: s.Expression | None
) -> None:
    """`written` is the value's own expression, where it has one that a fix could wrap."""
    if key in RESERVED_KEYS or value.kinds & ELEMENT:
        message = (
            f"Storing {review.quote(place)} hides the element's own identity, so later writes would miss it."
        )
        review.report("misread-id", place, message)
    if value.kinds & ELEMENT:
        return
    for name in target.types:
        stored = review.catalogue.types.get(name)
        if stored is None or stored.abstract:
            continue
        if key in stored.columns:
            _into_column(review, f"{name}.{key}", stored.columns[key], value, place, written)
        else:
            _into_new_property(review, name, key, value, place, written)


def _into_column(
    review: Review, name: str, column: Column, value: Shape, place: s.Node, written: s.Expression | None
) -> None:
    kind = column.kind
    strays = value.seen_as - {kind} - _ALSO_TAKES.get(kind, frozenset())
    if kind == "STRING" and strays and strays <= _TEMPORAL:
        review.hint("misread-stored-type", place, f"Ontological stores this moment in {name} as text.")
    elif strays:
        if column.sql_type in ("int8", "float8", "bool") and strays <= INFERRED_TYPES.keys():
            effect = "would turn the property into text on every element that has it, or fail"
        else:
            effect = "would store it as text" if kind == "STRING" else "would convert it, or fail"
        message = f"{name} holds {in_words(frozenset({kind}))}, and {_arrival(review, value, strays, place)}"
        review.report(
            "misread-stored-type",
            place,
            f"{message}. Ontological {effect}.",
            _cast(review, kind, value, written),
        )
    elif kind == "LIST" and item_of(value).values == () and value.kinds:
        review.report("misread-stored-type", place, f"Ontological stores an empty list in {name} as null.")


def _into_new_property(
    review: Review, label: str, key: str, value: Shape, place: s.Node, written: s.Expression | None
) -> None:
    catalogue, name = review.catalogue, f"{label}.{key}"
    if value.kinds <= LIST | MAP:
        if value.nullable:
            message = (
                f"{name} is a list or has never had a value, so Ontological would keep the key, holding null."
            )
            review.report("misread-stored-null", place, message)
        return
    first = _first_kind(review, value)
    if first is None or first not in value.kinds | STRING:
        message = f"{name} is new, and {_arrival(review, value, value.seen_as, place)}"
        effect = (
            "Ontological fixes its type by the first value, and turns it into text when another type comes"
        )
        meant = "INTEGER" if value.kinds == INTEGER else "FLOAT"
        review.report(
            "misread-stored-type", place, f"{message}. {effect}.", _cast(review, meant, value, written)
        )
        return
    if value.kinds <= _TEMPORAL:
        review.hint("misread-stored-type", place, f"Ontological stores this moment in {name} as text.")
    if key == "id" and review.evidence.has_fault("id"):
        message = "Ontological stores id, but takes it for the internal id in patterns, filters and results."
        review.hint("misread-id", place, message)
    if len(key.encode()) > LONGEST_KEY:
        message = (
            f"Ontological keeps {LONGEST_KEY} bytes of a property's name. It leaves this one out of a node "
            "whose pattern has no label, and confuses it with any that starts alike."
        )
        review.hint("misread-property-name", place, message)
    family = catalogue.family(label)
    for member in family:
        for other, column in catalogue.columns(member).items():
            if other != key and column.name == column_name(key):
                message = (
                    f"Ontological keeps {key} and {other} in one column, so this overwrites {member}.{other}."
                )
                review.report("misread-property-name", place, message)
    for relative in catalogue.family(catalogue.lineage(label)[-1]):
        taken = catalogue.columns(relative).get(key)
        if taken and taken.kind != first and not {taken.kind, first} <= NUMBER:
            message = (
                f"{relative}.{key} holds {in_words(frozenset({taken.kind}))}, and this is "
                f"{in_words(value.kinds)}. Ontological would fail, here or in every later MATCH of a label "
                "above both. Use another name."
            )
            review.report("misread-stored-type", place, message)
    if review.evidence.holds_lists(review.tables(Shape(types=family)), key, thorough=True):
        message = (
            f"{name} holds lists, and this is {in_words(value.kinds)}. Ontological would turn them into text."
        )
        review.report("misread-stored-type", place, message)
    review.catalogue = catalogue.with_column(label, key, INFERRED_TYPES[first])


def _first_kind(review: Review, value: Shape) -> str | None:
    """The kind that the new column gets, if every value fits it."""
    seen = STRING if value.seen_as <= _TEMPORAL else value.seen_as
    if seen == NUMBER and value.values and len(review.sources) == 1:
        # With a lone UNWIND the order is known, and a float column takes the integers that follow.
        first = next(kind_of(item) for item in value.values if item is not None)
        return first if first == "FLOAT" else None
    return next(iter(seen)) if len(seen) == 1 and seen <= INFERRED_TYPES.keys() else None


def _arrival(review: Review, value: Shape, seen: frozenset[str], place: s.Node) -> str:
    why = ""
    if value.kinds == INTEGER and value.arrives:
        why = ", as does all arithmetic and any minus sign in a write"
    elif value.kinds == FLOAT and value.arrives:
        why = ", as a whole float becomes an integer on its way"
    return f"{review.quote(place)} gives {in_words(seen)}{why}"


def _cast(review: Review, kind: str, value: Shape, written: s.Expression | None) -> Fix | None:
    """Only where the cast keeps what Cypher means."""
    fits = value.kinds == INTEGER if kind == "INTEGER" else kind == "FLOAT" and value.kinds <= NUMBER
    return rewrites.wrapped(review, written, CASTS[frozenset({kind})]) if written and fits else None
