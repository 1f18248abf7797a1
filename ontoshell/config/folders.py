"""Where ontoshell keeps things, by each platform's own convention."""

from pathlib import Path

import platformdirs

_APPLICATION = "ontoshell"


def settings_file() -> Path:
    return platformdirs.user_config_path(_APPLICATION) / "settings.toml"


def embedded_folder() -> Path:
    """The server that is used when no connection is named."""
    return platformdirs.user_data_path(_APPLICATION) / "server"


def demo_folder() -> Path:
    """The sample graph has its own server, so that it never mixes with the user's data."""
    return platformdirs.user_data_path(_APPLICATION) / "demo"


def cache_folder() -> Path:
    """What can be made again at any time."""
    return platformdirs.user_cache_path(_APPLICATION)


def state_folder() -> Path:
    """History and drafts."""
    return platformdirs.user_state_path(_APPLICATION)
