"""Conditions that AGE's two kinds of property index serve.

None is a plain `=` or a constant list, which PostgreSQL may answer by hashing: AGE hashes 1 and 1.0 apart.
"""

from ontoshell.compiler.values.codec import encode as encode_jsonb
from ontoshell.compiler.values.fragments import quote
from ontoshell.engines.age.agtype import encode
from ontoshell.model.frozen import frozen
from ontoshell.sql.tree import Sql, commas, raw
from ontoshell.store.reading import IndexKey

_STRING_OR_NUMBER = quote(r'("(?:[^"\\]|\\.)*"|[0-9.]+)')
_INFINITY = f"'1' || repeat('0', {encode_jsonb(float('inf')).index('.') - 1}) || '.0'"
_LONGEST_LIST = 200  # Where no index is used, each row is compared with every item.
_SIMPLE_TYPES = ("boolean", "integer", "string")


def _as_agtype(text: Sql) -> Sql:
    return raw("ag_catalog.agtype_in(({})::cstring)", text)


def _with_floats(jsonb: Sql) -> Sql:
    """Any value as agtype. As a float no number overflows, and each compares equal with what it equals."""
    # Each number is followed by a character that JSON escapes.
    marked = raw(
        "replace(regexp_replace(({})::text, {}, {} || chr(2), 'g'), '\"' || chr(2), '\"')",
        jsonb,
        _STRING_OR_NUMBER,
        quote(r"\1"),
    )
    return _as_agtype(raw("replace(replace({}, {} || chr(2), 'Infinity'), chr(2), 'e0')", marked, _INFINITY))


def _just_below(number: Sql) -> Sql:
    """AGE's operator class swaps `>` and `>=`, so an index loses what equals the bound. True is below all
    numbers.
    """
    template = (
        "CASE WHEN jsonb_typeof({0}) = 'number' AND {0} > '-1e307' "
        "THEN (least({0}::numeric, 1e307) - abs(least({0}::numeric, 1e307)) / 1e9 - 1e-9)::text || 'e0' "
        "ELSE 'true' END"
    )
    return _as_agtype(raw(template, raw("({})", number)))


@frozen
class BtreeKey(IndexKey):
    """`sql` is the property. Strings are in the database's collation, so only numbers have a useful order."""

    def narrowing(self, op: str, value: Sql, type_: str) -> Sql | None:
        if op == "IN":
            items = raw("CASE WHEN jsonb_typeof({0}) = 'array' THEN {0} END", value)
            template = (
                "(jsonb_array_length({0}) > {1} "
                "OR {2} = ANY (ARRAY(SELECT {3} FROM jsonb_array_elements({0}) sought (item))))"
            )
            return raw(template, items, _LONGEST_LIST, self.sql, _with_floats(raw("sought.item")))
        if op == "=":
            text = raw("({})::text" + " || 'e0'" * (type_ == "integer"), value)
            sought = _as_agtype(text) if type_ in _SIMPLE_TYPES else _with_floats(value)
            return raw("{} = ANY (ARRAY[{}])", self.sql, sought)
        if type_ not in ("integer", "float"):
            return None
        if op in ("<", "<="):
            return raw("{} <= {}", self.sql, _with_floats(value))
        return raw("{} > {}", self.sql, _just_below(value)) if op in (">", ">=") else None


@frozen
class GinKey(IndexKey):
    """`sql` is all the properties. Containment tells an integer from a float and from a numeric."""

    key: str

    def narrowing(self, op: str, value: Sql, type_: str) -> Sql | None:
        if op != "=" or type_ not in _SIMPLE_TYPES:
            return None
        text = raw("({})::text", value)
        spellings = [text]
        if type_ == "integer":
            spellings += [raw("{} || {}", text, quote(suffix)) for suffix in (".0", "::numeric")]
            spellings.append(raw("CASE {} WHEN '0' THEN '-0.0' END", text))
        maps = (raw("{} || {} || '}}'", quote(f"{{{encode(self.key)}: "), each) for each in spellings)
        return raw("{} @> ANY (ARRAY[{}])", self.sql, commas(map(_as_agtype, maps)))
