from tests.engines.builtin.storage.graphs import graph, new_session, shared_database  # noqa: F401
