"""The agent's pod: the gate, the setup, the sandbox and the agent container."""

from grantry.api.fields import seconds
from grantry.manifests.containers import (
    COMMAND_PREFIX,
    PodParts,
    claim_volume,
    copy_container,
    dataset_mounts,
    mount,
    our_container,
    task_container,
    task_volumes,
    token_variable,
    tools_mount,
    variables,
)
from grantry.manifests.launch import Launch
from grantry.protocol import mounts as paths
from grantry.protocol.containers import GATE, MAIN, SANDBOX, SETUP
from grantry.protocol.doors import GATEWAY_HOST, GATEWAY_URL, PROXY_HOST, PROXY_PORT
from grantry.protocol.json import Json

_RUN, _EARLIER = "run", "earlier"
_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS")


def agent_pod(launch: Launch) -> PodParts:
    environment = launch.snapshot.environment
    image = environment.image or launch.settings.images.sandbox
    volumes = [claim_volume(_RUN, launch.claim), *task_volumes(launch)]
    gate_mounts = [tools_mount(), mount(_RUN, paths.VOLUME)]
    if launch.earlier_claim:
        volumes.append(claim_volume(_EARLIER, launch.earlier_claim, read_only=True))
        gate_mounts.append(mount(_EARLIER, paths.EARLIER_VOLUME, read_only=True))

    gate = our_container(launch, GATE, "grantry.agent.gate", mounts=gate_mounts)
    init = [gate, *_files_from_image(launch, image)]
    if launch.needs_setup and environment.setup:
        step = ["step", "--name=The setup", f"--seconds={seconds(environment.setup_timeout)}", "--shell"]
        init.append(_in_sandbox(launch, SETUP, image, [*step, "--", environment.setup]))
    serve = ["serve", *(["--gpus"] if launch.pod.gpus else [])]
    sandbox = _in_sandbox(launch, SANDBOX, launch.plan.agent.image or image, serve)
    # As a sidecar it restarts after an OOM and ends with the pod. Its log is no message of ours.
    init.append(sandbox | {"restartPolicy": "Always", "terminationMessagePolicy": "File"})

    watched = [
        tools_mount(),
        mount(_RUN, paths.WORKSPACE, folder=paths.VOLUME_WORKSPACE, read_only=True),
        mount(_RUN, paths.STATE, folder=paths.VOLUME_STATE),
    ]
    return PodParts(init, our_container(launch, MAIN, "grantry.agent", mounts=watched), volumes)


def _files_from_image(launch: Launch, task_image: str) -> list[Json]:
    """After the gate, so that no image of the task's runs before the pod is known to be confined."""
    files = launch.snapshot.task.files if launch.snapshot.task else None
    if not files or not files.path or launch.plan.resume_from is not None:
        return []
    incoming = mount(_RUN, f"{paths.TOOLS}-incoming", folder=paths.VOLUME_INCOMING)
    whole = [tools_mount(), mount(_RUN, paths.VOLUME)]
    return [
        copy_container(launch, "files", files.image or task_image, files.path, incoming),
        our_container(launch, "workspace", "grantry.agent.gate", "copied", mounts=whole),
    ]


def _in_sandbox(launch: Launch, name: str, image: str, arguments: list[str]) -> Json:
    mounts = [
        mount(_RUN, paths.WORKSPACE, folder=paths.VOLUME_WORKSPACE),
        mount(_RUN, paths.HOME, folder=paths.VOLUME_HOME),
        *dataset_mounts(launch),
    ]
    return task_container(launch, name, image, arguments, mounts=mounts, env=_sandbox_variables(launch))


def _sandbox_variables(launch: Launch) -> list[Json]:
    env = [token_variable(launch, name, "sandbox") for name in ("OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN")]
    plain = {
        "OPENAI_BASE_URL": f"{GATEWAY_URL}/v1",
        "ANTHROPIC_BASE_URL": GATEWAY_URL,
        "GRANTRY_MODEL": launch.plan.model,
        "GRANTRY_TASK": paths.TASK_FILE,
        # Distributions mark their Python as off limits to pip, which here can only write under HOME anyway.
        "PIP_BREAK_SYSTEM_PACKAGES": "1",
        **dict.fromkeys(_CA_VARIABLES, paths.CA_BUNDLE),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), f"{GATEWAY_HOST},localhost,127.0.0.1,::1"),
        **{COMMAND_PREFIX + variable.name: variable.value for variable in launch.plan.agent.env},
    }
    if launch.proxy_address:
        proxy = f"http://run:$(OPENAI_API_KEY)@{PROXY_HOST}:{PROXY_PORT}"  # the kubelet fills in the token
        env += [
            {"name": name, "value": proxy}
            for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
        ]
    return env + variables(plain)
