"""Field types that the resources share, each with the bounds that the API server enforces."""

import ast
import inspect
import math
import re
import textwrap
from decimal import Decimal
from functools import cache
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, GetJsonSchemaHandler
from pydantic.alias_generators import to_camel

MAX_DOLLARS = 1_000_000_000  # a float holds every micro-dollar up to here exactly

_FRACTION = r"([.][0-9]{1,3})?"
_DURATION = (
    f"^([0-9]{{1,4}}{_FRACTION}d)?([0-9]{{1,5}}{_FRACTION}h)?([0-9]{{1,6}}{_FRACTION}m)?([0-9]{{1,8}}s)?$"
)
_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_SIZE = f"^([0-9]{{1,6}}{_FRACTION})(Mi|Gi|Ti|M|G|T)$"
_BYTES = {"Mi": 2**20, "Gi": 2**30, "Ti": 2**40, "M": 10**6, "G": 10**9, "T": 10**12}
_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_NAME = f"^{_LABEL}([.]{_LABEL})*$"


@cache
def _field_docstrings(model: type) -> dict[str, str]:
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(model))).body
    found = {}
    for pair in pairwise(getattr(definition, "body", [])):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = inspect.cleandoc(text)
    return found


class Model(BaseModel):
    """Reads and writes camelCase, and takes each field's description from its docstring."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        allow_inf_nan=False,
        defer_build=True,  # each program uses few of the models that it imports
    )

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        """`use_attribute_docstrings` would parse every model's source whenever a program starts."""
        schema = handler(core)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for model in cls.__mro__[: cls.__mro__.index(Model)]:
            for name, text in _field_docstrings(model).items():
                properties.get(cls.model_fields[name].alias, {}).setdefault("description", text)
        return schema

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


def rules(*checks: tuple[str, str]) -> dict[str, Any]:
    """CEL (rule, message) pairs, as `json_schema_extra`."""
    return {"x-kubernetes-validations": [{"rule": rule, "message": message} for rule, message in checks]}


def keyed_by(*keys: str) -> dict[str, Any]:
    """Makes the API server refuse two list items with the same keys, as `json_schema_extra`."""
    return {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": list(keys)}


def matching(checks: dict[str, list[str]], *, max_length: int) -> tuple[Any, ...]:
    """Checks a string here and in the API server, which would otherwise quote the pattern at the user.

    `checks` has the patterns that must all match, by the message that is given if one does not.
    """

    def check(text: str) -> str:
        for message, patterns in checks.items():
            # Go's `$` does not match before a final newline, and Python's does.
            if "\n" in text or not all(re.search(pattern, text) for pattern in patterns):
                raise ValueError(message)
        return text

    in_cel = [
        (" && ".join(f"self.matches('{pattern}')" for pattern in patterns), message)
        for message, patterns in checks.items()
    ]
    return Field(max_length=max_length, json_schema_extra=rules(*in_cel)), AfterValidator(check)


def seconds(duration: str) -> int:
    parts = re.findall(r"([0-9.]+)([dhms])", duration)
    return math.ceil(sum(Decimal(number) * _SECONDS[unit] for number, unit in parts))


def duration(total: int) -> str:
    parts = []
    for unit, length in _SECONDS.items():
        count, total = divmod(total, length)
        parts += [f"{count}{unit}"] if count else []
    return "".join(parts) or "0s"


def size_in_bytes(size: str) -> int:
    number = size.rstrip("MGTi")
    return math.ceil(Decimal(number) * _BYTES[size.removeprefix(number)])


Dollars = Annotated[float, Field(ge=0, le=MAX_DOLLARS)]
Score = Annotated[float, Field(ge=0, le=100)]
Line = Annotated[str, Field(min_length=1, max_length=500)]
Text = Annotated[str, Field(min_length=1, max_length=20_000)]
Command = Annotated[list[Annotated[str, Field(max_length=65_536)]], Field(min_length=1, max_length=256)]
Duration = Annotated[
    str,
    *matching(
        {"must be a duration above zero, such as 90s, 1h30m or 7d": [_DURATION, "[1-9]"]}, max_length=48
    ),
]
Size = Annotated[
    str, *matching({"must be a size above zero, such as 512Mi or 16Gi": [_SIZE, "[1-9]"]}, max_length=16)
]
Name = Annotated[
    str,
    *matching(
        {"must be the name of an object: lower-case letters, digits, '-' and '.'": [_NAME]},
        max_length=253,
    ),
]
ShortName = Annotated[
    str, *matching({"must be lower-case letters, digits and '-'": [f"^{_LABEL}$"]}, max_length=63)
]
SettingName = Annotated[str, Field(min_length=1, max_length=128)]
Image = Annotated[str, *matching({"must be an image name, with no spaces": ["^[!-~]+$"]}, max_length=512)]
