"""The codes of findings. They are public: people write them in comments, settings and `--allow`."""

from collections.abc import Mapping

FINDING_CODES: Mapping[str, str] = {
    "too-many-rows": "The result is estimated at more rows than the limit in the settings.",
    "too-costly": "The planner's cost is over the limit in the settings.",
    "too-slow": "The statement is estimated to take more seconds than the limit in the settings.",
    "cartesian-product": "Parts of the pattern aren't connected, so every combination of them is made.",
    "exploding-path": "A variable-length pattern walks more paths than the row limit.",
    "large-change": "A write deletes or changes more existing elements than the limit in the settings.",
    "large-create": "A write creates more elements than the limit in the settings.",
    "mass-delete": "In the workbench or the REPL, a write deletes half or more of a graph or a label.",
    "protected": "The connection is protected, so each write needs a yes, or --force in a script.",
    "engine-advice": "The engine's own estimate advises against the read.",
    "no-estimate": "The estimate failed for a reason outside the statement, such as a lock.",
    "unreadable": "The server accepts the text, but the guard could not read it.",
    "undirected-hop": "On Apache AGE, a hop with no direction reads a whole type, or pairs all nodes.",
    "graph-copy": "On Apache AGE, a variable-length hop first copies a large graph into memory.",
    "no-limit": "A large result has no LIMIT.",
    "unknown-label": "No node has this label.",
    "unknown-type": "No relationship has this type.",
    "unknown-property": "No such node or relationship has this property.",
    "wrong-direction": "The arrow points the way that no relationship goes.",
    "unbounded-path": "A variable-length pattern has no upper bound.",
    "no-index": "A selective filter reads a whole label or type, as no index serves it.",
    "defeated-index": "A function or a missing label keeps an index from serving a filter.",
    "null-comparison": "A comparison with null is never true.",
    "type-mismatch": "A property is compared with a value of a type that it never has.",
    "multiplied-counts": "OPTIONAL MATCH clauses multiply each other's counts.",
    "use-shortest-path": "Every path is listed, and only the shortest is kept.",
    "row-blowup": "Rows multiply between hops, and could be made distinct or aggregated earlier.",
    "stale-statistics": "The planner's statistics are out of date, so the figures may be far off.",
    "no-undo": "Once the write is committed, :undo can't take it back.",
    "missing-parameter": "A parameter has no value, so the figures are a guess.",
}

_MISREAD = """
    cast column comparison delete escape grouping id invalid label label-change limit merge null number
    optional order other-graphs path precedence property-name range regex relationship replace return schema
    skipped-clause stored-null stored-type text time union unnamed-match unproven value wildcard write-order
"""
MISREADING_CODES = tuple(f"misread-{name}" for name in _MISREAD.split())
