"""The query languages that a session can speak."""

from enum import StrEnum
from pathlib import PurePath


class Language(StrEnum):
    CYPHER = "cypher"
    TYPEQL = "typeql"

    @property
    def display_name(self) -> str:
        return "Cypher" if self is Language.CYPHER else "TypeQL"

    @property
    def comment_sign(self) -> str:
        return "//" if self is Language.CYPHER else "#"

    @property
    def terminator(self) -> str:
        """What is written after a statement to end it."""
        return ";" if self is Language.CYPHER else "\nend;"

    @property
    def suffixes(self) -> tuple[str, ...]:
        """The usual one first."""
        return (".cypher", ".cql", ".cyp") if self is Language.CYPHER else (".tql", ".typeql")


def language_of_file(path: PurePath | None) -> Language | None:
    suffix = path.suffix.lower() if path else ""
    return next((language for language in Language if suffix in language.suffixes), None)


def language_named(name: str) -> Language | None:
    return next((language for language in Language if language == name.lower()), None)
