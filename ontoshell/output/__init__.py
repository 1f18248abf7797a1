"""Values and results as text."""

FORMATS = ("table", "csv", "tsv", "json", "jsonl", "plain")
