"""A server for the clients of the Iceberg REST catalog."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

from s3server import running_s3

from lake_fixtures import Lake, Row
from miniyt_pytest import serve

STORAGES = ["disk", "s3"]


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
def running_site(storage: str, root: Path) -> Iterator[Site]:
    """Runs a server whose warehouse is in one of STORAGES."""
    if storage == "disk":
        with serve("--warehouse", str(root / "warehouse")) as cluster:
            yield Site(Lake(cluster.url, root), {})
        return
    with running_s3() as s3, serve("--warehouse", s3.uri("warehouse")) as cluster:
        yield Site(Lake(cluster.url, root), s3.iceberg_properties())
