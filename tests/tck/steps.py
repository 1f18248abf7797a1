"""Runs one scenario on an engine that runs our compiler. A step that is unknown here fails the scenario."""

import re
from collections import Counter

from ontoshell.compiler.procedures import Procedure
from ontoshell.compiler.values.fragments import literal
from ontoshell.cypher.vocabulary import Argument, Signature
from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.sql.tree import all_of, commas, raw, separated
from tests.tck.notation import canonical, read_value
from tests.tck.scenarios import named_graph

GRAPH = "tck"

# Where a scenario leaves the detail open (`*`), these are the details that the TCK gives the error elsewhere.
_OPEN_DETAILS = {"TypeError": {"InvalidArgumentType", "InvalidArgumentValue", "MapElementAccessByNonString"}}


class Mismatch(Exception):
    pass


class Runner:
    """Every scenario gets a graph that nothing has been written to."""

    def __init__(self, engine):
        self.engine = engine
        engine.create_graph(GRAPH)
        engine.connection.execute("SET statement_timeout = '60s'")

    def failure(self, scenario):
        """Why the scenario fails, or None if it passes."""
        run = ScenarioRun(self.engine)
        try:
            for step in scenario.steps:
                run.take(step)
            run.finish()
        except Mismatch as mismatch:
            return f"{run.query}\n{mismatch}"
        except Exception as error:
            return f"{run.query}\n{describe(error)}"
        finally:
            if run.procedures:
                self.engine.use_procedures(None)
            if run.wrote:
                self.engine.drop_graph(GRAPH)
                self.engine.create_graph(GRAPH)
        return None


def describe(error):
    return f"raised {type(error).__name__} {getattr(error, 'kind', '')}: {error}"


class ScenarioRun:
    def __init__(self, engine):
        self.engine = engine
        self.parameters = {}
        self.procedures = {}
        self.wrote = False
        self.query = ""
        self.columns, self.rows, self.error = (), [], None
        self.effects = {}
        self.judged = False

    def take(self, step):
        for pattern, method in _STEPS.items():
            if found := re.fullmatch(pattern, step.text):
                return getattr(self, method)(step, *found.groups())
        raise Mismatch(f"unknown step: {step.text}")

    def finish(self):
        if not self.judged:
            raise Mismatch("nothing was checked")

    def execute(self, text):
        self.wrote = self.wrote or self.engine.check(text).write
        with self.engine.run(GRAPH, text, self.parameters) as result:
            return result.columns, list(result)

    def attempt(self, text):
        """Runs the query that is judged."""
        return self.execute(text)

    def contents(self):
        """The graph as the sets whose changes the TCK counts."""
        nodes = [node for (node,) in self.execute("MATCH (n) RETURN n")[1]]
        relationships = [each for (each,) in self.execute("MATCH ()-[r]->() RETURN r")[1]]
        return {
            "nodes": {node.id for node in nodes},
            "relationships": {relationship.id for relationship in relationships},
            "labels": {label for node in nodes for label in node.labels},
            "properties": {
                (type(element), element.id, key, canonical(value))
                for element in nodes + relationships
                for key, value in element.properties.items()
            },
        }

    def given_graph(self, _, name):
        if name:
            self.execute(named_graph(name))

    def having_executed(self, step):
        self.query = step.document
        self.execute(step.document)

    def given_parameters(self, step):
        self.parameters = {name: read_value(value) for name, value in step.table}

    def given_procedure(self, step, name, inputs, outputs):
        signature = Signature(name, _arguments(inputs), outputs=_arguments(outputs))
        rows = [[literal(read_value(cell)).boxed for cell in row] for row in step.table[1:]]
        self.procedures[name.lower()] = Procedure(
            signature, lambda call: _lookup(signature, rows, [*call.arguments.values()])
        )
        self.engine.use_procedures(self.procedures)

    def executing(self, step):
        self.query = step.document
        before = self.contents()
        try:
            (self.columns, self.rows), self.error = self.attempt(step.document), None
        except OntoshellError as error:
            self.error = error
        after = self.contents()
        self.effects = {
            sign + name: len(changed)
            for name in before
            for sign, changed in (("+", after[name] - before[name]), ("-", before[name] - after[name]))
            if changed
        }

    def succeeded(self):
        self.judged = True
        if self.error:
            raise Mismatch(describe(self.error))

    def no_rows(self, _):
        self.succeeded()
        _same("rows", [], self.rows)

    def result(self, step, order, any_list_order):
        self.succeeded()
        header, *table = step.table
        _same("columns", header, list(self.columns))
        expected, actual = (
            [" | ".join(canonical(value, bool(any_list_order)) for value in row) for row in rows]
            for rows in ([map(read_value, row) for row in table], self.rows)
        )
        if order == ", in order" or Counter(expected) != Counter(actual):
            _same("rows", expected, actual)

    def side_effects(self, step):
        self.succeeded()
        _same("side effects", {name: int(count) for name, count in step.table if int(count)}, self.effects)

    def refuses_unrun(self):
        if self.engine.check(self.query).error and not self.procedures:
            return True
        try:
            self.engine.compile(GRAPH, self.query, self.parameters)
        except StatementError as error:
            return error.kind == self.error.kind
        return False

    def raised(self, _, type_, phase, detail):
        """Our errors carry the TCK's detail as their kind, and have no counterpart of its broader type.

        One that the TCK allows to wait until run time may come earlier.
        """
        self.judged = True
        kinds = _OPEN_DETAILS[type_] if detail == "*" else {detail}
        if not (isinstance(self.error, StatementError) and self.error.kind in kinds):
            outcome = describe(self.error) if self.error else f"gave {self.rows[:3]}"
            raise Mismatch(f"expected {type_} {detail}, but it {outcome}")
        if phase == "compile time" and not self.refuses_unrun():
            raise Mismatch(f"expected {detail} at compile time, but it came only when the query ran")
        _same("side effects", {}, self.effects)


def _same(what, expected, actual):
    if expected != actual:
        raise Mismatch(f"expected {what} {expected}\n     got {what} {actual}")


def _arguments(text):
    return tuple(Argument(name, type_) for name, type_ in re.findall(r"(\w+) :: (\w+)", text))


def _lookup(signature, rows, given):
    """A test procedure gives the rows of its table whose first cells are its arguments."""
    if not signature.outputs:
        return "SELECT"
    selects = []
    for row in rows:
        pairs = zip(row, given, strict=False)
        tests = all_of(raw("{} IS NOT DISTINCT FROM {}", cell, value.boxed) for cell, value in pairs)
        selects.append(raw("SELECT {} WHERE {}", commas(row[len(given) :]), tests))
    nothing = f"SELECT {', '.join('NULL::jsonb' for _ in signature.outputs)} WHERE false"
    return separated(" UNION ALL ", selects) if selects else nothing


_STEPS = {
    r"(?:an empty|any|the (\S+)) graph": "given_graph",
    r"having executed:": "having_executed",
    r"parameters are:": "given_parameters",
    r"there exists a procedure (\S+)\((.*)\) :: \((.*)\) ?:": "given_procedure",
    r"executing (?:control )?query:": "executing",
    r"the result should be empty": "no_rows",
    r"the result should be(, in order|, in any order)?( \(ignoring element order for lists\))?:": "result",
    r"no side effects|the side effects should be:": "side_effects",
    r"an? (\w+) should be raised at ([\w ]+): (\S+)": "raised",
}
