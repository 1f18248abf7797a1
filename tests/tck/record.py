"""The scenarios that are known to fail. Every other one must pass."""

from pathlib import Path

_FILE = Path(__file__).with_name("known_failures.txt")


def known_failures():
    return set(_FILE.read_text(encoding="utf-8").split())


def save_known_failures(ids):
    _FILE.write_text("".join(f"{id_}\n" for id_ in sorted(ids)), encoding="utf-8")
