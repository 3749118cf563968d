"""What the gate of the agent's pod sets up: the volume and the CA bundle."""

from pathlib import Path

import certifi

from grantry.agent.volume import Volume
from grantry.pod.folders import FolderError
from grantry.pod.gateway import Gateway, connect
from grantry.pod.program import TaskFaultError
from grantry.protocol import mounts
from grantry.protocol.brief import BRIEF_PATH, STARTER_PATH, Brief


async def prepare(gateway: Gateway, brief: Brief, volume: Volume, earlier: Path, *, copied: bool) -> None:
    """Files from an image take two calls: one before the container that copies them, and one after."""
    if volume.is_prepared():
        return
    try:
        if not copied:
            volume.begin()
        match brief.source:
            case "EarlierRun":
                volume.continue_from(earlier, brief.disk)
            case "Image" if not copied:
                pass
            case "Archive":
                volume.receive(await gateway.request("GET", STARTER_PATH), brief.disk)
                volume.start_from_received(brief.exclude)
            case _:
                volume.start_from_received(brief.exclude)
    except FolderError as error:
        raise TaskFaultError(f"The workspace could not be prepared: {error}.") from None


def _write_bundle(proxy_certificate: str) -> None:
    Path(mounts.CA_BUNDLE).write_text(f"{certifi.contents()}\n{proxy_certificate}")


async def prepare_pod(*, copied: bool) -> None:
    async with connect() as gateway:
        brief = await gateway.get(BRIEF_PATH, Brief)
        _write_bundle(brief.proxy_certificate)
        await prepare(gateway, brief, Volume(Path(mounts.VOLUME)), Path(mounts.EARLIER_VOLUME), copied=copied)
