"""An S3 bucket in memory, with the few calls that ytclone makes. It checks no signature."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape


def etag(data: bytes) -> str:
    return f'"{hashlib.sha256(data).hexdigest()}"'


class Bucket(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.objects: dict[str, bytes] = {}
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"


class Handler(BaseHTTPRequestHandler):
    server: Bucket
    protocol_version = "HTTP/1.1"

    @property
    def key(self) -> str:
        """The path without the name of the bucket."""
        return unquote(urlsplit(self.path).path).lstrip("/").partition("/")[2]

    def answer(self, status: int, body: bytes = b"") -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", etag(body))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def listing(self) -> bytes:
        prefix = parse_qs(urlsplit(self.path).query).get("prefix", [""])[0]
        keys = sorted(key for key in list(self.server.objects) if key.startswith(prefix))
        items = "".join(f"<Contents><Key>{escape(key)}</Key></Contents>" for key in keys)
        return f"<ListBucketResult><IsTruncated>false</IsTruncated>{items}</ListBucketResult>".encode()

    def do_GET(self) -> None:
        data = self.server.objects.get(self.key) if self.key else self.listing()
        self.answer(404 if data is None else 200, data or b"")

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_PUT(self) -> None:
        data = self.rfile.read(int(self.headers["Content-Length"]))
        with self.server.lock:
            old = self.server.objects.get(self.key)
            current = None if old is None else etag(old)
            taken = "If-None-Match" in self.headers and old is not None
            if taken or self.headers.get("If-Match", current) != current:
                self.answer(412)
                return
            self.server.objects[self.key] = data
        self.answer(200)

    def do_DELETE(self) -> None:
        self.server.objects.pop(self.key, None)
        self.answer(204)

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the requests out of the tests' output."""


@contextmanager
def serve_bucket() -> Iterator[Bucket]:
    """Serves an empty bucket on a free loopback port."""
    with Bucket() as bucket:
        threading.Thread(target=bucket.serve_forever, daemon=True).start()
        try:
            yield bucket
        finally:
            bucket.shutdown()
