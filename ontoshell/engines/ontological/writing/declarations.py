"""A graph's types, properties, roles, rules and embeddings as plain JSON, and making them again."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from ontoshell.engines.ontological.catalogue import Catalogue
from ontoshell.model.errors import StatementError
from ontoshell.postgres.connecting import Connection
from ontoshell.store.writing import Declaration

ENGINE = "Ontological"

_OF_GRAPH = "JOIN og_catalog.graph g ON g.graph_id = t.graph_id AND g.name = $1"
_NAME_OF = "(SELECT name FROM og_catalog.type WHERE type_id = {})"
_READ = {
    "type": f"""
        SELECT t.name AS type, t.is_abstract AS abstract,
               CASE t.kind WHEN 'e' THEN 'entity' WHEN 'r' THEN 'relation' ELSE 'attribute' END AS category,
               (SELECT min(target) FROM og_catalog.og_constraint
                WHERE type_id = t.type_id AND kind = 'value') AS value
        FROM og_catalog.type t {_OF_GRAPH} ORDER BY t.type_id""",
    "property": f"""
        SELECT t.name AS type, p.name, p.data_type, p.required, p.is_key AS key
        FROM og_catalog.property p JOIN og_catalog.type t USING (type_id) {_OF_GRAPH}
        WHERE NOT EXISTS (SELECT FROM og_catalog.type_parent l JOIN og_catalog.property above
                          ON (above.type_id, above.name) = (l.parent_id, p.name) WHERE l.type_id = t.type_id)
          AND NOT EXISTS (SELECT FROM og_catalog.embedding e WHERE (e.type_id, e.prop) = (t.type_id, p.name))
        ORDER BY p.prop_id""",
    "embedding": f"""
        SELECT t.name AS type, prop AS name, dims AS dimensions, metric, source_prop AS source
        FROM og_catalog.embedding JOIN og_catalog.type t USING (type_id) {_OF_GRAPH} ORDER BY emb_id""",
    "role": f"""
        SELECT t.name AS type, r.name, {_NAME_OF.format("r.player_type_id")} AS player, r.ordinal AS position,
               r.card_min AS least, r.card_max AS most,
               (SELECT name FROM og_catalog.role WHERE role_id = r.parent_role_id) AS specialises
        FROM og_catalog.role r JOIN og_catalog.type t ON t.type_id = r.rel_type_id {_OF_GRAPH}
        ORDER BY r.role_id""",
    "rule": f"""
        SELECT t.name AS type, characteristic, {_NAME_OF.format("r.target_type_id")} AS target
        FROM og_catalog.rule r JOIN og_catalog.type t ON t.type_id = r.rel_type_id {_OF_GRAPH}
        WHERE enabled ORDER BY rule_id""",
    "typeql-constraint": f"""
        SELECT t.name AS type, c.kind AS category, target, params::text AS parameters
        FROM og_catalog.og_constraint c JOIN og_catalog.type t USING (type_id) {_OF_GRAPH} ORDER BY con_id""",
    "typeql-function": f"""
        SELECT t.name, signature::text, body FROM og_catalog.typeql_function t {_OF_GRAPH} ORDER BY t.name""",
}

# Each reads the declaration `d` and the graph's name `g`, and leaves alone what is there already.
_TYPE_ID = "og_type_id(g, d ->> 'type')"
_HAS_PROPERTY = f"EXISTS (SELECT FROM og_catalog.property WHERE (type_id, name) = ({_TYPE_ID}, d ->> 'name'))"
_MAKE = {
    "type": [
        """SELECT og_create_type(g, d ->> 'type', d ->> 'category',
                                 ARRAY(SELECT jsonb_array_elements_text(d -> 'parents')),
                                 (d ->> 'abstract')::bool) FROM given"""
    ],
    "property": [
        f"""SELECT og_add_property(g, d ->> 'type', d ->> 'name', d ->> 'data_type', (d ->> 'required')::bool,
                                   (d ->> 'key')::bool) FROM given WHERE NOT {_HAS_PROPERTY}"""
    ],
    "embedding": [
        f"""SELECT og_add_embedding(g, d ->> 'type', d ->> 'name', (d ->> 'dimensions')::int4, d ->> 'metric',
                                    d ->> 'source') FROM given WHERE NOT {_HAS_PROPERTY}"""
    ],
    "role": [
        f"""SELECT og_add_role(g, d ->> 'type', d ->> 'name', d ->> 'player', (d ->> 'position')::int4,
                               (d ->> 'least')::int4, (d ->> 'most')::int4) FROM given
            WHERE NOT EXISTS (SELECT FROM og_catalog.role
                              WHERE (rel_type_id, name) = ({_TYPE_ID}, d ->> 'name'))""",
        f"""UPDATE og_catalog.role r SET parent_role_id = above.role_id FROM given, og_catalog.role above
            WHERE (r.rel_type_id, r.name) = ({_TYPE_ID}, d ->> 'name') AND above.name = d ->> 'specialises'
              AND above.role_id <> r.role_id AND above.rel_type_id = ANY (og_supertypes(r.rel_type_id))""",
    ],
    "rule": [
        f"""SELECT og_add_rule(g, d ->> 'type', d ->> 'characteristic', d ->> 'target') FROM given
            WHERE NOT EXISTS (SELECT FROM og_catalog.rule
                              WHERE (rel_type_id, characteristic) = ({_TYPE_ID}, d ->> 'characteristic'))"""
    ],
    "typeql-constraint": [
        f"""DELETE FROM og_catalog.og_constraint USING given
            WHERE (type_id, kind) = ({_TYPE_ID}, d ->> 'category')
              AND target IS NOT DISTINCT FROM d ->> 'target' """,
        f"""INSERT INTO og_catalog.og_constraint (con_id, type_id, kind, target, params)
            SELECT nextval('og_catalog.constraint_id_seq'), {_TYPE_ID}, d ->> 'category', d ->> 'target',
                   (d ->> 'parameters')::jsonb FROM given""",
    ],
    "typeql-function": [
        """INSERT INTO og_catalog.typeql_function (graph_id, name, signature, body)
           SELECT graph_id, d ->> 'name', (d ->> 'signature')::jsonb, d ->> 'body'
           FROM given JOIN og_catalog.graph ON name = g ON CONFLICT DO NOTHING"""
    ],
}

# For each thing that no declaration carries: how to find the types that have it, and what to say of them.
_OMITTED = {
    "t.type_id IN (SELECT type_id FROM og_catalog.mapping)": "the mapping to a table (its rows are included)",
    "t.storage_table IN (SELECT 'og_data.' || relname FROM pg_class WHERE relrowsecurity)": (
        "row-level security, and the rows that it hides"
    ),
    "EXISTS (SELECT FROM pg_trigger WHERE tgrelid = to_regclass(t.storage_table) AND NOT tgisinternal)": (
        "history and other triggers"
    ),
    "t.type_id IN (SELECT type_id FROM og_data.og_role_player JOIN og_data.og_edge ON id = edge_id)": (
        "the further role players of relationships"
    ),
    "t.iri IS NOT NULL": "IRIs",
}


def read_declarations(connection: Connection, graph: str, catalogue: Catalogue) -> Iterator[Declaration]:
    for kind, query in _READ.items():
        rows = [row for (row,) in connection.execute(f"SELECT to_json(r) FROM ({query}) r", [graph])]
        if kind == "type":
            rows.sort(key=lambda row: len(catalogue.lineage(row["type"])))
            for row in rows:
                stored = catalogue.types[row["type"]]
                is_typeql = row["category"] != "entity" and not stored.is_relationship
                row |= {"parents": list(stored.parents), "typeql": is_typeql}
        yield from ({"engine": ENGINE, "kind": kind, **row} for row in rows)


def declare(connection: Connection, graph: str, declarations: Sequence[Declaration]) -> None:
    exists = f"SELECT FROM og_catalog.type t {_OF_GRAPH} WHERE t.name = $2"
    ours = [each for each in declarations if each.get("engine") == ENGINE]
    # TypeQL makes the type `$has` in its own way, so its types come before others of the same depth.
    for each in sorted(ours, key=lambda each: not each.get("typeql")):
        kind = str(each.get("kind"))
        if kind not in _MAKE:
            raise StatementError(f"This version of ontoshell can't declare an Ontological {kind}.")
        if kind == "type" and connection.execute(exists, [graph, str(each.get("type"))]).rowcount:
            continue
        if each.get("typeql"):
            connection.execute("SELECT og_typeql($1, $2)", [graph, _typeql_definition(each)])
            continue
        for sql in _MAKE[kind]:
            given = f"WITH given (g, d) AS (VALUES ($1::text, $2::jsonb)) {sql}"
            connection.execute(given, [graph, orjson.dumps(each).decode()], prepare=False)


def omissions(connection: Connection, graph: str) -> Iterator[str]:
    for condition, what in _OMITTED.items():
        query = f"SELECT string_agg(t.name, ', ' ORDER BY t.name) FROM og_catalog.type t {_OF_GRAPH}"
        [(names,)] = connection.execute(f"{query} WHERE {condition}", [graph])
        if names:
            yield f"Of {names}, a dump leaves out {what}."


def _typeql_definition(declared: Any) -> str:
    """Only TypeQL makes attributes, and relations that are stored as nodes."""
    words = [declared["category"], declared["type"], *declared["parents"], declared["value"] or "none"]
    if not all(isinstance(word, str) and re.fullmatch(r"[\w-]+", word) for word in words):
        raise StatementError(f"{declared['type']!r} is not a type that TypeQL can define.")
    abstract = " @abstract" * bool(declared["abstract"])
    parts = [f"sub {parent}" for parent in declared["parents"]]
    parts += [f"value {declared['value']}"] if declared["value"] else []
    return f"define {', '.join([f'{words[0]} {words[1]}{abstract}', *parts])};"
