from tests.support.plugin import plugin  # noqa: F401
