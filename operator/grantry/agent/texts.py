"""Renders the agent's prompts."""

from typing import Any

from grantry.api.fields import duration
from grantry.llm.prompts import templates
from grantry.money.amounts import printed
from grantry.pod.runner.wire import JOB_LOG
from grantry.protocol import library, mounts

_prompts = templates(__package__)
_prompts.filters |= {"duration": lambda seconds: duration(int(seconds)), "dollars": printed}
_prompts.globals |= {"mounts": mounts, "library": library, "job_log": JOB_LOG}


def render(name: str, **values: Any) -> str:
    return _prompts.get_template(f"{name}.md.j2").render(values).strip()
