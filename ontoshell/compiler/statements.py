"""A whole read as one SQL statement, and the cache that spares compiling it again."""

from collections.abc import Hashable, Mapping

from ontoshell.compiler.context import Context
from ontoshell.compiler.procedures import Procedure
from ontoshell.compiler.rows import Output, Rows
from ontoshell.compiler.values.fragments import bound_arguments, parameter_shape
from ontoshell.cypher import syntax as s
from ontoshell.cypher.resolved import Resolved
from ontoshell.model.errors import CypherSyntaxError
from ontoshell.model.frozen import frozen
from ontoshell.model.results import Compiled
from ontoshell.model.values import Parameters
from ontoshell.sql.generator import Generated, generate
from ontoshell.store.reading import ReadStore

_CACHED_READS = 256
_LONG_TEXT = 100_000


@frozen
class Read:
    context: Context
    output: Output
    sql: Generated
    shapes: Mapping[str, Hashable]

    def serves(self, store: ReadStore, parameters: Parameters) -> bool:
        return (
            self.context.store == store
            and all(
                name in parameters and parameter_shape(parameters[name]) == shape
                for name, shape in self.shapes.items()
            )
            and all(parameters[name] == value for name, value in self.context.inlined_parameters.items())
        )

    def bound(self, parameters: Parameters) -> Compiled:
        context = self.context
        arguments = tuple(bound_arguments(self.sql, parameters))
        return Compiled(
            self.sql.text,
            arguments,
            self.output.columns,
            context.meanings,
            context.lists_paths,
            context.spans,
        )


def compile_read(
    store: ReadStore,
    resolved: Resolved,
    parameters: Parameters,
    procedures: Mapping[str, Procedure] | None = None,
) -> Read:
    def compiled(context: Context) -> Read:
        rows = Rows(context)
        assert isinstance(resolved.statement, s.Query)
        rows.run(resolved.statement)
        rows.variables = {name: rows.variables[name] for name in resolved.columns}
        output = rows.output()
        shapes = {name: parameter_shape(parameters[name]) for name in context.parameter_names}
        return Read(context, output, generate(output.sql), shapes)

    try:
        return compiled(Context(store, resolved, parameters, procedures))
    except CypherSyntaxError:
        # A property of the wrong type is an error only for a row that gets there, whatever the store knows.
        return compiled(Context(store, resolved, parameters, procedures, typed_properties=False))


class ReadCache:
    """The latest reads by their text. Beyond that, SQL depends only on the graph and parameters' shapes."""

    def __init__(self) -> None:
        self._reads: dict[str, Read] = {}

    def get(self, text: str) -> Read | None:
        return self._reads.get(text)

    def put(self, text: str, read: Read) -> None:
        if len(text) > _LONG_TEXT:  # Only the latest is kept, which is estimated and then run.
            self._reads = {other: each for other, each in self._reads.items() if len(other) <= _LONG_TEXT}
        self._reads[text] = read
        if len(self._reads) > _CACHED_READS:
            del self._reads[next(iter(self._reads))]
