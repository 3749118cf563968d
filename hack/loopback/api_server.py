"""As much of an API server as the plugin and the clerk use. It validates nothing, and has no controller."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from aiohttp import web

from grantry.protocol.clerk import ADDRESS_ANNOTATION, CLERK_PORT, MAX_UPLOAD
from grantry.protocol.json import Json

CLERK_PROXY = f"/api/v1/namespaces/grantry-system/services/grantry-clerk:{CLERK_PORT}/proxy"


class ApiServer:
    def __init__(self) -> None:
        self.kept: defaultdict[str, dict[tuple[str | None, str], Json]] = defaultdict(dict)
        annotations = {ADDRESS_ANNOTATION: "grantry-system/grantry-clerk"}
        definition = {"name": "passes.grantry.dev", "annotations": annotations}
        self.put("customresourcedefinitions", {"metadata": definition})

    def put(self, plural: str, body: Json, namespace: str | None = None) -> Json:
        usual = {"namespace": namespace, "resourceVersion": "1", "creationTimestamp": str(datetime.now(UTC))}
        metadata = usual | body["metadata"]
        self.kept[plural][metadata["namespace"], metadata["name"]] = found = body | {"metadata": metadata}
        return found

    def listed(self, plural: str, namespace: str | None, labels: str = "") -> list[Json]:
        wanted = {tuple(each.split("=")) for each in labels.split(",") if each}
        return [
            found
            for (home, _), found in self.kept[plural].items()
            if namespace in (None, home) and wanted <= found["metadata"].get("labels", {}).items()
        ]

    def _page(self, request: web.Request, plural: str, namespace: str | None) -> Json:
        items = self.listed(plural, namespace, request.query.get("labelSelector", ""))
        start = int(request.query.get("continue", 0))
        end = start + int(request.query.get("limit", len(items)))
        rest = {"continue": str(end), "remainingItemCount": len(items) - end} if end < len(items) else {}
        return {"metadata": rest, "items": items[start:end]}

    async def _serve(self, request: web.Request) -> web.Response:
        plural, namespace = request.match_info["plural"], request.match_info.get("namespace")
        if request.method == "POST" or request.content_type == "application/apply-patch+yaml":
            return web.json_response(self.put(plural, await request.json(), namespace))
        if not (name := request.match_info.get("name")):
            return web.json_response(self._page(request, plural, namespace))
        if not (found := self.kept[plural].get((namespace, name))):
            return web.json_response({"message": f"{plural} {name} not found"}, status=404)
        if request.method == "PATCH":
            spec = found["spec"] | (await request.json()).get("spec", {})
            found["spec"] = {key: value for key, value in spec.items() if value is not None}
        elif request.method == "DELETE":
            del self.kept[plural][namespace, name]
        return web.json_response(found)

    def app(self) -> web.Application:
        """The caller adds the clerk, under CLERK_PROXY."""
        app = web.Application(client_max_size=MAX_UPLOAD)
        for root in ("/api/v1", "/apis/{group}/{version}"):
            for scope in ("", "/namespaces/{namespace}"):
                for path in ("/{plural}", "/{plural}/{name}"):
                    app.router.add_route("*", root + scope + path, self._serve)
        return app


def write_kubeconfig(file: Path, server: str, namespace: str) -> Path:
    config = {
        "current-context": "loopback",
        "clusters": [{"name": "loopback", "cluster": {"server": server}}],
        "contexts": [{"name": "loopback", "context": {"cluster": "loopback", "namespace": namespace}}],
    }
    file.write_text(json.dumps(config))
    return file
