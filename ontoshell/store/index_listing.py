"""A store's indexes and constraints as the rows of SHOW INDEXES and SHOW CONSTRAINTS."""

from collections.abc import Sequence

from ontoshell.cypher.text import literal, quote_name
from ontoshell.model.values import Value
from ontoshell.store.reading import Index


def described(indexes: Sequence[Index], what: str, kind: str = "") -> list[Value]:
    """The "indexes" or the "constraints", as maps in Neo4j's words. `kind` is such as TEXT or NODE KEY."""
    shown = (
        each
        for each in indexes
        if (each.is_indexed or each.is_search if what == "indexes" else each.is_constraint)
    )
    rows = (_row(each, what) for each in sorted(shown, key=lambda each: each.name))
    words = kind.replace("BTREE", "RANGE").replace("PROPERTY", "").split()
    return [row for row in rows if all(f"_{word}" in f"_{row['entityType']}_{row['type']}" for word in words)]


def _row(index: Index, what: str) -> dict[str, Value]:
    entity = "RELATIONSHIP" if index.on_relationships else "NODE"
    if what == "indexes":
        type_ = index.kind
    elif index.value_type:
        type_ = f"{entity}_PROPERTY_TYPE"
    elif index.required:
        type_ = f"{entity}_{'KEY' if index.unique else 'PROPERTY_EXISTENCE'}"
    else:
        type_ = "RELATIONSHIP_UNIQUENESS" if index.on_relationships else "UNIQUENESS"
    twin = index.name if index.unique else None
    provider = index.provider or "btree"
    return {
        "id": index.id,
        "name": index.name,
        "state": "ONLINE",
        "type": type_,
        "entityType": entity,
        "labelsOrTypes": list(index.labels),
        "properties": list(index.properties),
        "owningConstraint": twin,
        "ownedIndex": twin,
        "propertyType": index.value_type or None,
        "populationPercent": 100.0,
        "indexProvider": provider,
        "options": {"indexConfig": dict(index.config), "indexProvider": provider},
        "failureMessage": "",
        "createStatement": create_statement(index),
    }


def create_statement(index: Index, *, if_not_exists: bool = False) -> str:
    element = f"n:{'|'.join(map(quote_name, index.labels))}"
    pattern = f"()-[{element}]-()" if index.on_relationships else f"({element})"
    keys = ", ".join(f"n.{quote_name(key)}" for key in index.properties)
    name = (f"`{index.name.replace('`', '``')}` " if index.name else "") + "IF NOT EXISTS " * if_not_exists
    if not index.is_constraint:
        kind = "" if index.kind == "RANGE" else f"{index.kind} "
        keys = f"EACH [{keys}]" if index.kind == "FULLTEXT" else f"({keys})"
        options = f" OPTIONS {literal({'indexConfig': dict(index.config)})}" if index.config else ""
        return f"CREATE {kind}INDEX {name}FOR {pattern} ON {keys}{options}"
    if index.value_type:
        rule = f":: {index.value_type}"
    elif index.unique and index.required:
        rule = f"{'RELATIONSHIP' if index.on_relationships else 'NODE'} KEY"
    else:
        rule = "UNIQUE" if index.unique else "NOT NULL"
    keys = f"({keys})" if len(index.properties) > 1 else keys
    return f"CREATE CONSTRAINT {name}FOR {pattern} REQUIRE {keys} IS {rule}"
