import importlib
import pkgutil
from typing import get_args

from grantry import protocol
from grantry.api.fields import Model


def test_a_field_that_may_be_none_may_be_left_out():
    """Messages are sent and stored without their None values."""
    modules = [
        importlib.import_module(each.name)
        for each in pkgutil.iter_modules(protocol.__path__, "grantry.protocol.")
    ]
    shapes = {
        each
        for module in modules
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Model)
    }
    fields = {
        f"{shape.__name__}.{name}": field for shape in shapes for name, field in shape.model_fields.items()
    }
    optional = {name: field for name, field in fields.items() if type(None) in get_args(field.annotation)}
    assert "ShownMetric.baseline" in optional
    assert [name for name, field in optional.items() if field.default is not None] == []
