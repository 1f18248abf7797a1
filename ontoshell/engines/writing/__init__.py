"""Updating clauses, run between the compiler's SELECTs. An `Applier` puts their changes into storage."""
