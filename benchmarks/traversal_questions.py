"""The traversal suite's questions, each in Cypher and in SQL that joins the nodes that the Cypher names.

Every answer reads a property of the nodes reached, so that no engine can leave them out of its plan.
"""

from collections.abc import Iterator
from itertools import combinations

from traversal_data import CHAIN

from ontoshell.bench.suite import Question, Variant

BUILTIN, SQL, ONTOLOGICAL = "built-in", "SQL", "Ontological"

_A, _B = "(a.props -> 'val')::bigint", "(b.props -> 'val')::bigint"
_TOTALS = "RETURN count(b) AS n, sum(b.val) AS total"
# A sum here would turn Ontological from its fast search to listing every path.
_DISTINCT = "RETURN count(DISTINCT b) AS n, max(b.val) AS highest"


def questions(schema: str, nodes: int, engines: tuple[str, ...]) -> Iterator[Question]:
    def cypher(name: str, text: str) -> Variant:
        return Variant(name, "cypher", text, engines)

    def sql(text: str, name: str = "by hand") -> Variant:
        return Variant(name, "sql", text, (SQL,))

    node, edge = f"{schema}.node", f"{schema}.edge"
    starts = tuple({"start": nodes * fifth // 5} for fifth in range(5))
    for hops in (1, 2, 3):
        pattern = "()".join(["-[:K]->"] * hops) + "(b:P)"
        end = f"JOIN {node} b ON b.id = e{hops}.dst"
        variants = (
            cypher("inline", f"MATCH (a:P {{val: $start}}){pattern} {_TOTALS}"),
            cypher("where", f"MATCH (a:P){pattern} WHERE a.val = $start {_TOTALS}"),
            sql(f"SELECT count(*), sum({_B}) {_trails(node, edge, hops, end)}"),
        )
        yield Question(f"{hops} hop{'s' * (hops > 1)}", variants, starts, same_plan=True)

    in_jsonb = "(b.props -> 'age')::int > $age AND b.props ->> 'city' = $city"
    variants = (
        cypher("cypher", f"MATCH (b:P) WHERE b.age > $age AND b.city = $city {_TOTALS}"),
        sql(f"SELECT count(*), sum({_B}) FROM {node} b WHERE {in_jsonb}"),
        sql(
            f"SELECT count(*), sum(val) FROM {schema}.typed WHERE age > $age AND city = $city",
            "typed columns",
        ),
    )
    yield Question("property scan", variants, ({"age": 60, "city": "city 3"}, {"age": 30, "city": "city 7"}))

    for lengths in ((2, 3), (3,)):
        bounds = f"*{lengths[0]}..{lengths[-1]}"
        ends = " UNION ".join(
            f"SELECT DISTINCT e{hops}.dst AS id {_trails(node, edge, hops)}" for hops in lengths
        )
        variants = (
            cypher("cypher", f"MATCH (a:P {{val: $start}})-[:K{bounds}]->(b:P) {_DISTINCT}"),
            sql(f"SELECT count(*), max({_B}) FROM ({ends}) ends JOIN {node} b USING (id)"),
        )
        yield Question(bounds, variants, starts)

    for hops in (4, 5, 6):
        match = f"MATCH (a:P {{val: $start}})-[:K*1..{hops}]->(b:P) WHERE b.val <> $start"
        variants = (cypher("cypher", f"{match} {_DISTINCT}"), sql(_reach(node, edge, hops)))
        yield Question(f"reach in {hops} hops", variants, starts[:2])

    variants = (
        cypher("cypher", f"MATCH (a:C {{val: $start}})-[:NEXT*1..{CHAIN}]->(b:C) {_DISTINCT}"),
        sql(_reach(f"{schema}.chain_node", f"{schema}.chain_edge", CHAIN)),
    )
    yield Question("long chain", variants, ({"start": 0}, {"start": CHAIN // 2}))


def _trails(node: str, edge: str, hops: int, end: str = "") -> str:
    """FROM and WHERE. As in Cypher, no relationship is used twice; with no loops, neighbours never are."""
    steps = "".join(
        f" JOIN {edge} e{n} ON e{n}.src = {f'e{n - 1}.dst' if n > 1 else 'a.id'}" for n in range(1, hops + 1)
    )
    apart = "".join(
        f" AND (e{m}.src, e{m}.dst) <> (e{n}.src, e{n}.dst)"
        for m, n in combinations(range(1, hops + 1), 2)
        if n > m + 1
    )
    return f"FROM {node} a{steps} {end} WHERE {_A} = $start{apart}"


def _reach(node: str, edge: str, hops: int) -> str:
    return f"""WITH RECURSIVE reach (id, depth) AS (
    SELECT a.id, 0 FROM {node} a WHERE {_A} = $start
    UNION SELECT e.dst, r.depth + 1 FROM reach r JOIN {edge} e ON e.src = r.id WHERE r.depth < {hops})
SELECT count(*), max({_B}) FROM {node} b WHERE b.id IN (SELECT id FROM reach) AND {_B} <> $start"""
