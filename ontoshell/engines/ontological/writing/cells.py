"""Which values a column holds, and how they travel to it: as one JSON object of cells for each element."""

import re
from collections.abc import Collection, Mapping

from ontoshell.compiler.values.codec import TAG, checked_integer, checked_text, encode
from ontoshell.engines.ontological.catalogue import INFERRED_TYPES, Column, StoredType, literal
from ontoshell.model.errors import Unsupported
from ontoshell.model.values import Temporal, Value

UNDECLARED = "__ext"

# Keyed and filled by `census.type_name`.
_NEW_COLUMNS = INFERRED_TYPES | {"NON-FINITE": "float8", "DATE": "date", "DATETIME": "timestamptz"}
_NUMBERS = {"INTEGER", "FLOAT", "NON-FINITE"}
_SCALARS = {
    "bool": {"BOOLEAN"},
    "int4": {"INTEGER"},
    "int8": {"INTEGER"},
    "float4": _NUMBERS,
    "float8": _NUMBERS,
    "numeric": _NUMBERS,
    "text": {"STRING"},
    "uuid": {"STRING"},
    "date": {"DATE"},
    "timestamp": {"LOCALDATETIME"},
    "timestamptz": {"DATETIME"},
}
_ITEMS = {"text[]": {"STRING", "NULL"}, "int8[]": {"INTEGER", "NULL"}, "vector": {"INTEGER", "FLOAT"}}
_JSON = {"BOOLEAN", "INTEGER", "FLOAT", "STRING", "NULL", "LIST", "MAP"}

_TAGGED = f"{encode(TAG)}:"
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_VECTOR = re.compile(r"\s*\[[-+.,\deE\s]+\]\s*")
_FITS_A_TIMESTAMP = re.compile(r"(?!0000)\d{4}-[^.]*(\.\d{1,6}(?!\d).*)?")


def new_column_types(type_names: Collection[str]) -> set[str | None]:
    """The column that each of these would get. None stands for no column: lists and maps need none."""
    return {_NEW_COLUMNS.get(name) for name in type_names}


def holds(column: Column | None, type_name: str) -> bool:
    """With no column, whether it can be kept among the undeclared properties."""
    words = re.findall(r"[\w-]+", type_name)
    if column is None or column.sql_type == "jsonb":
        return set(words) <= _JSON and (column is not None or words[0] in ("LIST", "MAP"))
    sql_type = column.sql_type.partition("(")[0]
    if (sql_type, type_name) == ("vector", "STRING"):  # The extension's own Cypher writes one so.
        return True
    if sql_type in _ITEMS:
        return words[0] == "LIST" and set(words[1:]) <= _ITEMS[sql_type]
    return type_name in _SCALARS.get(sql_type, ())


def cells_of(stored: StoredType, properties: Mapping[str, Value]) -> dict[str, object]:
    """By column, for values that their columns are known to `hold`. A null empties its column."""
    cells: dict[str, object] = {}
    undeclared: dict[str, Value] = {}
    for key, value in properties.items():
        if column := stored.columns.get(key):
            cells[column.name] = _cell(stored, key, column.sql_type, value)
        elif value is not None:
            undeclared[key] = value
    if undeclared:
        cells[UNDECLARED] = _cell(stored, ", ".join(undeclared), "jsonb", undeclared)
    return cells


def cell_sql(name: str, sql_type: str) -> str:
    """Reads one cell of the object `cells`."""
    if sql_type.endswith("[]"):
        cell = f"cells -> {literal(name)}"
        return (
            f"CASE WHEN {cell} <> 'null' THEN ARRAY(SELECT jsonb_array_elements_text({cell}))::{sql_type} END"
        )
    return f"(cells ->> {literal(name)})::{sql_type}"


def _cell(stored: StoredType, key: str, sql_type: str, value: Value) -> object:
    def refusal(reason: str) -> Unsupported:
        return Unsupported(f"Ontological can't hold this value of {stored.name}.{key}: {reason}.")

    match value:
        case None:
            return None
        case _ if sql_type == "jsonb" or isinstance(value, list):
            text = encode(value)
            if _TAGGED in text:
                raise refusal("a list or map keeps no temporal value, NaN or element")
            return value if sql_type.endswith("[]") else text
        case str() if sql_type == "uuid" and not _UUID.fullmatch(value):
            raise refusal("the property is a UUID, written in lower case with hyphens")
        case str() if sql_type.startswith("vector") and not _VECTOR.fullmatch(value):
            raise refusal("the property is a vector, so write a list of numbers")
        case str():
            return checked_text(value)
        case float():
            return repr(value)
        case Temporal(_, text):
            if not _FITS_A_TIMESTAMP.fullmatch(text):
                raise refusal(f"{text} is finer than a microsecond, or outside the years 1 to 9999")
            return text.partition("[")[0]
        case int() if sql_type == "int4" and not -(2**31) <= value < 2**31:
            raise refusal(f"the property is a 32-bit integer, and {value} is too large")
        case int() if sql_type.startswith("float") and float(value) != value:
            raise refusal(f"the property is a float, which would lose digits of {value}")
        case int():
            checked_integer(value)
    return value
