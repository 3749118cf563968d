"""Renders the agent's prompts."""

from typing import Any

from grantry.api.fields import duration
from grantry.llm.prompts import templates
from grantry.money.amounts import printed
from grantry.protocol import mounts

_prompts = templates(__package__)
_prompts.filters |= {"duration": lambda seconds: duration(int(seconds)), "dollars": printed}


def render(name: str, **values: Any) -> str:
    return _prompts.get_template(f"{name}.md.j2").render(values, mounts=mounts).strip()
