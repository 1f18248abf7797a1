"""The raw result: all that a run learned, as versioned JSON. Reports and the gate read nothing else."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from ontoshell.model.errors import OntoshellError, UsageError
from ontoshell.model.frozen import frozen

_FORMAT = "ontoshell-bench"
_VERSION = 1


class Status(StrEnum):
    OK = "ok"
    VOID = "void"  # answers disagreed, or a backend crashed beside it
    TIMEOUT = "timeout"
    ERROR = "error"
    CRASHED = "crashed"
    NOT_ASKED = "not asked"  # deeper than what crashed this target
    UNREACHABLE = "unreachable"


class Timing(NamedTuple):
    """Milliseconds. `spread` is the distance between the quartiles."""

    median: float
    p95: float
    spread: float

    @classmethod
    def of(cls, samples: list[float]) -> "Timing":
        twentieths = statistics.quantiles(samples, n=20, method="inclusive")
        return cls(twentieths[9], twentieths[18], twentieths[14] - twentieths[4])


@dataclass(slots=True)
class Cell:
    """One variant on one target. Only a cell that is OK has figures."""

    variant: str
    target: str
    language: str
    text: str
    status: Status = Status.OK
    message: str = ""
    samples_ms: list[float] = field(default_factory=list)  # a round each: the mean over the parameter sets
    # The rest have one entry for each parameter set.
    rows: list[int] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)  # digests
    pages: list[int] = field(default_factory=list)
    plans: list[str] = field(default_factory=list)  # fingerprints

    @property
    def name(self) -> str:
        return f"{self.variant} on {self.target}"

    @property
    def timing(self) -> Timing:
        return Timing.of(self.samples_ms)

    @property
    def mean_pages(self) -> float | None:
        return statistics.fmean(self.pages) if self.pages else None

    def fail(self, status: Status, message: str = "") -> None:
        self.status, self.message = status, message
        self.samples_ms, self.pages, self.plans = [], [], []


@frozen
class Mismatch:
    parameters: str
    first: str
    second: str
    reason: str
    only_first: list[str]  # rows, in Cypher's notation
    only_second: list[str]


@dataclass(slots=True)
class QuestionResult:
    name: str
    params: list[str]
    cells: list[Cell]
    verified: bool = False
    mismatches: list[Mismatch] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(slots=True)
class TargetResult:
    name: str
    error: str = ""  # why it could not be reached
    engine: str = ""
    postgres: str = ""
    graph: str = ""
    settings: dict[str, str] = field(default_factory=dict)
    data: dict[str, int] = field(default_factory=dict)  # exact counts: "nodes", "(:P)", "[:K]", …
    floors_ms: dict[str, float] = field(default_factory=dict)  # a trivial query, by language


@dataclass(slots=True)
class GateResult:
    reason: str  # the baseline's
    latency_gated: bool
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(slots=True)
class BenchResult:
    suite: str
    taken: str
    versions: dict[str, str]
    method: dict[str, float]
    targets: list[TargetResult]
    questions: list[QuestionResult]
    gate: GateResult | None = None
    reason: str = ""  # why it was saved as a baseline

    @property
    def complete(self) -> bool:
        """Every target was reached, and every cell has figures."""
        cells = (cell for question in self.questions for cell in question.cells)
        return not any(target.error for target in self.targets) and all(c.status is Status.OK for c in cells)

    @property
    def passed(self) -> bool:
        return self.complete and not (self.gate and self.gate.failures)


def result_json(result: BenchResult) -> str:
    record = {"format": _FORMAT, "version": _VERSION, **asdict(result)}
    return json.dumps(record, indent=1, ensure_ascii=False) + "\n"


def read_result(path: Path) -> BenchResult:
    try:
        record = json.loads(path.read_text(encoding="utf-8-sig"))
        if record.pop("format") != _FORMAT:
            raise KeyError("format")
        if (version := record.pop("version")) > _VERSION:
            raise UsageError(
                f"{path} has format version {version}, and this ontoshell reads up to {_VERSION}; "
                "upgrade ontoshell."
            )
        record["targets"] = [TargetResult(**target) for target in record["targets"]]
        record["questions"] = [_question(question) for question in record["questions"]]
        record["gate"] = record["gate"] and GateResult(**record["gate"])
        return BenchResult(**record)
    except OSError as error:
        raise OntoshellError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise OntoshellError(f"{path} is not a result that `ontoshell bench` wrote.") from error


def _question(record: dict[str, Any]) -> QuestionResult:
    record["cells"] = [Cell(**{**cell, "status": Status(cell["status"])}) for cell in record["cells"]]
    record["mismatches"] = [Mismatch(**mismatch) for mismatch in record["mismatches"]]
    if any(cell.status is Status.OK and len(cell.samples_ms) < 2 for cell in record["cells"]):
        raise ValueError("samples_ms")
    return QuestionResult(**record)
