import pytest

from tests.tui.driver import load_company


@pytest.fixture
def company(builtin_database):
    return load_company(builtin_database)


@pytest.fixture
def either_company(dsn):
    return load_company(dsn)
