"""Editing the text in the user's own editor."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from ontoshell.model.errors import OntoshellError
from ontoshell.model.languages import Language


def edited_outside(text: str, language: Language = Language.CYPHER) -> str:
    """It blocks, and needs the terminal. The file is in a folder that only the user can read."""
    command = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        with tempfile.TemporaryDirectory(prefix="ontoshell-") as folder:
            file = Path(folder, f"query{language.suffixes[0]}")
            file.write_text(text, encoding="utf-8")
            if code := subprocess.run([*shlex.split(command), file], check=False).returncode:
                raise OntoshellError(f"{command} ended with code {code}, so the text stays as it was.")
            edited = file.read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise OntoshellError(f"Cannot edit with {command}: {cause}. Set EDITOR to your editor.") from error
    return edited if text.endswith("\n") else edited.removesuffix("\n")
