"""The procedures that search a vector or full-text index. The built-in engine's SQL functions do the work."""

from collections.abc import Callable
from functools import partial

from ontoshell.compiler.procedures.calls import Body, Call
from ontoshell.compiler.values.fragments import literal, quote
from ontoshell.sql.tree import Part, Sql, commas, helper, raw, separated
from ontoshell.store.index_config import ANALYZERS


def _nearest(call: Call, index_id: Sql) -> Sql:
    return helper("nearest_vectors", index_id, call.sql("numberOfNearestNeighbours"), call.sql("query"))


def _matching(call: Call, index_id: Sql) -> Sql:
    analyzers = raw("ARRAY[{}]", commas(map(quote, ANALYZERS)))
    return helper("matching_text", index_id, call.sql("queryString"), call.sql("options"), analyzers)


def _search(kind: str, hits: Callable[[Call, Sql], Sql], call: Call) -> Part:
    """A wrong name fails only when the SQL runs, as the store that it was compiled for may be out of date."""
    elements = f"{call.signature.outputs[0].name}s"
    wanted = kind, elements == "relationships"
    indexes = [each for each in call.store.indexes if (each.kind, each.on_relationships) == wanted]
    name, known = call.sql("indexName"), ", ".join(each.name for each in indexes)
    remedy = (
        f"Those there are: {known}." if known else f"The built-in engine makes one with CREATE {kind} INDEX."
    )
    fault = f"There is no {kind} index on {elements} named %s. %s"
    failure = helper(
        "fail_when_run", "'IndexNotFound'", raw("format({}, {}, {})", quote(fault), name, quote(remedy))
    )
    if not indexes:
        return raw(
            "SELECT {}, NULL::jsonb FROM {} failure", call.store.ids.from_integer(raw("failure")), failure
        )
    arms = separated(" ", (raw("WHEN {} THEN {}", quote(each.name), each.id) for each in indexes))
    index_id = raw("(CASE {} {} ELSE {} END)::integer", name, arms, failure)
    alias = call.context.alias("hits", f"search of a {kind} index")
    return raw("SELECT id, {} FROM {} {}", helper("from_float", "score"), hits(call, index_id), alias)


def _analyzers(_: Call) -> Part:
    rows = (raw("({}, {})", literal(name).boxed, literal(words).boxed) for name, words in ANALYZERS.items())
    return raw("VALUES {}", commas(rows))


BODIES: dict[str, Body] = {
    "db.index.vector.querynodes": partial(_search, "VECTOR", _nearest),
    "db.index.vector.queryrelationships": partial(_search, "VECTOR", _nearest),
    "db.index.fulltext.querynodes": partial(_search, "FULLTEXT", _matching),
    "db.index.fulltext.queryrelationships": partial(_search, "FULLTEXT", _matching),
    "db.index.fulltext.listavailableanalyzers": _analyzers,
    "db.index.fulltext.awaiteventuallyconsistentindexrefresh": lambda _: "SELECT",
}
