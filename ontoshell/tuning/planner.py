"""The small questions that a forecast puts to the database, and the limits that keep them cheap."""

from dataclasses import dataclass

from ontoshell.cypher.text import parameters_in
from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import StatementError
from ontoshell.model.plans import RawPlan
from ontoshell.model.values import Parameters
from ontoshell.tuning.isolation import shielded
from ontoshell.tuning.statistics import Statistics

_MOST_QUESTIONS = 30  # for one statement
_MOST_REMEMBERED = 2000
_MOST_COUNTED = 50_000
_CHEAP = 5000  # the planner's cost of reading about 100,000 rows


@dataclass(slots=True)
class EnginePlanner:
    engine: Engine
    statistics: Statistics
    parameters: Parameters
    _questions: int = 0

    def rows(self, read: str) -> float | None:
        plan = self._plan(read, analyze=False)
        return plan["Plan Rows"] if plan else None

    def count(self, read: str) -> float | None:
        limited = f"{read} LIMIT {_MOST_COUNTED}"
        plan = self._plan(limited, analyze=False)
        plan = self._plan(limited, analyze=True) if plan and plan["Total Cost"] <= _CHEAP else None
        return plan["Actual Rows"] if plan else None

    def _plan(self, read: str, *, analyze: bool) -> RawPlan | None:
        names = parameters_in(read)
        if any(name not in self.parameters for name in names):
            return None
        key = repr((read, analyze, [self.parameters[name] for name in names]))
        answers = self.statistics.answers
        if key in answers or self._questions >= _MOST_QUESTIONS:
            return answers.get(key)
        self._questions += 1
        try:
            with shielded(self.engine):
                root = self.engine.explain(
                    self.statistics.graph, read, self.parameters, analyze=analyze
                ).plan["Plan"]
            answer = {name: figure for name, figure in root.items() if name != "Plans"}
        except StatementError:
            answer = None
        if len(answers) >= _MOST_REMEMBERED:
            answers.clear()
        answers[key] = answer
        return answer
