"""What some engines keep beside the graph: past versions, embeddings, an audit log and agents' roles."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

from ontoshell.model.frozen import frozen
from ontoshell.model.values import Node, Relationship, Value

AuditOrder: TypeAlias = Literal["slowest", "commonest", "failed", "latest"]


@frozen
class Version:
    time: str  # ISO 8601, with its offset
    event: Literal["created", "changed", "deleted"]
    element: Node | Relationship  # as that left it, or as it was when it was deleted


@frozen
class Past:
    versions: tuple[Version, ...]  # oldest first
    older: int  # how many more there are before these
    gap: str = ""  # a sentence, if changes are not being recorded now


@frozen
class Nearest:
    key: str  # the property that was compared
    measure: str  # such as "cosine similarity"
    matches: tuple[tuple[Node | Relationship, float], ...]  # the best first


@frozen
class AuditedStatement:
    """All the logged runs of one text. Times are in milliseconds."""

    text: str
    language: str
    runs: int
    longest: float | None
    mean: float | None
    most_rows: int | None
    last_run: str
    users: str
    error: str | None


@frozen
class AuditReport:
    statements: tuple[AuditedStatement, ...]
    caveat: str = ""  # what the log, or the part of it that was read, leaves out


@frozen
class AgentRole:
    name: str
    limits: Mapping[str, Value]
    unenforced: tuple[str, ...] = ()  # those of its limits that have no effect
