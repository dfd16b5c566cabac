"""An S3 server on loopback: moto, behind a check of signatures by botocore."""

import os
import re
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from unittest.mock import patch
from wsgiref.types import StartResponse, WSGIEnvironment

from botocore.auth import S3SigV4Auth  # type: ignore[import-untyped]
from botocore.awsrequest import AWSRequest  # type: ignore[import-untyped]
from botocore.credentials import Credentials  # type: ignore[import-untyped]
from moto.moto_server.werkzeug_app import create_backend_app
from pyarrow.fs import AwsStandardS3RetryStrategy, FileSelector, S3FileSystem  # type: ignore[import-untyped]
from werkzeug import Request, Response
from werkzeug.serving import make_server

REGION = "us-east-1"
ACCESS_KEY = "interop-access"
SECRET_KEY = "interop-secret"
AUTHORIZATION = re.compile(rf"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/\S+, ?SignedHeaders=(\S+), ?Signature=(\w+)")


@dataclass(frozen=True)
class S3:
    """A bucket of a running server."""

    endpoint: str
    bucket: str

    def uri(self, key: str = "", scheme: str = "s3") -> str:
        return f"{scheme}://{self.bucket}/{key}".rstrip("/")

    def environment(self) -> dict[str, str]:
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def iceberg_properties(self) -> dict[str, str]:
        """Returns the settings of Iceberg's clients. Without the region they would ask Amazon for it."""
        return {
            "s3.endpoint": self.endpoint,
            "s3.region": REGION,
            "client.region": REGION,
            "s3.path-style-access": "true",
            "s3.resolve-region": "false",
            "s3.access-key-id": ACCESS_KEY,
            "s3.secret-access-key": SECRET_KEY,
        }

    def filesystem(self) -> S3FileSystem:
        """Returns PyArrow's view of the server, in which a path is "bucket/key"."""
        return S3FileSystem(
            endpoint_override=self.endpoint,
            region=REGION,
            access_key=ACCESS_KEY,
            secret_key=SECRET_KEY,
            allow_delayed_open=True,
            allow_bucket_creation=True,
            retry_strategy=AwsStandardS3RetryStrategy(max_attempts=1),
        )

    def keys(self, folder: str = "") -> list[str]:
        """Returns the keys of the files beneath a folder."""
        selector = FileSelector(f"{self.bucket}/{folder}", recursive=True, allow_not_found=True)
        found = self.filesystem().get_file_info(selector)
        return sorted(info.path.removeprefix(self.bucket + "/") for info in found if info.is_file)


def is_signed(request: Request) -> bool:
    """Reports whether a request has the signature of the server's one pair of keys."""
    claim = AUTHORIZATION.fullmatch(request.headers.get("Authorization", ""))
    if not claim:
        return False
    headers = {name: request.headers[name] for name in claim[1].split(";")}
    signed = AWSRequest(request.method, f"http://{request.host}{request.environ['RAW_URI']}", headers)
    signed.context["timestamp"] = request.headers["X-Amz-Date"]
    signer = S3SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "s3", REGION)
    text = signer.string_to_sign(signed, signer.canonical_request(signed))
    return bool(claim[2] == signer.signature(text, signed))


@contextmanager
def running_server() -> Iterator[str]:
    """Runs the server, and returns its address."""
    moto = create_backend_app("s3")
    refusal = Response("<Error><Code>SignatureDoesNotMatch</Code></Error>", 403)

    def answer(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        return (moto if is_signed(Request(environ)) else refusal)(environ, start)

    server = make_server("127.0.0.1", 0, answer, threaded=True)
    thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02})
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()


@contextmanager
def running_s3() -> Iterator[S3]:
    """Runs a server with a new bucket. The environment points at it, so a `miniyt serve` started meanwhile finds it."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    with running_server() as endpoint:
        s3 = S3(endpoint, f"test-{uuid.uuid4().hex[:12]}")
        with patch.dict(os.environ, others | s3.environment(), clear=True):
            s3.filesystem().create_dir(s3.bucket)
            yield s3
