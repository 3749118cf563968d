"""What a server needs as it starts: the settings that the chart mounts, and room for its sockets."""

import os
import resource
from pathlib import Path

from grantry.api.settings import SETTINGS_PATH, Settings


def load_settings() -> Settings:
    return Settings.model_validate_json(Path(os.environ.get("GRANTRY_SETTINGS", SETTINGS_PATH)).read_bytes())


def allow_many_sockets() -> None:
    """A container may start with a limit of 1,024 open files."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
