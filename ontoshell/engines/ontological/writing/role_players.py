"""The players of a TypeQL relation, which are no relationships to the extension.

A dump carries each as a relationship of the type `$role`, from the relation's node, with the property `role`.
"""

from collections.abc import Sequence

from ontoshell.engines.ontological.read_store import OntologicalReadStore
from ontoshell.engines.table_store import id_array
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Relationship
from ontoshell.postgres.connecting import Connection
from ontoshell.sql.tree import Sql, raw

ROLE = "$role"

_ALL = """
SELECT jsonb_build_array(-row_number() OVER (ORDER BY src, dst, name), '{type}', src, dst,
                         jsonb_build_object('role', name))
FROM (SELECT p.edge_id AS src, p.player_id AS dst, role.name
      FROM og_data.og_role_player p JOIN og_catalog.role USING (role_id)
      JOIN og_data.og_node relation ON relation.id = p.edge_id
      JOIN og_data.og_node player ON player.id = p.player_id
      WHERE relation.type_id = ANY ('{relations}')) r
WHERE {visible}
"""
_ADD = """
WITH found AS (
    SELECT src, dst, name, (
        SELECT role_id FROM og_catalog.role r
        WHERE r.name = new.name AND rel_type_id = ANY (og_supertypes(og_id_type(src)))
        ORDER BY rel_type_id DESC LIMIT 1) AS role_id
    FROM unnest($1::int8[], $2::int8[], $3::text[]) new (src, dst, name)),
added AS (INSERT INTO og_data.og_role_player (edge_id, role_id, player_id)
          SELECT src, role_id, dst FROM found WHERE role_id IS NOT NULL ON CONFLICT DO NOTHING)
SELECT name FROM found WHERE role_id IS NULL LIMIT 1
"""


def all_players(store: OntologicalReadStore) -> Sql:
    labels = id_array(store.catalogue.types[label].id for label in store.labels)
    return raw(_ALL, type=ROLE, relations=labels, visible=store.ends_exist or "true")


def add_players(connection: Connection, players: Sequence[Relationship]) -> None:
    ends = [id_array(each.start for each in players), id_array(each.end for each in players)]
    for (name,) in connection.execute(_ADD, [*ends, [str(each.properties.get("role")) for each in players]]):
        raise StatementError(f"A relationship of the type {ROLE} starts at a node that has no role {name}.")
