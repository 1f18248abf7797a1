"""One use of a colon command, and the ways to read its argument."""

import re
from dataclasses import field
from pathlib import Path

from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen
from ontoshell.session.guard import Verdict
from ontoshell.session.session import Session


class WrongArguments(Exception):
    """Answered with the command's usage."""


@frozen
class Invocation:
    session: Session
    argument: str
    anyway: bool
    folder: Path | None
    agreed: Verdict | None = None  # what the user said yes to, which is then what runs
    password: str | None = field(default=None, repr=False)

    def require_no_argument(self) -> None:
        if self.argument:
            raise WrongArguments

    def subcommand(self) -> tuple[str, str]:
        """The first word in lower case, and the rest."""
        word, rest, *_ = [*self.argument.split(maxsplit=1), "", ""]
        return word.lower(), rest

    def statement(self) -> str:
        """The one that follows the command, or else the last one."""
        if text := self.argument or self.session.last_statement:
            return text
        raise StatementError("Write a statement after the command, or run one first.")

    def verdict(self) -> Verdict:
        return self.agreed or self.session.judge(self.statement(), folder=self.folder)


def first_word(text: str) -> tuple[str, str]:
    """A name, which may be in quotes or backticks, and the rest."""
    word = re.match(r"""\s*('[^']*'|"[^"]*"|`[^`]*`|\S*)\s*""", text)
    assert word
    return unquoted(word[1]), text[word.end() :]


def unquoted(text: str) -> str:
    """A name or a path, which may be in quotes or backticks."""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`":
        text = text[1:-1].replace(text[0] * 2, text[0])
    if not text or "\0" in text:
        raise WrongArguments
    return text
