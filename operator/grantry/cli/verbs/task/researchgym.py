"""Turns a ResearchGym task into a task folder, and writes the Grants of the paper's protocol."""

import re
import shutil
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from grantry.api.fields import Model
from grantry.api.grant import RunTemplate
from grantry.api.network import UrlRules
from grantry.api.work import Agent, Limits
from grantry.cli.documents import read_text, read_yaml
from grantry.cli.errors import PluginError
from grantry.cli.verbs.task.archives import Listing, list_files
from grantry.cli.verbs.task.folders import GRADER, STARTER, write_manifest
from grantry.protocol.json import Json
from grantry.protocol.validation import describe

DESCRIPTION, HINT, BLOCK_LIST = "task_description.md", "idea_hint.txt", "blocked_urls.yaml"
RUNS = 3

_HERE = Path(__file__).parent
_GRADING, _ADAPTER = "grading", "grading/adapter.py"
_SEARCH_BEFORE = "2024-10-01"  # the paper's cut-off
_CREDIT = """Imported from ResearchGym. The baselines and references are those of Table 3 in its paper,
arXiv 2602.15112. This file holds what agents must not see: keep it out of starter/."""
_UNKNOWN = """Imported from ResearchGym, whose folders do not say how a task is scored. Fill in `subtasks`:

  subtasks:
    - name: main
      primary: true
      metrics:
        - {name: accuracy, path: JMESPATH, baseline: 0.5, reference: 0.9}

`kubectl grantry task check` on this folder then shows the grader's JSON, and `task push` uploads it."""


class _Published(Model):
    style: str
    note: str
    subtasks: list[Json]


class _BlockList(Model):
    urls: UrlRules | None = None
    patterns: UrlRules | None = None
    blocked_urls: UrlRules | None = None


@cache
def published() -> dict[str, _Published]:
    return TypeAdapter(dict[str, _Published]).validate_python(read_yaml(_HERE / "published.yaml"))


def name_of(source: Path) -> str:
    return re.sub(r"[^a-z0-9]+", "-", source.resolve().name.lower()).strip("-")


def _blocked(file: Path) -> list[str]:
    try:
        lists = _BlockList.model_validate(read_yaml(file) or {}, extra="forbid")
    except ValidationError as error:
        raise PluginError(f"{file} is not a block list of `urls` and `patterns`: {describe(error)}") from None
    return [*(lists.urls or []), *(lists.patterns or []), *(lists.blocked_urls or [])]


def _setup(listing: Listing) -> str | None:
    steps = []
    if "install.sh" in listing:  # written for a task that is mounted at /task
        steps.append('bash -c "$(sed "s#\\([\\"\' =]\\)/task/#\\1$WORKSPACE/#g" install.sh)" install.sh')
    elif "requirements.txt" in listing:
        steps.append("python3 -m pip install -r requirements.txt")
    if "setup.py" in listing:
        steps.append("python3 -m pip install -e .")
    return " && ".join(steps) or None


def _copy(listing: Listing, folder: Path) -> None:
    starter = folder / STARTER
    starter.mkdir(parents=True)
    for name, real in listing.items():
        if real.is_dir():
            (starter / name).mkdir()
        else:
            shutil.copy(real, starter / name)
    shutil.copyfile(_HERE / "adapter.py", starter / _ADAPTER)
    (folder / GRADER).mkdir()
    for name in (_GRADING, DESCRIPTION):
        (folder / GRADER / name).symlink_to(Path("..", STARTER, name), (starter / name).is_dir())


def _style(listing: Listing) -> str:
    scripts = (real for name, real in listing.items() if name.startswith(f"{_GRADING}/") and real.is_file())
    return "json-out" if any(b"--json-out" in script.read_bytes() for script in scripts) else "stdout"


def convert(source: Path, parent: Path, image: str | None, setup: bool) -> Path:
    """Writes the folder `parent`/NAME."""
    for needed in (DESCRIPTION, f"{_GRADING}/grade.sh"):
        if not (source / needed).is_file():
            raise PluginError(f"{source} is not a ResearchGym task: it has no {needed}.")
    if (folder := parent / name_of(source)).exists():
        raise PluginError(f"{folder} exists already. Remove it, or choose another folder.")
    listing = list_files(source, [f"{_GRADING}/runs"])
    withheld = {
        name.lower(): listing.pop(name) for name in list(listing) if name.lower() in (HINT, BLOCK_LIST)
    }
    known = published().get(folder.name)
    style, description = known.style if known else _style(listing), read_text(source / DESCRIPTION).strip()
    command = ["python3", _ADAPTER, style]
    prepare = ["python3", _ADAPTER, "unpickle"] if style == "predictions" else None
    environment = {"image": image, "setup": _setup(listing) if setup else None, "setupTimeout": "1h"}
    grader = {"prepare": prepare, "command": command, "limits": {"duration": "30m"}}
    spec = {
        "description": f"{description}\n\n## How this is graded\n{known.note}\n" if known else description,
        "environment": _given(environment),
        "selfGrade": " && ".join(" ".join(step) for step in (prepare, command) if step),
        "hint": read_text(withheld[HINT]).strip() if HINT in withheld else None,
        "grader": _given(grader),
        "subtasks": known.subtasks if known else [],
        "network": {"block": _blocked(withheld[BLOCK_LIST]) if BLOCK_LIST in withheld else []}
        | ({"searchBefore": _SEARCH_BEFORE} if known else {}),
    }
    _copy(listing, folder)
    write_manifest(folder, _CREDIT if known else _UNKNOWN, _given(spec))
    return folder


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def run_template(agent: Agent, show_hint: bool) -> RunTemplate:
    """The paper's GPU, time and dollars. It does not give the size of its machines."""
    hours, dollars = (24, 20) if agent.type in ("ClaudeCode", "Codex") else (12, 10)
    limits = Limits(gpus=1, cpus=8, memory="32Gi", disk="100Gi", duration=f"{hours}h", model_budget=dollars)
    return RunTemplate(limits=limits, show_hint=show_hint, agent=agent)
