"""Where the shipped `grammar/` and `themes/` folders are."""

from pathlib import Path

_ROOT = Path(__file__).resolve().parents[2]


def data_folder(name: str) -> Path:
    """A wheel keeps the folders in `ontoshell_data`; a checkout has them at its top level."""
    installed = _ROOT / "ontoshell_data" / name
    return installed if installed.is_dir() else _ROOT / name
