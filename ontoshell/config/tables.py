"""Reading a TOML file that a person wrote, so that every wrong key or value is named."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ontoshell.config.durations import parse_duration
from ontoshell.model.errors import UsageError
from ontoshell.model.spelling import nearest_or_all

_T = TypeVar("_T")
_KINDS: dict[type, str] = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    list: "a list",
    dict: "a table",
}


def read_table(path: Path, *, version: int) -> Table:
    """The file's top level. A file without `version` is taken as version 1."""
    import tomllib

    try:
        table = Table(tomllib.loads(path.read_text(encoding="utf-8-sig")), path)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from error
    found = table.count("version", 1)
    if found > version:
        raise UsageError(
            f"{path} has format version {found}, and this ontoshell reads up to {version}; upgrade ontoshell."
        )
    return table


class Table:
    def __init__(self, values: dict[str, Any], path: Path, name: str = "") -> None:
        self.values = values
        self._path = path
        self._prefix = f"{name}." if name else ""

    def __iter__(self) -> Iterator[str]:
        return iter(self.values)

    def refuse(self, key: str, fault: str) -> NoReturn:
        raise UsageError(f"{self._path}: '{self._prefix}{key}' {fault}")

    def allow_only(self, *known: str) -> None:
        for key in self.values:
            if key not in known:
                self.refuse(key, f"is not a known key; {nearest_or_all(key, known)}")

    def get(self, key: str, kind: type[_T]) -> _T | None:
        value = self.values.get(key)
        if value is not None and type(value) is not kind:
            self.refuse(key, f"must be {_KINDS[kind]}.")
        return value

    def require(self, key: str, kind: type[_T]) -> _T:
        value = self.get(key, kind)
        if value is None:
            self.refuse(key, "is missing.")
        return value

    def flag(self, key: str) -> bool:
        return self.get(key, bool) or False

    def number(self, key: str, default: float) -> float:
        value = self.values.get(key, default)
        if type(value) not in (int, float) or not 0 <= value < float("inf"):
            self.refuse(key, "must be a number, 0 or more.")
        return float(value)

    def count(self, key: str, default: int, *, least: int = 1) -> int:
        value = self.values.get(key, default)
        if type(value) is float and value.is_integer():  # 1e6 is a natural way to write a limit
            value = int(value)
        if type(value) is not int or value < least:
            self.refuse(key, f"must be a whole number, {least} or more.")
        return value

    def choice(self, key: str, choices: Collection[str], default: str) -> str:
        value = self.get(key, str)
        if value is None:
            return default
        if value.lower() not in choices:
            self.refuse(key, f"cannot be '{value}'; {nearest_or_all(value, choices)}")
        return value.lower()

    def duration(self, key: str) -> float | None:
        try:
            return parse_duration(self.values[key]) if key in self.values else None
        except ValueError as error:
            self.refuse(key, f"is wrong: {error}.")

    def texts(self, key: str) -> tuple[str, ...]:
        """One text stands for a list of one."""
        value = self.values.get(key, [])
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            self.refuse(key, "must be a list of texts in quotes.")
        return tuple(items)

    def table(self, key: str) -> Table:
        return Table(self.get(key, dict) or {}, self._path, self._prefix + key)

    def tables(self, key: str) -> list[Table]:
        items = self.get(key, list) or []
        if not all(isinstance(item, dict) for item in items):
            self.refuse(key, "must be a list of tables.")
        return [Table(item, self._path, f"{self._prefix}{key}[{n}]") for n, item in enumerate(items, 1)]
