"""Until controller/__main__.py no longer imports it."""

from grantry.controller.hooks.release import release_all

__all__ = ["release_all"]
