"""What the clauses after a MATCH can see of it. Where they can't count paths, none need be listed."""

from collections.abc import Collection, Sequence

from ontoshell.compiler.values.functions import is_volatile
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_aggregate, is_write, is_written_out, skim, variable_names
from ontoshell.model.frozen import frozen

SUBQUERIES = (s.PatternComprehension, s.PatternPredicate, s.ShortestPathExpression, s.SubqueryExpression)


@frozen
class Lookahead:
    """`as_set` says that whoever reads the last clause's rows ignores duplicates, as EXISTS and UNION do."""

    clauses: Sequence[s.Clause] = ()
    as_set: bool = False

    def ignores_duplicates(self) -> bool:
        for clause in self.clauses:
            if is_write(clause) or has_volatile_call(clause):
                return False
            if isinstance(clause, s.With | s.Return):
                projection = clause.projection
                if calls := aggregate_calls([*projection.items, *projection.order]):
                    return all(_ignores_duplicates(call) for call in calls)
                if projection.distinct:
                    return True
                if projection.skip or projection.limit:
                    return False
        return self.as_set

    def joins_in_order(self) -> bool:
        """Whether the rows meet a join while their present order still shows."""
        for clause in self.clauses:
            if not isinstance(clause, s.With | s.Return):
                return True
            each = clause.projection
            if each.limit or each.order or aggregate_calls(each.items):
                return False
            if isinstance(clause, s.With) and clause.where and may_become_a_join(clause.where):
                return True
        return False

    def sees_any(self, names: Collection[str]) -> bool:
        return bool(names) and any(
            not variable_names(clause).isdisjoint(names) or any(map(_takes_all_variables, skim(clause)))
            for clause in self.clauses
        )


def aggregate_calls(roots: Sequence[s.Node]) -> list[s.Expression]:
    """Each different call once. A subquery's own are not among them."""
    roots = [root for root in roots if not _is_plain_read(root)]
    parts = (part for root in roots for part in s.walk(root, lambda part: not isinstance(part, SUBQUERIES)))
    return list(
        dict.fromkeys(part for part in parts if isinstance(part, s.Expression) and is_aggregate(part))
    )


def may_become_a_join(condition: s.Expression) -> bool:
    return any(
        isinstance(part, SUBQUERIES)
        or (isinstance(part, s.Binary) and part.operator == "IN" and not is_written_out(part.right))
        for part in skim(condition)
    )


def _is_plain_read(root: s.Node) -> bool:
    """Whether it is `n` or `n.key`, as most items are, so that there is nothing in it to look for."""
    return isinstance(root.subject if isinstance(root, s.Property) else root, s.Variable)


def has_volatile_call(root: s.Node) -> bool:
    return any(isinstance(part, s.FunctionCall) and is_volatile(part.name) for part in skim(root))


def _ignores_duplicates(call: s.Expression) -> bool:
    return isinstance(call, s.FunctionCall) and (call.distinct or call.name in ("min", "max"))


def _takes_all_variables(part: s.Node) -> bool:
    return (isinstance(part, s.Projection) and part.star) or (
        isinstance(part, s.CallSubquery) and part.import_all
    )
