"""A server for the clients of the Iceberg REST catalog."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any
from unittest.mock import patch

from moto.server import ThreadedMotoServer

from lake_fixtures import Lake, Row
from miniyt_pytest import serve

STORAGES = ["disk", "s3"]
REGION = "us-east-1"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@dataclass(frozen=True)
class Site:
    """A running server, and the settings with which a client reaches its storage."""

    lake: Lake
    storage: dict[str, str]

    @property
    def uri(self) -> str:
        return f"{self.lake.url}/iceberg"

    def definition(self, table: str) -> Any:
        """Returns the catalog's definition of "database.table"."""
        return json.loads(self.lake.send("GET", route(table)))

    def redefine(self, table: str, definition: Row) -> None:
        self.lake.send("PUT", route(table), json.dumps(definition))

    def columns(self, table: str) -> list[str]:
        return [f"{c['name']} {c.get('complexTypeDetail', c['type'])}" for c in self.definition(table)["columns"]]

    @contextmanager
    def appending(self, table: str, first: int, most: int) -> Iterator[list[int]]:
        """Has miniyt append rows one by one meanwhile. The list has their ids afterwards."""
        ids: list[int] = []
        done = Event()

        def run() -> None:
            while not ids or (len(ids) < most and not done.wait(0.05)):
                self.lake.append(table, [{"id": first + len(ids)}])
                ids.append(first + len(ids))

        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(run)
            try:
                yield ids
            finally:
                done.set()
            running.result()


def route(table: str) -> str:
    database, name = table.split(".")
    return f"/v1/database/{database}/table/{name}"


@contextmanager
def bucket() -> Iterator[str]:
    """Runs an S3 server on loopback that has the bucket "lake", and returns its address."""
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    try:
        endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        Lake(endpoint, Path()).send("PUT", "/lake")
        yield endpoint
    finally:
        server.stop()


@contextmanager
def running_site(storage: str, root: Path) -> Iterator[Site]:
    """Runs a server whose warehouse is in one of STORAGES. Its keys are not those of its clients."""
    if storage == "disk":
        with serve("--warehouse", str(root / "warehouse")) as cluster:
            yield Site(Lake(cluster.url, root), {})
        return
    with bucket() as endpoint:
        environment = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ENDPOINT_URL_S3": endpoint,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": "server",
            "AWS_SECRET_ACCESS_KEY": "server-secret",
            "AWS_SESSION_TOKEN": "",
        }
        settings = {
            "s3.endpoint": endpoint,
            "s3.access-key-id": "client",
            "s3.secret-access-key": "client-secret",
            "s3.path-style-access": "true",
            "s3.region": REGION,
            "client.region": REGION,
        }
        with ExitStack() as stack:
            with patch.dict(os.environ, environment):
                cluster = stack.enter_context(serve("--warehouse", "s3://lake/warehouse"))
            yield Site(Lake(cluster.url, root), settings)
