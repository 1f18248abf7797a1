"""The small questions that a forecast puts to the database, and the limits that keep them cheap."""

from collections.abc import Callable
from dataclasses import dataclass

from ontoshell.cypher.text import parameters_in
from ontoshell.engines.isolation import shielded
from ontoshell.engines.protocol import Engine, RunOptions
from ontoshell.model.errors import StatementError
from ontoshell.model.plans import RawPlan
from ontoshell.model.values import Parameters
from ontoshell.tuning.estimation.probes import Effort
from ontoshell.tuning.estimation.statistics import Statistics
from ontoshell.tuning.plans.tree import recursions, walks_on_demand

_MOST_QUESTIONS = 30  # for one statement
_MOST_REMEMBERED = 2000
# In the planner's units, in which reading 100,000 rows costs about 5,000.
_CHEAP = 5000
_DEAREST = 25_000
_DEAREST_WALK = 250_000


@dataclass(slots=True)
class EnginePlanner:
    engine: Engine
    statistics: Statistics
    parameters: Parameters
    counts: dict[str, float | None]  # where they are remembered
    statement_cost: float = 0.0
    options: RunOptions | None = None
    _questions: int = 0

    def rows(self, read: str) -> float | None:
        answers = self.statistics.answers
        return self._answer(answers, read, lambda: float(self._plan(read)["Plan"]["Plan Rows"]))

    def count(self, read: str, effort: Effort = "fair") -> float | None:
        def counted() -> float | None:
            if not self._is_affordable(self._plan(read), effort):
                return None
            return float(self._plan(read, analyze=True)["Plan"]["Actual Rows"])

        return self._answer(self.counts, read, counted)

    def file_lines(self, read: str) -> float | None:
        def counted() -> float | None:
            if (files := self.engine.csv_files) is None:
                return None
            with self.engine.run(self.statistics.graph, read, self.parameters) as result:
                ((url,),) = result
            return files.count_lines(url, self.options or RunOptions()) if isinstance(url, str) else None

        return self._answer({}, read, counted)  # a file may change at any moment

    def _is_affordable(self, plan: RawPlan, effort: Effort) -> bool:
        cost: float = plan["Plan"]["Total Cost"]
        match effort:
            case "cheap":
                return cost <= _CHEAP
            case "sample":
                return cost <= _DEAREST
            case "walk" if recursions(plan):  # an engine may spell a short walk as plain joins
                # The planner prices a walk badly, so what keeps one cheap is a LIMIT that can stop it.
                return walks_on_demand(plan) and cost <= _DEAREST_WALK
        return cost <= min(_DEAREST, _CHEAP + 2 * self.statement_cost)

    def _plan(self, read: str, *, analyze: bool = False) -> RawPlan:
        return self.engine.explain(self.statistics.graph, read, self.parameters, analyze=analyze).plan

    def _answer(
        self, answers: dict[str, float | None], read: str, ask: Callable[[], float | None]
    ) -> float | None:
        names = parameters_in(read)
        if any(name not in self.parameters for name in names):
            return None
        key = repr((read, [self.parameters[name] for name in names]))
        if key in answers or self._questions >= _MOST_QUESTIONS:
            return answers.get(key)
        self._questions += 1
        try:
            with shielded(self.engine):
                answer = ask()
        except StatementError:
            answer = None
        if len(answers) >= _MOST_REMEMBERED:
            answers.clear()
        answers[key] = answer
        return answer
