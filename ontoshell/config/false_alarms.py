"""The connections on which the user no longer wants to be asked about an engine's false alarms.

Each is an empty file, named by a hash of the connection. The folder's name holds the format's version.
"""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ontoshell.config.folders import state_folder


def are_dismissed(connection: str) -> bool:
    with suppress(OSError):
        return _marker(connection).exists()
    return False


def dismiss(connection: str) -> None:
    """It raises `OSError`."""
    marker = _marker(connection)
    marker.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    marker.touch()


def _marker(connection: str) -> Path:
    return state_folder() / "false-alarms-1" / sha256(connection.encode(errors="replace")).hexdigest()[:32]
