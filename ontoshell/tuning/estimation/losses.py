"""Whether a sampled write deletes half or more of a label or of the graph."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ontoshell.engines.sampling.reader import GraphReader
from ontoshell.model.write_limits import FEWEST_FOR_A_MASS_DELETE, is_half_or_more
from ontoshell.store.reading import Table
from ontoshell.tuning.estimation.effects import Effects
from ontoshell.tuning.figures import about

_MOST_TABLES = 50  # an estimate's work must not grow with the number of labels


def mass_loss(reader: GraphReader, effects: Effects) -> str | None:
    """Such as "about 75% of the Order nodes (about 620)"."""
    if effects.count("deleted") < FEWEST_FOR_A_MASS_DELETE:
        return None
    for tables, lost, what in _losses(reader, effects):
        if 2 * lost >= FEWEST_FOR_A_MASS_DELETE and len(tables) <= _MOST_TABLES:
            size = round(reader.scan(tables).population)
            if is_half_or_more(round(lost), size):
                share = "all" if lost > size - 0.5 else f"about {min(lost / size, 0.99):.0%} of the"
                return f"{share} {what} (about {about(min(lost, size))})"
    return None


def _losses(reader: GraphReader, effects: Effects) -> Iterator[tuple[Sequence[Table], float, str]]:
    deleted = {effect.noun: effect.count for effect in effects.of("deleted")}
    yield reader.node_tables(()), deleted.get("node", 0), "nodes of the graph"
    reader.load(effects.deleted_nodes)
    by_label: dict[str, float] = defaultdict(float)
    for node, weight in effects.deleted_nodes.items():
        for label in node.labels:
            by_label[label] += weight
    for label, lost in by_label.items():
        yield reader.node_tables([label]), lost, f"{label} nodes"
    yield reader.relationship_tables(()), deleted.get("relationship", 0), "relationships of the graph"
