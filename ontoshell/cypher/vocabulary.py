"""The words of the language, as `grammar/` lists them for checking, highlighting, completion and help."""

import json
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple

from ontoshell.config.data import data_folder

AGGREGATES = frozenset(
    {"avg", "collect", "count", "max", "min", "percentilecont", "percentiledisc", "stdev", "stdevp", "sum"}
)


class Argument(NamedTuple):
    name: str
    type: str = "ANY"  # such as "STRING|LIST" or "LIST<NODE>"
    optional: bool = False
    default: str = "null"  # in Cypher


class Signature(NamedTuple):
    """Of a function, or of a procedure, which has `outputs` instead of `returns`."""

    name: str
    parameters: tuple[Argument, ...] = ()
    returns: str = ""
    help: str = ""
    aggregate: bool = False
    variadic: bool = False
    outputs: tuple[Argument, ...] = ()
    writes: bool = False
    volatile: bool = False  # two calls with the same arguments may differ

    @property
    def text(self) -> str:
        inputs = ", ".join(
            name + "?" * optional + f": {kind}" * bool(kind) + f" = {default}" * (default != "null")
            for name, kind, optional, default in self.parameters
        )
        call = f"{self.name}({inputs}{', …' * self.variadic})"
        if self.outputs:
            return f"{call} YIELD {', '.join(output.name for output in self.outputs)}"
        return f"{call} → {self.returns}" if self.returns else call

    def takes(self, count: int) -> bool:
        needed = sum(not parameter.optional for parameter in self.parameters)
        return needed <= count and (self.variadic or count <= len(self.parameters))


class Vocabulary:
    """Signatures are keyed by their names in lower case. Each file is read when it is first needed."""

    @property
    def sql_functions(self) -> Mapping[str, Signature]:
        """An extension's, for `:exec`."""
        return {}

    @cached_property
    def keywords(self) -> Mapping[str, str]:
        """Keywords and phrases of them, with their help."""
        return _read("keywords")

    @cached_property
    def functions(self) -> Mapping[str, Signature]:
        return _signatures("functions") | _signatures("apoc_functions")

    @cached_property
    def forms(self) -> Mapping[str, Signature]:
        """What looks like a function but has a syntax of its own, such as `reduce`."""
        return _signatures("forms")

    @cached_property
    def procedures(self) -> Mapping[str, Signature]:
        return _signatures("procedures") | _signatures("apoc_procedures")

    def signature(self, name: str) -> Signature | None:
        key = name.lower()
        found = self.functions.get(key) or self.forms.get(key) or self.procedures.get(key)
        return found or self.sql_functions.get(key)


class _Dialect(Vocabulary):
    """With an extension's own words, from its folder in `grammar/`."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    @cached_property
    def functions(self) -> Mapping[str, Signature]:
        return {**vocabulary().functions, **_signatures(f"{self._folder}/functions")}

    @cached_property
    def procedures(self) -> Mapping[str, Signature]:
        return {**vocabulary().procedures, **_signatures(f"{self._folder}/procedures")}

    @cached_property
    def sql_functions(self) -> Mapping[str, Signature]:
        return _signatures(f"{self._folder}/sql_functions")


@cache
def vocabulary(dialect: str = "") -> Vocabulary:
    """A dialect is for help and completion. Checking knows only what ontoshell itself can run."""
    return _Dialect(dialect) if dialect else Vocabulary()


def _read(name: str) -> dict[str, Any]:
    return dict(json.loads((data_folder("grammar") / f"{name}.json").read_bytes()))


def _signatures(file: str) -> dict[str, Signature]:
    return {
        name.lower(): Signature(
            name,
            _arguments(entry["takes"].removesuffix("...")),
            entry.get("gives", ""),
            entry["help"],
            aggregate=name.lower() in AGGREGATES,
            variadic=entry["takes"].endswith("..."),
            outputs=_arguments(entry.get("yields", "")),
            writes=entry.get("writes", False),
            volatile=entry.get("volatile", False),
        )
        for name, entry in _read(file).items()
    }


def _arguments(text: str) -> tuple[Argument, ...]:
    """From such as `name: STRING, limit?: INTEGER = 10`."""
    return tuple(_argument(each) for each in text.split(", ") if each)


def _argument(text: str) -> Argument:
    declared, _, default = text.partition(" = ")
    name, _, kind = declared.partition(": ")
    return Argument(name.rstrip("?"), kind, name.endswith("?"), default or "null")
