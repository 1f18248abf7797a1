"""`ontoshell bench` from end to end: which files are read and written, and the exit code."""

import sys
from argparse import Namespace
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Self

from ontoshell.bench.gate import compare_with_baseline
from ontoshell.bench.reports import markdown_report, terminal_report
from ontoshell.bench.results import BenchResult, read_result, result_json
from ontoshell.bench.running import run_suite
from ontoshell.bench.suite import Suite, load_suite
from ontoshell.bench.targets import AskPassword
from ontoshell.config.files import replacing
from ontoshell.config.settings import Settings
from ontoshell.model.errors import OntoshellError, UsageError
from ontoshell.model.frozen import frozen
from ontoshell.output.console import Console


@frozen
class BenchOptions:
    output: Path | None = None
    markdown: Path | None = None
    compare_baseline: Path | None = None
    no_latency_gate: bool = False
    save_baseline: Path | None = None
    reason: str | None = None

    @classmethod
    def from_arguments(cls, arguments: Namespace) -> Self:
        return cls(**{field.name: getattr(arguments, field.name) for field in fields(cls)})


def run_bench(
    subject: Path | Suite,
    options: BenchOptions,
    settings: Settings,
    ask_password: AskPassword = lambda _: None,
) -> int:
    """`subject` is a suite, a suite's file, or the .json file of an earlier run to report on again."""
    _check_options(options)
    _check_files(subject, options)
    baseline = read_result(options.compare_baseline) if options.compare_baseline else None
    console = Console()

    def ask_undisturbed(question: str) -> str | None:
        with console.undisturbed():
            return ask_password(question)

    if isinstance(subject, Path) and subject.suffix.lower() == ".json":
        result = read_result(subject)
    else:
        suite = load_suite(subject) if isinstance(subject, Path) else subject
        with console:
            result = run_suite(suite, settings, console.show_progress, ask_undisturbed)
    if baseline:
        result.gate = compare_with_baseline(result, baseline, gate_latency=not options.no_latency_gate)
    try:
        if options.output:
            _write(options.output, result_json(result))
        if options.markdown:
            _write(options.markdown, markdown_report(result))
    finally:  # a full disk must not cost the figures of a long run
        with suppress(BrokenPipeError):  # the verdict stands, read or not
            sys.stdout.buffer.write(terminal_report(result).encode())
            sys.stdout.buffer.flush()
    if options.save_baseline:
        _save_baseline(result, options.save_baseline, options.reason or "")
        console.say(f"Saved the baseline {options.save_baseline}.")
    return 0 if result.passed else 1


def _check_options(options: BenchOptions) -> None:
    """Before the run, which may be long."""
    if bool(options.save_baseline) != bool((options.reason or "").strip()):
        raise UsageError("--save-baseline FILE and --reason TEXT go together: say why the baseline changes.")
    if options.no_latency_gate and not options.compare_baseline:
        raise UsageError("--no-latency-gate needs --compare-baseline FILE.")


def _check_files(subject: Path | Suite, options: BenchOptions) -> None:
    taken = {subject.resolve()} if isinstance(subject, Path) else set()
    for path in filter(None, (options.output, options.markdown, options.save_baseline)):
        if not path.parent.is_dir():
            raise UsageError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.is_dir():
            raise UsageError(f"Cannot write {path}: it is a folder.")
        if path.resolve() in taken:
            raise UsageError(f"{path} is named twice, and would be overwritten. Name another file.")
        taken.add(path.resolve())
    compared = options.compare_baseline and options.compare_baseline.resolve()
    for path in filter(None, (options.output, options.markdown)):
        if path.resolve() == compared or _is_baseline(path):
            raise UsageError(
                f"{path} is a baseline, which changes only by --save-baseline FILE --reason TEXT."
            )


def _is_baseline(path: Path) -> bool:
    try:
        return path.is_file() and bool(read_result(path).reason)
    except OntoshellError as error:
        return isinstance(error, UsageError)  # a newer format, which may well be one


def _save_baseline(result: BenchResult, path: Path, reason: str) -> None:
    if not result.complete:
        raise OntoshellError(f"{path} was not saved: a baseline needs figures for every variant and target.")
    try:
        with replacing(path) as file:
            file.write(result_json(replace(result, gate=None, reason=reason)).encode())
    except OSError as error:
        raise OntoshellError(f"Cannot write {path}: {error.strerror}.") from error


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise OntoshellError(f"Cannot write {path}: {error.strerror}.") from error
