"""A statement in exact mode that is more than one SELECT."""

from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.exact import DATA_MODEL
from ontoshell.engines.exact.applier import StoreApplier
from ontoshell.engines.protocol import Engine, RunOptions
from ontoshell.engines.writing.indexes import already_there, to_drop, wanted_index
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.statements import run_query, run_show
from ontoshell.model.errors import CypherSyntaxError, Unsupported
from ontoshell.model.results import Result
from ontoshell.model.values import Parameters
from ontoshell.store.census import Census


def run_steps(
    engine: Engine,
    graph: str,
    statement: s.Query | s.Show,
    resolved: Resolved,
    parameters: Parameters,
    options: RunOptions,
) -> Result:
    """Call it in a transaction."""

    def attempt(*, typed: bool) -> Result:
        applier = StoreApplier(engine, graph, statement)
        run = Run(engine.connection, applier, resolved, parameters, options, typed_properties=typed)
        with run.transaction:
            run.begin()
            return run_show(run, statement) if isinstance(statement, s.Show) else run_query(run, statement)

    try:
        return attempt(typed=True)
    except CypherSyntaxError:
        # A property of the wrong type is an error only for a row that gets there, whatever the store knows.
        return attempt(typed=False)


def create_index(engine: Engine, graph: str, command: s.CreateIndex | s.CreateConstraint) -> Result:
    with engine.writing(graph) as store:
        present = store.indexes()
        wanted = replace(wanted_index(command, present), kind="RANGE")  # An extension has one kind.
        if result := already_there(command, wanted, present):
            return result
        if objections := store.objections(Census(), [wanted]):
            if not (wanted.value_type or engine.capabilities.mixed_property_types):
                objections.append(
                    "If the property is still to be written, run this statement after the first write."
                )
            raise Unsupported(" ".join(objections), command.span, kind=DATA_MODEL)
        store.create_index(wanted)
        names = {each.name for each in store.indexes()} - {each.name for each in present}
    renamed = [f"{engine.name} can't use that name, so it is called {name}." for name in names]
    return Result(
        counters={"constraints-added" if wanted.is_constraint else "indexes-added": 1},
        notices=renamed if command.name and wanted.name not in names else [],
    )


def index_ids(engine: Engine, graph: str, statement: s.Statement) -> Result | None:
    """A lookup index stands for those on ids and ends, if the extension has left any out."""
    if not isinstance(statement, s.CreateIndex):
        return None
    with engine.writing(graph) as store:
        added = store.index_ids(relationships=statement.on_relationships)
    return Result(counters={"indexes-added": added}) if added else None


def drop_index(engine: Engine, graph: str, command: s.DropIndex | s.DropConstraint) -> Result:
    with engine.writing(graph) as store:
        index = to_drop(command, store.indexes())
        if isinstance(index, Result):
            return index
        store.drop_index(index)
    return Result(counters={"constraints-removed" if index.is_constraint else "indexes-removed": 1})
