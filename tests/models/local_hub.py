"""A hub on loopback that serves folders as models."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

COMMIT = "c" * 40


class Hub(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models: dict[str, Path] = {}
        self.paths: list[str] = []
        self.resumed_at: list[int] = []
        # Requests whose path holds this get no answer, or half of a file, until `release`.
        self.stall_on: str | None = None
        self.stalled = threading.Event()
        self.release = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address) -> None:
        """Clients hang up on purpose here."""

    def stop(self) -> None:
        self.release.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Hub

    def do_HEAD(self) -> None:
        self._begin()

    def do_GET(self) -> None:
        if self.path.startswith("/api/"):
            self._stall()
        body = self._begin()
        self.wfile.write(body[: len(body) // 2])
        self._stall()
        self.wfile.write(body[len(body) // 2 :])

    def _stall(self) -> None:
        if self.server.stall_on and self.server.stall_on in self.path:
            self.server.stalled.set()
            self.server.release.wait()

    def _begin(self) -> bytes:
        self.server.paths.append(self.path)
        wanted = self.path.partition("?")[0].removeprefix("/api/models").lstrip("/")
        name, _, file = wanted.partition("/resolve/main/")
        folder = self.server.models.get(name)
        body = b""
        if folder and file:
            body = (folder / file).read_bytes()
        elif folder:
            files = [{"rfilename": path.name} for path in folder.iterdir()]
            body = json.dumps({"id": name, "sha": COMMIT, "siblings": files}).encode()
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.resumed_at += [start] * bool(start)
        self.send_response((206 if start else 200) if folder else 403)
        self.send_header("Content-Length", str(len(body) - start))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return body[start:]

    def log_message(self, *_) -> None:
        pass
