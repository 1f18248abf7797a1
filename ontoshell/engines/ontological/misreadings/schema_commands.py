"""Indexes and constraints that do something else than they say."""

from ontoshell.cypher import syntax as s
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.misreadings.uniqueness import check_name

_CODE = "misread-schema"


def check_schema_command(review: Review, command: s.SchemaCommand) -> None:
    match command:
        case s.CreateConstraint(_, label, properties, kind):
            _needs_values_first(review, label, properties)
            if kind != "unique":
                review.report(
                    _CODE, command, "Ontological accepts that a property must exist, and never enforces it."
                )
            if kind != "exists":
                check_name(review, command)
            concrete = [
                name for name in review.catalogue.family(label.name) if name in review.catalogue.types
            ]
            if kind != "exists" and len(concrete) > 1:
                message = (
                    f"Ontological keeps values unique within each subtype of :{label.name}, not across them."
                )
                review.report(_CODE, label, message)
        case s.CreateIndex(_, label, properties, kind="FULLTEXT"):
            _needs_values_first(review, label, properties)
        case s.CreateIndex(_, label, properties, kind="VECTOR"):
            for key in properties:
                column = review.catalogue.columns(label.name).get(key.name)
                if column is None or column.kind != "VECTOR":
                    message = (
                        f"Ontological turns {label.name}.{key.name} into single-precision vectors, losing "
                        "digits."
                    )
                    review.report(_CODE, key, message)
        case s.DropConstraint():
            review.report(
                _CODE, command, "Ontological forgets the constraint's name, and goes on enforcing uniqueness."
            )
        case s.DropIndex():
            review.hint(
                _CODE, command, "Ontological forgets the index's name, but PostgreSQL keeps and uses it."
            )


def _needs_values_first(review: Review, label: s.Name, properties: tuple[s.Name, ...]) -> None:
    for key in properties:
        if key.name not in review.catalogue.columns(label.name):
            message = (
                f"{label.name}.{key.name} holds no scalar yet, so Ontological fixes it as text, and would "
                "store numbers as strings. That is fine for text; otherwise write one value first."
            )
            review.report(_CODE, key, message)
