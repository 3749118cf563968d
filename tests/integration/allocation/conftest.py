from tests.support.plugin import plugin

__all__ = ["plugin"]
