"""The indexes on the table of all nodes, through which a pattern with no label finds an equal property.

They follow the labels' indexes, as upkeep: making one with the label's would stop the writers of every label.
"""

import hashlib
from functools import partial

from ontoshell.engines.builtin.storage.giving_way import Upkeep
from ontoshell.engines.builtin.storage.layout import SCHEMA, Graph
from ontoshell.engines.builtin.storage.read_store import search_key
from ontoshell.sql.generator import generate
from ontoshell.sql.tree import Raw

_PRESENT = f"""
    SELECT '{SCHEMA}.' || relname FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE indrelid = $1::regclass AND relname ~ '^g[0-9]+_node_key_'"""


def index_search_keys(upkeep: Upkeep, graph: Graph) -> bool:
    """Outside a transaction. False if another session was in the way."""
    connection = upkeep.connection
    wanted = {
        f"{graph.nodes}_key_{hashlib.sha256(key.encode()).hexdigest()[:12]}": key for key in graph.search_keys
    }
    present = {name for (name,) in connection.execute(_PRESENT, [graph.nodes])}
    changes = [("ACCESS EXCLUSIVE", f"DROP INDEX IF EXISTS {name}") for name in present - wanted.keys()]
    for name in wanted.keys() - present:
        hashed = generate(search_key(Raw("props"), wanted[name]).sql).text
        index = f"{name.partition('.')[2]} ON {graph.nodes} ({hashed}) WHERE {hashed} IS NOT NULL"
        changes.append(("SHARE", f"CREATE INDEX IF NOT EXISTS {index}"))
    done = [upkeep.alone(graph.nodes, mode, partial(connection.execute, sql)) for mode, sql in changes]
    return all(done)
