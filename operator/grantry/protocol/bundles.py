"""Pushed folders: gzipped tar archives, named by their SHA-256."""

from grantry.api.fields import Model
from grantry.protocol.clerk import MAX_UPLOAD

BUNDLE_PATH = "/bundles/{digest}"

MAX_BUNDLE_BYTES = MAX_UPLOAD  # compressed
MAX_UNPACKED_BYTES = 2**30
MAX_BUNDLE_FILES = 100_000
MAX_NAMESPACE_BYTES = 4 * 2**30


class Held(Model):
    held: bool
    """Whether this namespace has pushed the bundle."""
