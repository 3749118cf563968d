"""The containers and volumes that the pods of all stages are put together from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from grantry.api.settings import Settings
from grantry.manifests.launch import (
    OUR_MEMORY,
    OUR_MILLICPUS,
    OUR_MILLICPUS_REQUESTED,
    OUR_SCRATCH,
    Launch,
    dataset_claim,
)
from grantry.protocol import mounts as paths
from grantry.protocol.containers import EXIT_TASK_FAULT
from grantry.protocol.json import Json

_TOOLS, _SHARED_MEMORY = "tools", "shm"
COMMAND_PREFIX = "GRANTRY_SET_"  # the runner strips it, so these variables reach commands but not the runner

_THREAD_COUNTS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_NUM_THREADS")
# Our programs have no plugins, and looking for them slows every start.
_QUICK_START = {"PYDANTIC_DISABLE_PLUGINS": "1"}
_FAIL = f'fail() {{ echo "$1"; echo "$1" >/dev/termination-log; exit {EXIT_TASK_FAULT}; }}'
# An image's PATH may name folders that commands can write, and the runner starts again after an OOM.
_START_RUNNER = f"""{_FAIL}
IFS=:
for folder in $PATH; do
  case $folder in "$WORKSPACE"* | "$HOME"* | [!/]*) continue ;; esac
  [ -x "$folder/python3" ] || continue
  "$folder/python3" -I -S -c 'import ctypes, sys; sys.exit(sys.version_info < (3, 8))' ||
    case $? in 1 | 126 | 127) continue ;; esac
  exec "$folder/python3" -I -S {paths.RUNNER} "$@"
done
fail "The image $0 has no python3 (3.8 or later, with ctypes) on its PATH."
"""
_COPY_FOLDER = f"""{_FAIL}
[ -d "$2" ] || exit 0
[ -d "$1" ] || fail "The image $0 has no folder $1."
problem=$(cp -R "$1/." "$2" 2>&1) || fail "Could not copy $1 from the image $0: $problem"
"""


@dataclass(frozen=True)
class PodParts:
    """What differs between the stages' pods."""

    init: list[Json]
    main: Json
    volumes: list[Json]


def literal(text: str) -> str:
    """The kubelet expands $(NAME) in commands and variables, and turns $$ into $."""
    return text.replace("$", "$$")


def variables(values: Mapping[str, object]) -> list[Json]:
    return [{"name": name, "value": literal(str(value))} for name, value in values.items()]


def token_variable(launch: Launch, name: str, scope: str) -> Json:
    return {"name": name, "valueFrom": {"secretKeyRef": {"name": launch.name, "key": scope}}}


def mount(volume: str, path: str, *, folder: str | None = None, read_only: bool = False) -> Json:
    return {"name": volume, "mountPath": path, "readOnly": read_only} | (
        {"subPath": folder} if folder else {}
    )


def claim_volume(name: str, claim: str, *, read_only: bool = False) -> Json:
    return {"name": name, "persistentVolumeClaim": {"claimName": claim, "readOnly": read_only}}


def tools_mount(*, read_only: bool = False) -> Json:
    return mount(_TOOLS, paths.TOOLS, read_only=read_only)


