"""An S3 server that checks signatures, on loopback: SeaweedFS, as `weed` on PATH or in MINIYT_WEED.

Import `s3_server` and `s3` into a test file. The second gives a test a bucket of its own, and points the
environment at the server, so that a `miniyt serve` which the test starts finds it.
"""

import json
import os
import shutil
import socket
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from pyarrow.fs import AwsStandardS3RetryStrategy, FileSelector, S3FileSystem  # type: ignore[import-untyped]

REGION = "us-east-1"
ACCESS_KEY = "interop-access"
SECRET_KEY = "interop-secret"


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
        """Returns the settings of PyIceberg's FileIO. Without the region it would ask Amazon for it."""
        return {
            "s3.endpoint": self.endpoint,
            "s3.region": REGION,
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
            allow_bucket_creation=True,
            retry_strategy=AwsStandardS3RetryStrategy(max_attempts=1),
        )

    def keys(self, folder: str = "") -> list[str]:
        """Returns the keys of the files beneath a folder."""
        selector = FileSelector(f"{self.bucket}/{folder}", recursive=True, allow_not_found=True)
        found = self.filesystem().get_file_info(selector)
        return sorted(info.path.removeprefix(self.bucket + "/") for info in found if info.is_file)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def server_flags(folder: Path) -> dict[str, object]:
    identity = {"name": "interop", "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]}
    (folder / "keys.json").write_text(json.dumps({"identities": [identity | {"actions": ["Admin"]}]}))
    ports = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    return dict(zip(ports, free_ports(len(ports)), strict=True)) | {
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "dir": folder,
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 256,
        "volume.max": 1000,
        "volume.minFreeSpace": 0,
        "s3": "true",
        "s3.config": folder / "keys.json",
        "s3.port.iceberg": 0,
    }


def wait_until_writable(bucket: S3, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 180
    while True:
        try:
            bucket.filesystem().create_dir(bucket.bucket)
            with bucket.filesystem().open_output_stream(f"{bucket.bucket}/probe") as out:
                out.write(b"probe")
            return
        except OSError:
            if process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.2)


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """The endpoint of a server that lasts for the session."""
    weed = os.environ.get("MINIYT_WEED") or shutil.which("weed")
    if not weed:
        pytest.skip("needs SeaweedFS: install the package seaweedfs of conda-forge")
    folder = tmp_path_factory.mktemp("s3")
    flags = server_flags(folder)
    command = [weed, "server", *(f"-{name}={value}" for name, value in flags.items())]
    with (
        pytest.MonkeyPatch.context() as patch,
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, cwd=folder, env={"HOME": str(folder)}, stdout=log, stderr=log) as process,
    ):
        try:
            patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
            endpoint = f"http://127.0.0.1:{flags['s3.port']}"
            wait_until_writable(S3(endpoint, "probe"), process)
            yield endpoint
        finally:
            process.kill()


@pytest.fixture
def s3(s3_server: str, monkeypatch: pytest.MonkeyPatch) -> S3:
    """A new bucket, which the environment points at."""
    bucket = S3(s3_server, f"test-{uuid.uuid4().hex[:12]}")
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in bucket.environment().items():
        monkeypatch.setenv(name, value)
    bucket.filesystem().create_dir(bucket.bucket)
    return bucket
