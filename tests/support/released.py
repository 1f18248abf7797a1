"""The released version, taken from git's history, so that tests meet what it really writes and reads."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

from tests.cli.command import PATIENCE, Outcome

RELEASE = "cbfb631"


@cache
def _source_folder():
    command = ["git", "-C", Path(__file__).parents[2], "archive", RELEASE, "ontoshell", "grammar", "themes"]
    archive = subprocess.run(command, capture_output=True) if shutil.which("git") else None
    if archive is None or archive.returncode:
        pytest.skip(f"this copy of the project has no git history back to {RELEASE}")
    folder = tempfile.mkdtemp(prefix="ontoshell_release_")
    atexit.register(shutil.rmtree, folder)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


def released_python(*words, stdin="", cwd=None):
    """Runs Python with the released package in place of this one."""
    done = subprocess.run(
        [sys.executable, "-P", *map(str, words)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": _source_folder()},
    )
    return Outcome(done.returncode, done.stdout, done.stderr)


def released_ontoshell(*words, **options):
    return released_python("-m", "ontoshell", *words, **options)
