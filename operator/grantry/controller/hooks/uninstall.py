"""Removes Grantry's finalizers once the controller is gone, so that nothing is left stuck."""

from grantry.api.call import Call
from grantry.api.grant import Grant
from grantry.api.run import ResearchRun
from grantry.controller.finalizers import finalizer_patch
from grantry.controller.world import OURS
from grantry.kube.client import PODS, Kube
from grantry.kube.wire import ApiError, Kind, kind_of
from grantry.manifests.names import FINALIZER
from grantry.protocol.json import Json


async def _remove_from(kube: Kube, kind: Kind, item: Json | None) -> None:
    while item and FINALIZER in (metadata := item["metadata"]).get("finalizers", []):
        change = finalizer_patch(metadata["finalizers"], metadata["resourceVersion"], present=False)
        try:
            item = await kube.patch(kind, metadata["namespace"], metadata["name"], change)
        except ApiError as error:
            if error.status != 409:
                raise
            item = await kube.get(kind, metadata["namespace"], metadata["name"])


async def remove_finalizers(kube: Kube) -> None:
    for kind in (kind_of(Call), kind_of(Grant), kind_of(ResearchRun), PODS):
        async for page in kube.pages(kind, labels=OURS if kind == PODS else ""):
            for item in page["items"]:
                await _remove_from(kube, kind, item)
