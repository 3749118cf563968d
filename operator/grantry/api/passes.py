from pydantic import Field

from grantry.api.fields import Model
from grantry.api.resource import Column, Freeze, Resource


class PassSpec(Model):
    uploads: bool = False
    """Whether the holder may also upload. Admitted only for someone who may create ResearchTasks here."""


class Pass(Resource):
    """Shows the clerk that someone has rights in this namespace. Named by the SHA-256 of their secret."""

    plural = "passes"
    short_names = ()
    reconciled = False
    columns = (Column("Uploads", ".spec.uploads", "boolean"),)
    freeze = Freeze(until=(), when="the pass is made")

    spec: PassSpec = Field(description="What the pass allows.")
