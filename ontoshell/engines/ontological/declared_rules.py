"""What a graph declares that no statement's meaning rests on, and so the catalogue leaves out."""

import json
from collections import defaultdict
from typing import Any

from ontoshell.engines.ontological.catalogue import Catalogue
from ontoshell.postgres.connecting import Connection

_DECLARED = """
SELECT type_id, 'key', name, NULL::jsonb FROM og_catalog.property WHERE is_key AND type_id = ANY ($1::int4[])
UNION ALL
SELECT r.rel_type_id, r.characteristic, 'of ' || t.name, '{}'
FROM og_catalog.rule r LEFT JOIN og_catalog.type t ON t.type_id = r.target_type_id
WHERE r.enabled AND r.rel_type_id = ANY ($1::int4[])
UNION ALL
SELECT type_id, kind, target, params FROM og_catalog.og_constraint
WHERE type_id = ANY ($1::int4[]) AND (kind IN ('owns', 'plays') OR kind = 'values' AND params <> '{}')
ORDER BY 1, 2, 3
"""


class DeclaredRules:
    """By the type's id: its key properties, and its rules in the words that declared them."""

    def __init__(self, connection: Connection, catalogue: Catalogue) -> None:
        self.keys: dict[int, set[str]] = defaultdict(set)
        self.rules: dict[int, list[str]] = defaultdict(list)
        for type_id, kind, target, annotations in connection.execute(_DECLARED, [list(catalogue.by_id)]):
            if kind == "key":
                self.keys[type_id].add(target)
            else:
                words = [kind != "values" and kind, target, *map(_annotation, annotations.items())]
                self.rules[type_id].append(" ".join(filter(None, words)))


def _annotation(entry: tuple[str, Any]) -> str:
    """As TypeQL writes it."""
    name, value = entry
    if not isinstance(value, list):
        return f"@{name}"
    items = ("" if each is None else json.dumps(each, ensure_ascii=False) for each in value)
    return f"@{name}({(', ' if name == 'values' else '..').join(items)})"
