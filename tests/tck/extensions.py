"""Runs scenarios on an extension, its own way or in exact mode, and sorts them by what came of each."""

from ontoshell.engines.exact import DATA_MODEL
from ontoshell.model.errors import OntoshellError, Unsupported
from tests.tck.steps import GRAPH, Mismatch, ScenarioRun, describe

RIGHT, REFUSED, WRONG, UNSTORABLE = VERDICTS = ("right", "refused", "wrong", "beyond its data model")


class ExtensionRunner:
    """Exact mode sets up and surveys each graph, so both ways are judged on the same scenarios."""

    def __init__(self, engine, *, exact):
        self.engine, self.exact = engine, exact
        engine.create_graph(GRAPH)
        engine.connection.execute("SET statement_timeout = '60s'")

    def judge(self, scenario):
        """A verdict, and the reason unless it is right."""
        verdict, reason = self._attempt(_Run(self.engine.exact), scenario)
        if self.exact or verdict == UNSTORABLE:
            return verdict, reason
        return self._attempt(_OwnRun(self.engine), scenario)

    def _attempt(self, run, scenario):
        try:
            with self.engine.connection.transaction(force_rollback=True):
                for step in scenario.steps:
                    run.take(step)
                run.finish()
        except Mismatch as mismatch:
            return run.verdict_on(run.error), f"{run.query}\n{mismatch}"
        except Exception as error:
            return run.verdict_on(error), f"{run.query}\n{describe(error)}"
        finally:
            self.engine.transaction_ended()
            if run.procedures:
                self.engine.exact.use_procedures(None)
        return RIGHT, None


class _Run(ScenarioRun):
    def execute(self, text):
        with self.engine.connection.transaction():  # An error must not end the scenario's transaction.
            return super().execute(text)

    def verdict_on(self, error):
        if isinstance(error, Unsupported):
            return UNSTORABLE if error.kind == DATA_MODEL else REFUSED
        return WRONG


class _OwnRun(_Run):
    """An extension's errors have no kinds: any is right where one is expected, and a refusal elsewhere."""

    def __init__(self, engine):
        super().__init__(engine.exact)
        self.extension = engine

    def attempt(self, text):
        with self.engine.connection.transaction(), self.extension.run(GRAPH, text, self.parameters) as result:
            return result.columns, list(result)

    def raised(self, *_):
        self.judged = True
        if self.error is None:
            raise Mismatch(f"expected an error, but it gave {self.rows[:3]}")

    def verdict_on(self, error):
        return REFUSED if isinstance(error, OntoshellError) else WRONG
