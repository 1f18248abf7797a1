"""What a run's writes changed, and whether that is committed, which may be settled only later."""

from collections import Counter
from collections.abc import Mapping

from rich.text import Text

from ontoshell.output.reports import counters_text
from ontoshell.session.session import Session, State, TransactionFate
from ontoshell.tui.parts import lines, worded

# For each outcome: the sign, the words after the counters, and the roles of the two.
_WORDING = {
    "alone": ("✓", "", "success", ""),
    "committed": ("✓", "committed", "success", "muted"),
    "": ("✓", "not committed yet", "success", "warning"),
    "rolled back": ("↩", "rolled back", "muted", "warning"),
    "unknown": ("?", "the commit's outcome is unknown", "muted", "error"),
}


class WriteOutcomes:
    def __init__(self, session: Session) -> None:
        self.lead = ""
        self._session = session
        self._writes: list[tuple[TransactionFate | None, Mapping[str, int]]] = []

    def add(self, counters: Mapping[str, int]) -> None:
        """Of a write that has just run."""
        if counters:
            self._writes.append((self._session.transaction, counters))

    def take_back(self, counters: Mapping[str, int]) -> None:
        """What is undone is always the latest writes, though some may be from before this run."""
        left = Counter(counters)
        while self._writes and (last := Counter(self._writes[-1][1])) <= left:
            left -= last
            self._writes.pop()

    @property
    def text(self) -> Text:
        totals: dict[str, Counter[str]] = {}
        for fate, counters in self._writes:
            lost = "rolled back" if self._session.state is State.FAILED else ""
            totals.setdefault(fate.outcome or lost if fate else "alone", Counter()).update(counters)
        rows: list[Text] = []
        for outcome, counters in (totals or {"alone": Counter()}).items():
            sign, words, role, words_role = _WORDING[outcome]
            figures = worded(f"{sign} {'' if rows else self.lead}{counters_text(counters)}", role)
            rows.append(figures + worded(f"  {words}", words_role) if words else figures)
        return lines(*rows)
