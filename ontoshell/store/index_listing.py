"""A store's indexes and constraints as the rows of SHOW INDEXES and SHOW CONSTRAINTS."""

from collections.abc import Sequence

from ontoshell.model.values import Value
from ontoshell.store.reading import Index


def described(indexes: Sequence[Index], what: str) -> list[Value]:
    """The "indexes" or the "constraints", as maps in Neo4j's words."""
    shown = (each for each in indexes if (each.is_indexed if what == "indexes" else each.is_constraint))
    return [_row(each, what) for each in sorted(shown, key=lambda each: each.name)]


def _row(index: Index, what: str) -> dict[str, Value]:
    entity = "RELATIONSHIP" if index.on_relationships else "NODE"
    if what == "indexes":
        type_ = "RANGE"
    elif index.required:
        type_ = f"{entity}_{'KEY' if index.unique else 'PROPERTY_EXISTENCE'}"
    else:
        type_ = "RELATIONSHIP_UNIQUENESS" if index.on_relationships else "UNIQUENESS"
    twin = index.name if index.unique else None
    return {
        "id": index.id,
        "name": index.name,
        "state": "ONLINE",
        "type": type_,
        "entityType": entity,
        "labelsOrTypes": [index.label],
        "properties": list(index.properties),
        "owningConstraint": twin,
        "ownedIndex": twin,
    }
