"""The static types of Cypher expressions, and which SQL type holds each."""

from enum import Enum


class Type(Enum):
    """Every type includes null. A member's value is what `ontoshell.type_of` answers for it."""

    NULL = "null"
    BOOLEAN = "boolean"
    INTEGER = "integer"
    FLOAT = "float"
    STRING = "string"
    LIST = "list"
    MAP = "map"
    NODE = "node"
    RELATIONSHIP = "relationship"
    PATH = "path"
    DATE = "date"
    TIME = "time"
    LOCALTIME = "localtime"
    DATETIME = "datetime"
    LOCALDATETIME = "localdatetime"
    DURATION = "duration"
    POINT = "point"
    ANY = "any"

    @property
    def sql(self) -> str:
        return _NATIVE.get(self, "jsonb")

    @property
    def native(self) -> bool:
        return self in _NATIVE

    @property
    def phrase(self) -> str:
        """The type as an error message names it."""
        return f"{'an' if self is Type.INTEGER else 'a'} {self.value}"


_NATIVE = {Type.BOOLEAN: "boolean", Type.INTEGER: "bigint", Type.FLOAT: "float8", Type.STRING: "text"}

NUMBERS = frozenset({Type.INTEGER, Type.FLOAT})
INSTANTS = frozenset({Type.DATE, Type.TIME, Type.LOCALTIME, Type.DATETIME, Type.LOCALDATETIME})
TEMPORALS = INSTANTS | {Type.DURATION}
ENTITIES = frozenset({Type.NODE, Type.RELATIONSHIP})
UNKNOWN = frozenset({Type.ANY, Type.NULL})


def declared_type(text: str) -> Type:
    """The type that a signature's text stands for. A union is ANY."""
    return Type.ANY if "|" in text else Type.__members__.get(text.partition("<")[0], Type.ANY)
