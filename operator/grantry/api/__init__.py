"""The resources and the admin's settings as pydantic models: the one source of crds/."""
