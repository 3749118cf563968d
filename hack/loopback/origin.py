"""A web server that stands in for the internet. It needs only the standard library, so it also runs in a pod.

It serves a folder, with the headers that a model hub adds. /zeros/N is N bytes long, and any other
path is answered with what was asked. Every request is remembered.
"""

import hashlib
import json
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_BLOCK = bytes(2**20)


class _Handler(BaseHTTPRequestHandler):
    server: "Origin"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self) -> None:
        received = len(self.rfile.read(int(self.headers.get("content-length", 0))))
        headers = {name.lower(): value for name, value in self.headers.items()}
        asked = {"path": self.path, "headers": headers, "received": received, "port": self.client_address[1]}
        self.server.seen.append(asked)
        path = self.path.partition("?")[0]
        if path.startswith("/zeros/"):
            blocks, rest = divmod(int(path.removeprefix("/zeros/")), len(_BLOCK))
            return self.send([_BLOCK] * blocks + [bytes(rest)], "application/octet-stream")
        if path == "/seen":
            return self.send([json.dumps(self.server.seen).encode()], "application/json")
        if path in self.server.files:
            return self.send([self.server.files[path]], "text/html" if path.endswith("/") else "text/plain")
        return self.send([json.dumps(asked).encode()], "application/json")

    do_GET = do_HEAD = do_POST = do_PUT = answer  # noqa: N815

    def send(self, blocks: list[bytes], kind: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(sum(map(len, blocks))))
        self.send_header("ETag", f'"{hashlib.sha1(blocks[-1]).hexdigest()}"')
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("Set-Cookie", "session=1")
        self.end_headers()
        for block in blocks if self.command != "HEAD" else ():
            self.wfile.write(block)

    def log_message(self, *_: object) -> None:
        pass


class Origin(ThreadingHTTPServer):
    def __init__(
        self, address: tuple[str, int], certificate: str | Path = "", folder: str | Path = ""
    ) -> None:
        super().__init__(address, _Handler)
        self.seen: list[object] = []
        found = [path for path in Path(folder).rglob("*") if path.is_file()] if folder else []
        self.files = {f"/{p.relative_to(folder)}".removesuffix("index.html"): p.read_bytes() for p in found}
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def __enter__(self) -> "Origin":
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, *_: object) -> None:
        """Clients that hang up are part of the tests."""


if __name__ == "__main__":
    host, port, *rest = sys.argv[1:]
    Origin((host, int(port)), *rest).serve_forever()
