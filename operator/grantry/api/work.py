"""How a piece of research is set up: its limits, environment and agent."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from grantry.api.fields import (
    Command,
    Dollars,
    Duration,
    Image,
    Model,
    SettingName,
    Size,
    keyed_by,
    matching,
    rules,
)

Cpus = Annotated[float, Field(ge=0.1, le=1024)]
Gpus = Annotated[int, Field(ge=0, le=64)]
TASK_OR_ENVIRONMENT = (
    "!(has(self.task) && has(self.environment))",
    "environment is for open-ended work: a task has its own",
)


class Machine(Model):
    gpus: Gpus = 0
    """GPUs, all on one node."""
    gpu_type: SettingName | None = None
    """One of the chart's `gpuTypes`. Default: its `defaultGpuType`."""
    cpus: Cpus | None = None
    """CPU cores. Default: the chart's `runDefaults`."""
    memory: Size | None = None
    """Memory. Default: the chart's `runDefaults`."""


class Limits(Machine):
    duration: Duration = "1h"
    """Time on a node. Waiting for one, and suspension, do not count."""
    model_budget: Dollars = 1
    """Dollars that the agent may spend on model calls and searches."""
    disk: Size | None = None
    """Size of the run's volume. Default: the chart's `runDefaults`."""


class Environment(Model):
    image: Image | None = None
    """Where the agent's commands run; needs python3 and sh. Default: the chart's sandbox image."""
    datasets: list[SettingName] = Field(
        [], max_length=32, json_schema_extra={"x-kubernetes-list-type": "set"}
    )
    """Names from the chart's `datasets`, mounted read-only under /datasets."""
    setup: str | None = Field(None, max_length=20_000)
    """A shell command run once in the workspace before the agent starts."""
    setup_timeout: Duration = "30m"
    """The most that `setup` may take; it is paid for beside the run's duration."""


class Variable(Model):
    name: Annotated[
        str, *matching({"must be letters, digits and '_'": ["^[A-Za-z_][A-Za-z0-9_]*$"]}, max_length=128)
    ]
    """The variable's name."""
    value: str = Field("", max_length=32_768)
    """Its value, taken literally."""


class Agent(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            (
                "has(self.command) == (self.type == 'Command')",
                "command goes with type Command, and only with it",
            )
        )
    )

    type: Literal["Builtin", "ClaudeCode", "Codex", "Command"] = "Builtin"
    """Builtin is Grantry's own tool loop; the others are third-party agents, which run inside the sandbox."""
    command: Command | None = None
    """The program and its arguments, for type Command."""
    image: Image | None = None
    """Replaces the task's image for the sandbox."""
    env: list[Variable] = Field([], max_length=64, json_schema_extra=keyed_by("name"))
    """Extra variables for commands in the sandbox."""
    model: SettingName | None = None
    """One of the chart's `models`. Default: the city's researcher model."""
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh"] | None = None
    """Passed to the model. Default: the provider's."""
    background_jobs: bool = True
    """Whether the built-in agent has the tools that start and watch background jobs."""
    handoff_tokens: int = Field(140_000, ge=4000, le=10_000_000)
    """The context size at which the built-in agent goes on from its notes; less for a smaller model."""
    group_size: int = Field(0, ge=0, le=100)
    """How many members the built-in agent's lead may delegate to, all on the run's budget."""
