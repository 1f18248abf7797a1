"""One thing for the results pane to show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rich.text import Text
from textual.widget import Widget

from ontoshell.model.values import Row
from ontoshell.tui.results.outcomes import WriteOutcomes
from ontoshell.tui.results.table import Table


@dataclass(slots=True)
class Report:
    """Some text, above either a table or a widget that `view` makes."""

    title: str = "Results"
    note: str = ""  # beside the title
    text: Text = field(default_factory=Text)
    table: Table | None = None
    graph: str = ""  # where the table's nodes live
    view: Callable[[], Widget] | None = None
    roomy: bool = False  # it is worth the whole of a small screen
    large: bool = False  # and of most others
    height: int | None = None  # in lines, if known: where they fit, it leaves the editor in view
    writes: WriteOutcomes | None = None  # shown above the text


def listing(title: str, columns: Sequence[str], rows: Sequence[Row]) -> Report:
    return Report(title, table=Table(tuple(columns), list(rows), loading=False))
