"""TypeQL as text, with no database. The engine judges its syntax, so there is no parser here."""
