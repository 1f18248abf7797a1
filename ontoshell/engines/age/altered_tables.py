"""Writes that go wrong on a label's table which has been altered in SQL."""

from collections.abc import Iterator

from ontoshell.cypher import facts, types
from ontoshell.cypher import syntax as s
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import quote_name
from ontoshell.engines.age.agtype import UNLABELLED
from ontoshell.engines.age.build import Build
from ontoshell.engines.age.catalogue import Catalogue, Label
from ontoshell.engines.age.crashes import not_sent
from ontoshell.model.errors import Unsupported
from ontoshell.model.findings import Finding, Severity

_REMEDY = "Use exact mode."


def crash_on_tables(resolved: Resolved, catalogue: Catalogue, build: Build) -> Unsupported | None:
    if build.has_old_faults:
        for node, label in _widened(resolved, catalogue):
            what = f"writing :{quote_name(label.name)}, whose table has an added column,"
            return not_sent(node, what, _REMEDY)
    guarded = (each for each in catalogue.of_kind(relationships=True) if each.has_row_security)
    if build.has_new_faults and (label_with_policy := next(guarded, None)):
        for node in facts.skim(resolved.statement):
            if isinstance(node, s.Delete) and node.detach:
                what = f"DETACH DELETE under the row-level security of :{quote_name(label_with_policy.name)}"
                return not_sent(node, what, "Delete the relationships by name first.")
    return None


def lost_columns(resolved: Resolved, catalogue: Catalogue) -> Iterator[Finding]:
    for node, label in _widened(resolved, catalogue):
        if isinstance(node, s.Variable):
            message = f"AGE sets the added columns of :{quote_name(label.name)}'s table to null. {_REMEDY}"
            yield Finding("misread-stored-null", Severity.WARNING, message, node.span)
            return


def _widened(resolved: Resolved, catalogue: Catalogue) -> Iterator[tuple[s.Node, Label]]:
    """Each pattern that creates a row in a table with added columns, and each variable that rewrites one."""
    if not any(label.has_added_columns for label in catalogue.labels.values()):
        return
    for node in facts.skim(resolved.statement):
        written: list[tuple[s.Node, bool, tuple[str, ...]]] = []
        if isinstance(node, s.Create | s.Merge):
            for part in facts.skim(node):
                if isinstance(part, s.RelationshipPattern):
                    written.append((part, True, part.type_names))
                elif isinstance(part, s.NodePattern):
                    binding = resolved.binding_of(part.variable)
                    if binding is None or binding.declared_by is part:
                        written.append((part, False, part.label_names or (UNLABELLED,)))
        elif isinstance(node, s.SetProperty | s.RemoveProperty | s.SetProperties):
            subject = node.variable if isinstance(node, s.SetProperties) else node.target.subject
            kind = resolved.type_of(subject)
            kinds = (
                [kind == types.RELATIONSHIP] if kind in (types.NODE, types.RELATIONSHIP) else [True, False]
            )
            written += ((subject, each, resolved.labels_of(subject)) for each in kinds)
        for place, is_relationship, names in written:
            labels = catalogue.of_kind(relationships=is_relationship, names=names)
            yield from ((place, label) for label in labels if label.has_added_columns)
