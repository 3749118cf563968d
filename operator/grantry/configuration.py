"""Reads the settings that the chart mounts."""

import os
from pathlib import Path

from grantry.api.settings import SETTINGS_PATH, Settings


def load_settings() -> Settings:
    return Settings.model_validate_json(Path(os.environ.get("GRANTRY_SETTINGS", SETTINGS_PATH)).read_bytes())
