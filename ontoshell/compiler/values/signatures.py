"""An entry of the function table, and the usual way to make one: a SQL template over typed arguments."""

from collections.abc import Callable, Sequence

from ontoshell.compiler.values.fragments import Fragment, Varies, expect
from ontoshell.compiler.values.kinds import Type
from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.model.frozen import frozen
from ontoshell.sql.tree import Part, raw


@frozen
class Function:
    build: Callable[[str, Sequence[Fragment]], Fragment]  # given "name()", for messages, and the arguments
    varies: Varies = Varies.BY_STATEMENT  # when its arguments don't


def shown_name(name: str) -> str:
    """A function as messages name it: `toUpper()` for `toupper`."""
    return f"{vocabulary().functions[name].name}()"


def template(
    sql: str,
    parameters: Sequence[Type],
    result: Type,
    *,
    defaults: Sequence[Part] = (),
    item: Type = Type.ANY,
    varies: Varies = Varies.BY_STATEMENT,
) -> Function:
    """`sql` has `{0}`, `{1}`, … for the arguments. `defaults` is SQL for optional last ones."""

    def build(what: str, arguments: Sequence[Fragment]) -> Fragment:
        given = [expect(value, type_, what) for value, type_ in zip(arguments, parameters, strict=False)]
        left_out = defaults[len(defaults) - (len(parameters) - len(given)) :]
        return Fragment(raw(sql, *given, *left_out), result, item)

    return Function(build, varies)
