"""Reading a `jsonl` dump, or APOC's JSON Lines export."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import orjson

from ontoshell.files.source import Source
from ontoshell.model.errors import StatementError, UsageError
from ontoshell.model.values import Node, Relationship, Temporal, Value
from ontoshell.output.values import json_text
from ontoshell.store.census import Census
from ontoshell.store.index_config import config_from
from ontoshell.store.reading import INDEX_KINDS, Index
from ontoshell.store.writing import BATCH_SIZE, Declaration
from ontoshell.transfer.dump_format import FORMAT, VERSION, Outline, untagged_entries
from ontoshell.transfer.progress import Progress

_MALFORMED = (KeyError, TypeError, ValueError, AttributeError)


class DumpedNode(NamedTuple):
    line: int
    id: str
    node: Node


class DumpedRelationship(NamedTuple):
    line: int
    start: str
    end: str
    relationship: Relationship


class Dump:
    """Making one reads the whole file, so a fault in it is found before anything is written."""

    def __init__(
        self, source: Source, progress: Progress, conversions: Mapping[str, str] | None = None
    ) -> None:
        self.source = source
        self._conversions = conversions or {}
        self._unconverted = set(self._conversions)
        self.census = Census()
        self.totals = {"nodes": 0, "relationships": 0}
        self._last_node = self._first_relationship = 0  # lines
        self._indexes: list[Index] = []
        self._declarations: list[Declaration] = []
        header = self._header()
        self.is_apoc = not header
        self._survey(progress)
        if self._unconverted:
            raise UsageError(f"{source.name} has no property {min(self._unconverted)} to convert.")
        names = str(header.get("graph")), str(header.get("engine"))
        self.outline = Outline(*names, self._indexes, self._declarations, header.get("supertypes") or {})

    def nodes(self) -> Iterator[list[DumpedNode]]:
        found = (self._node(*each) for each in self._records(0, self._last_node) if each[1]["type"] == "node")
        return self.source.batches(found, BATCH_SIZE)

    def relationships(self) -> Iterator[list[DumpedRelationship]]:
        records = self._records(self._first_relationship - 1) if self._first_relationship else ()
        found = (self._relationship(*each) for each in records if each[1]["type"] == "relationship")
        return self.source.batches(found, BATCH_SIZE)

    def _header(self) -> dict[str, Any]:
        name = self.source.name
        first = next((line for line in self.source.lines() if line.strip()), "")
        if not first:
            raise StatementError(f"{name} is empty, so the dump that should have made it failed.")
        if not (first.lstrip().startswith("{") and '"type"' in first):
            raise StatementError(
                f"{name} is neither a jsonl dump nor APOC's JSON Lines. Run a Cypher script with "
                "`ontoshell connect DSN -f FILE`, and load rows with `ontoshell import`."
            )
        _, record = next(self._records())
        if record.get("format") != FORMAT:
            if record["type"] in ("node", "relationship") and isinstance(record.get("id"), str):
                return {}
            raise StatementError(f"{name} lacks the first line of a dump, and is not APOC's JSON Lines.")
        if record.get("version") != VERSION:
            raise StatementError(
                f"{name} is a dump of version {record.get('version')}, and this ontoshell reads version "
                f"{VERSION}. Upgrade ontoshell."
            )
        return record

    def _survey(self, progress: Progress) -> None:
        name, ending, headers = self.source.name, None, 0
        for line, record in self._records():
            if line % BATCH_SIZE == 0:
                progress(f"Reading {name}", self.source.share_read)
            if ending:
                raise StatementError(f"{name} goes on after the end of its dump, in line {line}.")
            match record["type"]:
                case "node":
                    self.census.add([self._node(line, record).node])
                    self.totals["nodes"] += 1
                    self._last_node = line
                case "relationship":
                    self.census.add([self._relationship(line, record).relationship])
                    self.totals["relationships"] += 1
                    self._first_relationship = self._first_relationship or line
                case "index":
                    self._indexes.append(self._index(line, record))
                case "declaration" if isinstance(record.get("declaration"), dict):
                    self._declarations.append(record["declaration"])
                case "header" if not (headers or self.is_apoc):
                    headers += 1
                case "end":
                    ending = record
                case _:
                    raise self._malformed(line)
        if not self.is_apoc and ending is None:
            raise StatementError(f"{name} is cut off: the dump's last line is missing. Nothing was restored.")
        for kind, total in self.totals.items() if ending else ():
            if ending and ending.get(kind) != total:
                raise StatementError(
                    f"{name} is damaged: it has {total:,} {kind}, and should have {ending.get(kind)}."
                )

    def _records(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, dict[str, Any]]]:
        for line, text in enumerate(islice(self.source.lines(), start, stop), start + 1):
            try:
                record = orjson.loads(text)
                record["type"]
            except _MALFORMED:
                if not text.strip():
                    continue
                if not text.endswith("\n"):
                    raise StatementError(
                        f"{self.source.name} is cut off in line {line}. Nothing was restored."
                    ) from None
                raise self._malformed(line) from None
            yield line, record

    def _node(self, line: int, record: dict[str, Any]) -> DumpedNode:
        try:
            return DumpedNode(
                line, str(record["id"]), Node(0, _names(record.get("labels", [])), self._properties(record))
            )
        except _MALFORMED:
            raise self._malformed(line) from None

    def _relationship(self, line: int, record: dict[str, Any]) -> DumpedRelationship:
        try:
            start, end = record["start"], record["end"]
            if self.is_apoc:
                start, end = start["id"], end["id"]
            (type_,) = _names([record["label"]])
            return DumpedRelationship(
                line, str(start), str(end), Relationship(0, type_, 0, 0, self._properties(record))
            )
        except _MALFORMED:
            raise self._malformed(line) from None

    def _properties(self, record: dict[str, Any]) -> dict[str, Any]:
        entries = record.get("properties") or {}
        properties = dict(entries.items()) if self.is_apoc else untagged_entries(entries)
        for key in self._conversions.keys() & properties.keys() if self._conversions else ():
            self._unconverted.discard(key)
            if (value := _converted(properties.pop(key), self._conversions[key])) is not None:
                properties[key] = value
        return properties

    def _index(self, line: int, record: dict[str, Any]) -> Index:
        try:
            name, label = _names([record["name"], record["label"]])
            on_relationships, unique, required = (
                bool(record[each]) for each in ("on_relationships", "unique", "required")
            )
            kind, value_type = _names([record.get("kind", "RANGE"), record.get("value_type", "")])
            if kind not in INDEX_KINDS:
                raise ValueError(kind)
            return Index(
                0,
                name,
                label,
                _names(record["properties"]),
                on_relationships,
                unique,
                required,
                kind,
                value_type,
                _names(record.get("more_labels", [])),
                config_from(kind, {"indexConfig": record.get("config", {})}),
            )
        except _MALFORMED:
            raise self._malformed(line) from None

    def _malformed(self, line: int) -> StatementError:
        return StatementError(f"Line {line} of {self.source.name} is damaged, or no part of a dump.")


def _converted(value: Value, wanted: str) -> Value:
    """An integer that no float equals stays as it is."""
    if wanted == "skip" or value is None:
        return None
    if wanted == "float":
        return float(value) if type(value) is int and float(value) == value else value
    return (
        value if isinstance(value, str) else value.text if isinstance(value, Temporal) else json_text(value)
    )


def _names(listed: Any) -> tuple[str, ...]:
    if not isinstance(listed, list) or not all(type(each) is str for each in listed):
        raise TypeError
    return tuple(listed)
