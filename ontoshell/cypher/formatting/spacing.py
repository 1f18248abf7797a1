"""Whether a space stands between two words on a line."""

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.formatting.words import Word

_ARROW = frozenset("-<>")
_SUBQUERIES = (s.SubqueryExpression, s.CallSubquery)
_TYPED = (s.IsType, s.CreateConstraint)
_LABELLED = (
    s.LabelOr,
    s.LabelAnd,
    s.LabelNot,
    s.NodePattern,
    s.RelationshipPattern,
    s.HasLabels,
    s.CreateIndex,
)


def is_subquery_brace(word: Word) -> bool:
    return word.key in ("{", "}") and isinstance(word.owner, _SUBQUERIES)


def is_spaced(left: Word, right: Word, after: Word) -> bool:
    if not (_holds_next(left, right) or _holds_previous(left, right, after)):
        return True
    if left.key in ("(", "[", "{") or right.key in (")", "]", "}", ",", ";"):
        return False
    # Two words that would be read as one, such as the > of a type and a following =, stay apart.
    return next(lexer.scan(left.text + right.text))[1] != left.text and left.key != "column"


def _holds_next(word: Word, right: Word) -> bool:
    key, owner = word.key, word.owner
    if key in ("(", "[", ".", "..") or word.text == "$":
        return True
    if key == "{":
        return not is_subquery_brace(word)
    if key == ":":
        return (
            right.key == ":"
            or not isinstance(owner, (s.MapEntry, *_TYPED))
            or isinstance(right.owner, s.Name)
        )
    if isinstance(owner, s.Length):
        return right.owner is owner
    if key in ("+", "-") and isinstance(owner, s.Unary | s.Literal):
        return right.key not in ("+", "-")
    if key in _ARROW and isinstance(owner, s.RelationshipPattern):
        return True
    if isinstance(owner, _TYPED) and key == "<":
        return True
    return (key == "-" and isinstance(owner, s.Root)) or (
        key in ("|", "&", "!") and isinstance(owner, _LABELLED)
    )


def _holds_previous(left: Word, word: Word, after: Word) -> bool:
    key, owner = word.key, word.owner
    if key in (")", "]", ",", ";", "..") or isinstance(owner, s.Length):
        return True
    if key == "}":
        return not is_subquery_brace(word)
    if key == ".":
        return left.key != ","
    if key == ":":
        return after.key != ":" and (isinstance(owner, s.MapEntry) or not left.key.isupper())
    if key == "[":
        return isinstance(owner, s.Subscript | s.Slice | s.DynamicProperty)
    if key == "(":
        if isinstance(left.owner, s.Length) and isinstance(owner, s.NodePattern):
            return left.ends_arrow
        is_callee = left.key in ("name", "quoted", "parameter") and not isinstance(
            owner, s.NodePattern | s.PathGroup
        )
        return (is_callee and (left.owner is owner or isinstance(owner, s.Root))) or (
            left.key == ">" and isinstance(left.owner, s.Root)
        )
    if key in _ARROW and isinstance(owner, s.RelationshipPattern | s.Root):
        return True
    return (key in ("<", ">", "!") and isinstance(owner, _TYPED)) or (
        key in ("|", "&") and isinstance(owner, _LABELLED)
    )
