"""The pods of the grader and the inspector."""

from grantry.api.fields import seconds
from grantry.api.task import Grader
from grantry.manifests.containers import (
    PodParts,
    claim_volume,
    copy_container,
    dataset_mounts,
    mount,
    our_container,
    planned_resources,
    task_container,
    task_volumes,
    tools_mount,
    variables,
)
from grantry.manifests.launch import OUR_SCRATCH, Launch
from grantry.protocol import mounts as paths
from grantry.protocol import scratch
from grantry.protocol.checks import time_to_work
from grantry.protocol.containers import GATE, GRADE, MAIN, PREPARE
from grantry.protocol.json import Json

_RUN, _SCRATCH = "run", "scratch"


def inspector_pod(launch: Launch) -> PodParts:
    workspace = mount(_RUN, paths.WORKSPACE, folder=paths.VOLUME_WORKSPACE, read_only=True)
    return _reading_pod(launch, workspace, "grantry.inspector")


def grader_pod(launch: Launch) -> PodParts:
    run = mount(_RUN, paths.VOLUME, read_only=True)
    if not launch.snapshot.task:
        return _reading_pod(launch, run, "grantry.grader", "open-ended")
    grader = launch.snapshot.task.grader
    task_image = launch.snapshot.environment.image or launch.settings.images.sandbox
    grader_image = grader.image or task_image
    whole = mount(_SCRATCH, scratch.SCRATCH)

    steps = [our_container(launch, GATE, "grantry.grader", "gate", mounts=[tools_mount(), run, whole])]
    if grader.files and grader.files.path:
        destination = mount(_SCRATCH, f"{paths.TOOLS}-incoming", folder=scratch.GRADER)
        image = grader.files.image or grader_image
        steps.append(copy_container(launch, "files", image, grader.files.path, destination))
    if grader.prepare:
        steps.append(_prepare(launch, grader, task_image))
    if scratch.has_steps(grader):
        steps.append(our_container(launch, "seal", "grantry.grader", "seal", mounts=[whole]))

    return PodParts(
        [*steps, _grade(launch, grader, grader_image)],
        our_container(launch, MAIN, "grantry.grader", "conclude", mounts=[whole]),
        [
            claim_volume(_RUN, launch.claim, read_only=True),
            {"name": _SCRATCH, "emptyDir": {}},
            *task_volumes(launch),
        ],
    )


def _reading_pod(launch: Launch, files: Json, *program: str) -> PodParts:
    """One container of ours, which reads the record and the run's files with what the stage paid for.

    It checks its own confinement: a gate before it would cost the node more than its work does.
    """
    resources = planned_resources(launch, OUR_SCRATCH, gpus=False)
    main = our_container(launch, MAIN, *program, mounts=[files]) | {"resources": resources}
    return PodParts([], main, [claim_volume(_RUN, launch.claim, read_only=True)])


def _prepare(launch: Launch, grader: Grader, image: str) -> Json:
    folders = {
        paths.WORKSPACE: scratch.WORKSPACE_COPY,
        paths.HOME: scratch.HOME_COPY,
        scratch.REPORTS_MOUNT: scratch.PREPARE_REPORTS,
    }
    return _step(launch, grader, PREPARE, image, ["--", *(grader.prepare or [])], folders, {})


def _grade(launch: Launch, grader: Grader, image: str) -> Json:
    folders = {
        scratch.SUBMISSION_MOUNT: scratch.WORKSPACE_COPY,
        scratch.GRADER_MOUNT: scratch.GRADER_FILES,
        paths.HOME: scratch.GRADER_HOME,
        scratch.RESULTS_MOUNT: scratch.RESULTS,
        scratch.REPORTS_MOUNT: scratch.GRADE_REPORTS,
    }
    env = {"WORKSPACE": scratch.SUBMISSION_MOUNT, "RESULT": f"{scratch.RESULTS_MOUNT}/{scratch.RESULT_FILE}"}
    arguments = [f"--folder={scratch.GRADER_MOUNT}", "--", *grader.command]
    return _step(launch, grader, GRADE, image, arguments, folders, env)


def _step(
    launch: Launch,
    grader: Grader,
    name: str,
    image: str,
    arguments: list[str],
    folders: dict[str, str],
    env: dict[str, str],
) -> Json:
    options = [
        f"--name={name}",
        f"--seconds={seconds(grader.limits.duration)}",
        f"--by={time_to_work(launch.seconds)}",
        f"--report={scratch.REPORTS_MOUNT}/{scratch.REPORT_FILE}",
    ]
    mounts = [mount(_SCRATCH, path, folder=folder) for path, folder in folders.items()]
    return task_container(
        launch,
        name,
        image,
        ["step", *options, *arguments],
        mounts=mounts + dataset_mounts(launch),
        env=variables(env),
        disk=2 * launch.plan.disk + OUR_SCRATCH,  # the pod's limit, which the copies count against
    )
