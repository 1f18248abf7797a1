"""An entry of the function table, and the usual way to make one: a SQL template over typed arguments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ontoshell.engines.builtin.values.fragments import Fragment, Varies, expect
from ontoshell.engines.builtin.values.kinds import Type
from ontoshell.model.errors import CypherSyntaxError


@dataclass(frozen=True, slots=True)
class Function:
    build: Callable[[str, Sequence[Fragment]], Fragment]  # given "name()", for messages, and the arguments
    fewest: int = 1
    most: int | None = 1
    varies: Varies = Varies.BY_STATEMENT  # when its arguments don't


def check_count(name: str, given: int, fewest: int, most: int | None) -> None:
    if given < fewest or (most is not None and given > most):
        wanted = f"at least {fewest}" if most is None else f"{fewest} to {most}" if most > fewest else fewest
        noun = "argument" if (most or fewest) == 1 else "arguments"
        raise CypherSyntaxError(
            f"{name}() takes {wanted} {noun}, but got {given}.", kind="InvalidNumberOfArguments"
        )


def template(
    sql: str,
    parameters: Sequence[Type],
    result: Type,
    *,
    defaults: Sequence[str] = (),
    item: Type = Type.ANY,
    varies: Varies = Varies.BY_STATEMENT,
) -> Function:
    """`sql` has `{0}`, `{1}`, … for the arguments. `defaults` is SQL for optional last ones."""

    def build(what: str, arguments: Sequence[Fragment]) -> Fragment:
        given = [expect(value, type_, what) for value, type_ in zip(arguments, parameters, strict=False)]
        left_out = defaults[len(defaults) - (len(parameters) - len(given)) :]
        return Fragment(sql.format(*given, *left_out), result, item)

    return Function(build, len(parameters) - len(defaults), len(parameters), varies)
