import pytest

from tests.transfer.moving import command_runner


@pytest.fixture
def run(capsys):
    return command_runner(capsys)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="rows.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def named(private_home):
    """Makes the connection @it."""

    def name(dsn, more):
        folder = private_home / "config" / "ontoshell"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "settings.toml").write_text(f'version = 1\n[connections.it]\ndsn = "{dsn}"\n{more}\n')

    return name
