"""What differs between the extensions under exact mode."""

import pytest

on_ontological = pytest.mark.parametrize("shared_host", ["ontological"], indirect=True)
on_age = pytest.mark.parametrize("shared_host", ["age"], indirect=True)

_DANGLING = """
SELECT id::text FROM "default"._ag_label_edge e, LATERAL (VALUES (start_id), (end_id)) ends (node)
WHERE NOT EXISTS (SELECT FROM "default"._ag_label_vertex WHERE id = node)"""
_FAULTS = {"Ontological": "SELECT * FROM og_check_integrity()", "Apache AGE": _DANGLING}


def integrity_faults(engine):
    return engine.connection.execute(_FAULTS[engine.name]).fetchall()
