"""Reading users' CSV and JSON files, with no database."""
