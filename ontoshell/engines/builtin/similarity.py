"""The elements nearest to one element, by a vector index that holds it."""

from typing import cast

from ontoshell.cypher.text import quote_name
from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import StatementError
from ontoshell.model.records import Nearest
from ontoshell.model.values import Node, Relationship, Value
from ontoshell.store.reading import Index

_Hit = tuple[Node | Relationship, float]


class IndexSearch:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def nearest(self, graph: str, element: int, key: str | None, most: int) -> Nearest:
        indexes = self._engine.store(graph).indexes
        for index in (each for each in indexes if each.kind == "VECTOR" and key in (None, *each.properties)):
            if hits := self._hits(graph, index, element, most + 1):  # it finds itself too
                others = [(each, score) for each, score in hits if each.id != element]
                return Nearest(index.properties[0], "score", tuple(others[:most]))
        which = f" of {key}" if key else ""
        raise StatementError(
            f"No vector index{which} holds the element {element}. CREATE VECTOR INDEX makes one."
        )

    def _hits(self, graph: str, index: Index, element: int, count: int) -> list[_Hit]:
        name, vector = quote_name(index.label), f"e.{quote_name(index.properties[0])}"
        pattern, procedure, hit = (
            (f"()-[e:{name}]->()", "queryRelationships", "relationship")
            if index.on_relationships
            else (f"(e:{name})", "queryNodes", "node")
        )
        text = (
            f"MATCH {pattern} WHERE id(e) = $id AND {vector} IS NOT NULL "
            f"CALL db.index.vector.{procedure}($index, $count, {vector}) YIELD {hit}, score "
            f"RETURN {hit}, score ORDER BY score DESC"
        )
        parameters: dict[str, Value] = {"id": element, "index": index.name, "count": count}
        with self._engine.run(graph, text, parameters) as result:
            return cast("list[_Hit]", list(result))
