"""What a suite file says. Every mistake in it is refused before anything runs."""

import datetime
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Any

from ontoshell.bench.sql_variants import parse_sql, temporal
from ontoshell.config.settings import anchored_dsn
from ontoshell.config.tables import Table, read_table
from ontoshell.cypher.text import parameters_in
from ontoshell.model.frozen import frozen
from ontoshell.model.spelling import nearest_or_all
from ontoshell.model.values import Parameters, Row
from ontoshell.tuning.tools.answers import FLOAT_TOLERANCE

_VERSION = 1
LEAST_RUNS = 3  # fewer have no spread


@frozen
class Target:
    name: str
    dsn: str = field(repr=False)
    graph: str | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    exact: bool = False


@frozen
class Variant:
    name: str
    language: str  # "cypher" or "sql"
    text: str
    targets: tuple[str, ...]


@frozen
class Question:
    name: str
    variants: tuple[Variant, ...]
    params: tuple[Parameters, ...] = ({},)
    expected: tuple[list[Row], ...] | None = None  # the rows for each parameter set
    ordered: bool = False  # compare row by row, whatever the Cypher says
    same_plan: bool = False  # the variants are meant to share a plan
    depth: float | None = None  # hops, where the Cypher doesn't tell


@frozen
class Suite:
    name: str
    targets: tuple[Target, ...]
    questions: tuple[Question, ...]
    runs: int = 20
    warmups: int = 2
    timeout: float = 60
    tolerance: float = FLOAT_TOLERANCE
    max_page_growth: float = 1.1


def load_suite(path: Path) -> Suite:
    file = read_table(path, version=_VERSION)
    file.allow_only(
        *("version", "name", "targets", "questions"),
        *("runs", "warmups", "timeout", "tolerance", "max_page_growth"),
    )
    named = file.table("targets")
    targets = tuple(_target(name, named.table(name), path.parent) for name in named)
    if not targets:
        file.refuse("targets", "is missing: add [targets.NAME] with a dsn.")
    questions: dict[str, Question] = {}
    for table in file.tables("questions"):
        question = _question(table, tuple(named))
        if questions.setdefault(question.name, question) is not question:
            table.refuse("name", f"repeats '{question.name}'.")
    if not questions:
        file.refuse("questions", "is missing: add [[questions]] with a name and variants.")
    defaults = Suite("", (), ())
    return Suite(
        name=file.get("name", str) or path.stem,
        targets=targets,
        questions=tuple(questions.values()),
        runs=file.count("runs", defaults.runs, least=LEAST_RUNS),
        warmups=file.count("warmups", defaults.warmups),
        timeout=defaults.timeout if (timeout := file.duration("timeout")) is None else timeout,
        tolerance=file.number("tolerance", defaults.tolerance),
        max_page_growth=file.number("max_page_growth", defaults.max_page_growth),
    )


def _target(name: str, table: Table, folder: Path) -> Target:
    table.allow_only("dsn", "graph", "settings", "exact")
    settings = {key: str(value) for key, value in table.table("settings").values.items()}
    return Target(
        name,
        anchored_dsn(table.require("dsn", str), folder),
        table.get("graph", str),
        settings,
        table.flag("exact"),
    )


def _question(table: Table, all_targets: tuple[str, ...]) -> Question:
    table.allow_only(
        *("name", "params", "variants", "targets"),
        *("expected", "expected_each", "ordered", "same_plan", "depth"),
    )
    params = tuple(_value(each.values) for each in table.tables("params")) or ({},)
    targets = _target_names(table, all_targets) or all_targets
    named = table.table("variants")
    variants = tuple(_variant(name, named.table(name), all_targets, targets, params) for name in named)
    if not variants:
        table.refuse("variants", 'is missing: add variants.NAME = { cypher = "…" }.')
    return Question(
        name=table.require("name", str),
        variants=variants,
        params=params,
        expected=_expected(table, len(params)),
        ordered=table.flag("ordered"),
        same_plan=table.flag("same_plan"),
        depth=table.count("depth", 0, least=0) if "depth" in table else None,
    )


def _variant(
    name: str, table: Table, known: tuple[str, ...], usual: tuple[str, ...], params: tuple[Parameters, ...]
) -> Variant:
    table.allow_only("cypher", "sql", "targets")
    if ("cypher" in table) == ("sql" in table):
        table.refuse("cypher", "or 'sql' must be given, and not both.")
    language = "sql" if "sql" in table else "cypher"
    text = table.require(language, str)
    try:
        used = parse_sql(text).names if language == "sql" else parameters_in(text)
    except ValueError as error:
        table.refuse(language, str(error))
    for parameter in used:
        if any(parameter not in values for values in params):
            table.refuse(language, f"uses ${parameter}, so every set in 'params' must give it.")
    return Variant(name, language, text, _target_names(table, known) or usual)


def _target_names(table: Table, known: tuple[str, ...]) -> tuple[str, ...]:
    names = table.texts("targets")
    for name in names:
        if name not in known:
            table.refuse("targets", f"names '{name}', which is no target; {nearest_or_all(name, known)}")
    return tuple(dict.fromkeys(names))


def _expected(table: Table, sets: int) -> tuple[list[Row], ...] | None:
    same, each = table.get("expected", list), table.get("expected_each", list)
    if same is not None and each is not None:
        table.refuse("expected", "and 'expected_each' cannot both be given.")
    if same is not None:
        return (_rows(table, "expected", same),) * sets
    if each is not None and len(each) != sets:
        table.refuse("expected_each", f"needs one answer for each of the {sets} parameter sets.")
    return None if each is None else tuple(_rows(table, "expected_each", rows) for rows in each)


def _rows(table: Table, key: str, rows: Any) -> list[Row]:
    if not isinstance(rows, list) or not all(
        isinstance(row, list) and len(row) == len(rows[0]) for row in rows
    ):
        table.refuse(key, 'must give an answer as rows of one length, like [[1, "a"], [2, "b"]].')
    return [_value(row) for row in rows]


def _value(written: Any) -> Any:
    """TOML has no null, so `{ null = true }` stands for it."""
    match written:
        case {"null": True} if len(written) == 1:
            return None
        case dict():
            return {key: _value(item) for key, item in written.items()}
        case list():
            return [_value(item) for item in written]
        case datetime.date() | datetime.time():
            return temporal(written)
    return written