def task_volumes(launch: Launch) -> list[Json]:
    """What a pod needs if it has a `task_container`."""
    # Shared memory outlives a container and counts as its memory: if it could fill, none could restart.
    shared_memory = {"medium": "Memory", "sizeLimit": str(launch.pod.memory // 2)}
    claims = map(dataset_claim, launch.snapshot.environment.datasets)
    return [
        {"name": _TOOLS, "emptyDir": {}},
        {"name": _SHARED_MEMORY, "emptyDir": shared_memory},
        *(claim_volume(claim, claim, read_only=True) for claim in claims),
    ]


def dataset_mounts(launch: Launch) -> list[Json]:
    return [
        mount(dataset_claim(name), f"{paths.DATASETS}/{name}", read_only=True)
        for name in launch.snapshot.environment.datasets
    ]


def _resources(millicpus: int, millicpus_requested: int, memory: int, disk: int) -> Json:
    return {
        "requests": {"cpu": f"{millicpus_requested}m", "memory": str(memory), "ephemeral-storage": "1Mi"},
        "limits": {"cpu": f"{millicpus}m", "memory": str(memory), "ephemeral-storage": str(disk)},
    }


def planned_resources(launch: Launch, disk: int, *, gpus: bool = True) -> Json:
    """The CPUs, memory and GPUs that the stage paid for."""
    pod = launch.pod
    millicpus = round(1000 * pod.cpus)
    requested = min(millicpus, math.ceil(1000 * pod.cpus * launch.settings.cpu_request_ratio))
    resources = _resources(millicpus, requested, pod.memory, disk)
    if gpus and pod.gpus:
        for amounts in resources.values():
            amounts[pod.gpu_resource] = str(pod.gpus)
    return resources


def _container(
    name: str, image: str, command: Sequence[str], env: list[Json], mounts: list[Json], resources: Json
) -> Json:
    # CUDA images ask for every GPU of the node unless told otherwise.
    has_gpus = resources["limits"].keys() > {"cpu", "memory", "ephemeral-storage"}
    return {
        "name": name,
        "image": image,
        "command": [literal(word) for word in command],
        "workingDir": "/",  # an image's own may be the workspace, where the loader would look for libraries
        "env": env + variables({} if has_gpus else {"NVIDIA_VISIBLE_DEVICES": "void"}),
        "volumeMounts": mounts,
        "resources": resources,
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }


def our_program(
    settings: Settings, name: str, arguments: Sequence[str], env: list[Json], mounts: list[Json]
) -> Json:
    """Runs `python -m ARGUMENTS` in Grantry's image."""
    command = ["python", "-I", "-u", "-m", *arguments]
    resources = _resources(OUR_MILLICPUS, OUR_MILLICPUS_REQUESTED, OUR_MEMORY, OUR_SCRATCH)
    container = _container(
        name, settings.images.grantry, command, env + variables(_QUICK_START), mounts, resources
    )
    container["securityContext"]["readOnlyRootFilesystem"] = True
    return container | {"imagePullPolicy": settings.images.pull_policy}


def our_container(launch: Launch, name: str, *arguments: str, mounts: list[Json]) -> Json:
    """One of our programs, with the stage's token."""
    times = {paths.POD_SECONDS_VARIABLE: launch.seconds, paths.WORK_SECONDS_VARIABLE: launch.work_seconds}
    env = [token_variable(launch, paths.TOKEN_VARIABLE, launch.stage), *variables(times)]
    return our_program(launch.settings, name, arguments, env, mounts)


def task_container(
    launch: Launch,
    name: str,
    image: str,
    runner_arguments: Sequence[str],
    *,
    mounts: Sequence[Json],
    env: Sequence[Json] = (),
    disk: int | None = None,
) -> Json:
    """Runs pod/runner in a task's image, with all that the stage paid for, and no token but `env`'s."""
    defaults = {"WORKSPACE": paths.WORKSPACE, "HOME": paths.HOME, "USER": "agent", "PYTHONUNBUFFERED": 1}
    # Libraries count the node's cores, and would start a thread for each.
    threads = dict.fromkeys(_THREAD_COUNTS, max(1, int(launch.pod.cpus)))
    given = {variable["name"] for variable in env}
    standard = variables(defaults | threads | {"GRANTRY_SEED": launch.plan.seed})
    return _container(
        name,
        image,
        ["/bin/sh", "-c", _START_RUNNER, image, *runner_arguments],
        [*(variable for variable in standard if variable["name"] not in given), *env],
        [tools_mount(read_only=True), mount(_SHARED_MEMORY, "/dev/shm"), *mounts],
        planned_resources(launch, disk or launch.plan.disk),
    ) | _pull_policy(launch, image)


def copy_container(launch: Launch, name: str, image: str, path: str, destination: Json) -> Json:
    """Copies `path` of an image, which needs only sh and cp, into the folder COPIED of `destination`."""
    command = ["/bin/sh", "-c", _COPY_FOLDER, image, path, f"{destination['mountPath']}/{paths.COPIED}"]
    resources = planned_resources(launch, launch.plan.disk, gpus=False)
    return _container(name, image, command, [], [destination], resources) | _pull_policy(launch, image)


def _pull_policy(launch: Launch, image: str) -> Json:
    images = launch.settings.images
    return {"imagePullPolicy": images.pull_policy} if image == images.sandbox else {}
