"""Values and results as text."""

DRAWING_FORMATS = ("mermaid", "dot", "html")
FORMATS = ("table", "vertical", "csv", "tsv", "json", "jsonl", "plain", "markdown", *DRAWING_FORMATS)
