"""What a label's or a type's data is like, as a report."""

from rich.text import Text

from ontoshell.cypher.text import quote_name
from ontoshell.output.descriptions import description_lines, extent_text
from ontoshell.tui.parts import lines
from ontoshell.tui.results.fitted_text import FittedText
from ontoshell.tui.results.report import Report
from ontoshell.tuning.tools.describing import Description


def description_report(description: Description) -> Report:
    def text(columns: int) -> Text:
        return lines(*(Text.assemble(*line) for line in description_lines(description, columns)))

    title = f":{quote_name(description.name)}"
    return Report(title, extent_text(description), view=lambda: FittedText(text), roomy=True, large=True)
