"""The state of a running script that its statements use and its commands change."""

from ontoshell.batch.printing import Printer
from ontoshell.batch.walking import Walk
from ontoshell.output.console import Console
from ontoshell.session.session import Session


class Stage:
    def __init__(self, session: Session, walk: Walk, printer: Printer, console: Console) -> None:
        self.session = session
        self.walk = walk
        self.printer = printer
        self.console = console
        self.timing = False
