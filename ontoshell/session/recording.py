"""Running a write so that its changes are known, and saying beforehand where they won't be."""

from collections import Counter
from collections.abc import Callable

from ontoshell.cypher import syntax as s
from ontoshell.cypher.batching import committing_calls
from ontoshell.cypher.facts import index_making_call
from ontoshell.engines.protocol import Engine
from ontoshell.model.assessment import Assessment
from ontoshell.model.changes import MOST_RECORDED, TOO_MANY
from ontoshell.model.findings import Finding, Severity
from ontoshell.model.languages import Language
from ontoshell.model.results import Result
from ontoshell.session.write_log import Write
from ontoshell.tuning.rewrites import inlined_tree_of, tree_of

_SCHEMA = "it changes an index or a constraint"
_TYPEQL = "TypeQL's role players and definitions are not recorded"
_NO_RECORDER = "this engine does not record its writes"
# These misreadings reach beyond the elements that the statement names.
_MISREADINGS = {
    "misread-stored-type": "it may change the stored type of a property on a whole label",
    "misread-label-change": "it may rename a whole label",
    "misread-other-graphs": "it may reach into other graphs",
}


def recorded(
    engine: Engine, graph: str, text: str, run: Callable[[], Result], language: Language = Language.CYPHER
) -> tuple[Result, Write]:
    """Call it in a transaction."""
    if _is_schema_statement(text) or engine.recorder is None:
        result = run()
        return result, Write(Counter(result.counters), gap=_SCHEMA if engine.recorder else _NO_RECORDER)
    result, changes = engine.recorder.record(graph, run)
    gap = changes.gap or (_TYPEQL if language is Language.TYPEQL else "")
    return result, Write(Counter(result.counters), {graph: changes}, gap)


def stays_whole(tree: s.Statement, assessment: Assessment) -> bool:
    """Whether it is an apoc.periodic.iterate that is small enough to undo, if it is one transaction."""
    iterates = all(isinstance(each, s.CallBatches) for each in committing_calls(tree, always=False))
    return iterates and assessment.changed + assessment.created <= MOST_RECORDED


def undo_hint(
    engine: Engine, graph: str, text: str, assessment: Assessment, language: Language = Language.CYPHER
) -> tuple[Finding, ...]:
    if not (reason := _TYPEQL if language is Language.TYPEQL else _obstacle(engine, graph, text, assessment)):
        return ()
    message = f"Once this is committed, :undo can't take it back, because {reason}."
    return (Finding("no-undo", Severity.HINT, message),)


def _obstacle(engine: Engine, graph: str, text: str, assessment: Assessment) -> str:
    if _is_schema_statement(text):
        return _SCHEMA
    if assessment.changed + assessment.created > MOST_RECORDED:
        return TOO_MANY
    if reason := next((_MISREADINGS[f.code] for f in assessment.findings if f.code in _MISREADINGS), ""):
        return reason
    if reason := (engine.recorder.obstacle() if engine.recorder else _NO_RECORDER):
        return reason
    tree, store = inlined_tree_of(text), engine.store(graph)
    if (
        tree
        and engine.commits_batches
        and committing_calls(tree, always=False)
        and not stays_whole(tree, assessment)
    ):
        return "it commits in batches"
    parts = list(s.walk(tree)) if tree else []
    if any(isinstance(part, s.Delete) for part in parts):
        for label in (name for part in parts if isinstance(part, s.NodePattern) for name in part.label_names):
            if not all(table.can_sample for table in store.node_tables(label)):
                return f"{label} is a view of another table"
    return ""


def _is_schema_statement(text: str) -> bool:
    tree = tree_of(text)
    return tree is not None and (not isinstance(tree, s.Query) or index_making_call(tree) is not None)
