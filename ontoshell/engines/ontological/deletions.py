"""How many nodes a write really deleted. The extension counts a node again for each row that names it."""

from ontoshell.engines.ontological.catalogue import Catalogue
from ontoshell.postgres.connecting import Connection

_DELETED = """
WITH RECURSIVE tables (oid) AS (
    SELECT unnest($1::int8[]::oid[] || 'og_data.og_node'::regclass::oid)
    UNION SELECT inhrelid FROM pg_inherits JOIN tables ON inhparent = oid)
SELECT CASE WHEN current_setting('track_counts')::bool AND bool_and(relkind IN ('r', 'p'))
            THEN sum(pg_stat_get_xact_tuples_deleted(oid))::int8 END
FROM tables JOIN pg_class USING (oid)
"""


def nodes_deleted_so_far(connection: Connection, catalogue: Catalogue) -> int | None:
    """Subtract two readings from one transaction. None if a table isn't counted, being foreign."""
    mapped = [stored.mapped_from for stored in catalogue.types.values() if stored.mapped_from]
    count: int | None = connection.execute(_DELETED, [mapped]).fetchall()[0][0]
    return count
