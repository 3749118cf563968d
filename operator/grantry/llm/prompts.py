"""Renders a package's prompt templates."""

import json
from typing import Any

import jinja2
from pydantic_core import to_jsonable_python


def as_data(value: Any) -> str:
    """Fences text that users or models wrote. As JSON with no `<`, it cannot close the fence."""
    text = json.dumps(to_jsonable_python(value, exclude_none=True), ensure_ascii=False, indent=1)
    return "<data>\n" + text.replace("<", "\\u003c") + "\n</data>"


def templates(package: str) -> jinja2.Environment:
    """The files in `package`/prompts, with the filter `data`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "prompts"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["data"] = as_data
    return environment
