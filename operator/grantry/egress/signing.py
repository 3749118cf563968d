"""Adds the admin's Hugging Face and Kaggle tokens to downloads, so that no run ever holds one."""

from base64 import b64encode
from pathlib import Path

from mitmproxy import http

from grantry.api.settings import EgressSettings
from grantry.network.downloads import is_read

_METHOD_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")


class Signer:
    def __init__(self, settings: EgressSettings, folder: Path) -> None:
        self._folder = folder
        services = {"huggingFace": settings.hugging_face, "kaggle": settings.kaggle}
        self._services = {
            host: name for name, service in services.items() if service.token_secret for host in service.hosts
        }

    def serves(self, host: str) -> bool:
        return host in self._services

    def sign(self, host: str, request: http.Request) -> bool:
        """Only over TLS, for which the server must prove that it is `host`."""
        service = self._services.get(host)
        if not service or request.scheme != "https" or not is_read(service, request.method, request.path):
            return False
        # Read each time, so that a replaced Secret takes effect. Kaggle's older keys come as USER:KEY.
        token = (self._folder / service).read_text("utf-8-sig").strip()
        scheme, credentials = (
            ("Basic", b64encode(token.encode()).decode()) if ":" in token else ("Bearer", token)
        )
        request.headers["authorization"] = f"{scheme} {credentials}"
        for header in _METHOD_OVERRIDES:
            request.headers.pop(header, None)
        return True
