"""APOC's functions. The vocabulary declares each, and a helper in sql/ named after it does the work."""

from collections.abc import Sequence
from functools import partial

from ontoshell.compiler.values.entities import properties_of
from ontoshell.compiler.values.fragments import Fragment, Type, Varies, expect, literal
from ontoshell.compiler.values.kinds import declared_type
from ontoshell.compiler.values.signatures import Function
from ontoshell.cypher.facts import written_value
from ontoshell.cypher.parser import parse_expression
from ontoshell.cypher.vocabulary import Signature, vocabulary
from ontoshell.sql.tree import Sql, helper


def _call(signature: Signature, what: str, given: Sequence[Fragment]) -> Fragment:
    left_out = signature.parameters[len(given) :]
    arguments = [*given, *(literal(written_value(parse_expression(each.default))) for each in left_out)]
    types = (declared_type(each.type) for each in signature.parameters)
    converted = (_converted(value, type_, what) for value, type_ in zip(arguments, types, strict=True))
    name = signature.name.lower().replace(".", "_")
    return Fragment(helper(name, *converted), declared_type(signature.returns))


def _converted(value: Fragment, type_: Type, what: str) -> Sql:
    """A node or a relationship does for a map."""
    return properties_of(value, what).sql if type_ is Type.MAP else expect(value, type_, what)


APOC_FUNCTIONS = {
    name: Function(partial(_call, signature), Varies.BY_ROW if signature.volatile else Varies.BY_STATEMENT)
    for name, signature in vocabulary().functions.items()
    if name.startswith("apoc.")
}
