"""The functions that make dates, times and durations. Their work is done in sql/."""

from collections.abc import Sequence

from ontoshell.compiler.values.fragments import Fragment, Varies, quote
from ontoshell.compiler.values.kinds import INSTANTS, Type
from ontoshell.compiler.values.signatures import Function, template
from ontoshell.sql.tree import Sql, helper

STATEMENT_CLOCK = "statement_start"  # the helper whose time a write holds still across its SQL statements

_CLOCKS = {
    "statement": f"ontoshell.{STATEMENT_CLOCK}()",
    "transaction": "transaction_timestamp()",
    "realtime": "clock_timestamp()",
}
_UTC = "'\"Z\"'::jsonb"


def _now(type_: Type) -> Sql:
    return helper("temporal_now", quote(type_.value), helper(STATEMENT_CLOCK), _UTC)


def _may_read_clock(type_: Type, source: Fragment) -> bool:
    """A map of just a zone asks for the present, and a time in a named zone takes today's offset."""
    has_fields = isinstance(source.constant, dict) and any(
        key.lower() != "timezone" for key in source.constant
    )
    return type_ is Type.TIME or (source.type is Type.MAP and not has_fields)


def _constructor(type_: Type) -> Function:
    def build(_: str, arguments: Sequence[Fragment]) -> Fragment:
        kind = quote(type_.value)
        if not arguments:
            return Fragment(_now(type_), type_)
        (source,) = arguments
        if source.fixed and not _may_read_clock(type_, source):
            return Fragment(helper("temporal", kind, source.boxed), type_, varies=Varies.NEVER)
        return Fragment(helper("temporal_or_now", kind, source.boxed), type_)

    return Function(build)


def _table() -> dict[str, Function]:
    table = {
        "duration": template("ontoshell.duration({0})", [Type.ANY], Type.DURATION, varies=Varies.NEVER),
        "datetime.fromepoch": template(
            "ontoshell.from_epoch({0}::numeric * 1000000000 + {1})", [Type.INTEGER] * 2, Type.DATETIME
        ),
        "datetime.fromepochmillis": template(
            "ontoshell.from_epoch({0}::numeric * 1000000)", [Type.INTEGER], Type.DATETIME
        ),
        "timestamp": template(
            f"floor(extract(epoch FROM {_CLOCKS['statement']}) * 1000)::bigint", [], Type.INTEGER
        ),
    }
    for unit in ("between", "inmonths", "indays", "inseconds"):
        sql = f"ontoshell.duration_between('{unit}', {{0}}, {{1}})"
        table[f"duration.{unit}"] = template(sql, [Type.ANY] * 2, Type.DURATION)
    for type_ in INSTANTS:
        kind = type_.value
        table[kind] = _constructor(type_)
        table[f"{kind}.truncate"] = template(
            f"ontoshell.temporal_truncate('{kind}', {{0}}, {{1}}, {{2}})",
            [Type.STRING, Type.ANY, Type.MAP],
            type_,
            defaults=[_now(Type.DATETIME), "'{}'"],
        )
        for name, clock in _CLOCKS.items():
            sql = f"ontoshell.temporal_now('{kind}', {clock}, {{0}})"
            varies = Varies.BY_ROW if name == "realtime" else Varies.BY_STATEMENT
            table[f"{kind}.{name}"] = template(sql, [Type.ANY], type_, defaults=[_UTC], varies=varies)
    return table


TEMPORAL_FUNCTIONS = _table()
