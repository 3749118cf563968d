from tests.support.rehearsal import rehearsal  # noqa: F401
