"""ytclone, unmodified, copies a directory from miniyt to a bucket and back."""

import os
import subprocess
from collections.abc import Callable, Iterator
from typing import Any

import pytest
import yt.wrapper
from yt import yson

from bucket import Bucket, serve_bucket
from miniyt_pytest import Cluster

SCHEMA = [
    {"name": "id", "type": "int64", "sort_order": "ascending"},
    {"name": "name", "type": "string"},
    {"name": "hits", "type": "uint64"},
    {"name": "tags", "type_v3": {"type_name": "list", "item": "utf8"}},
]


@pytest.fixture
def bucket() -> Iterator[Bucket]:
    with serve_bucket() as served:
        yield served


@pytest.fixture
def ytclone(miniyt: Cluster, bucket: Bucket) -> Callable[..., None]:
    """Runs the program with an environment that names nothing but the two servers of the test."""
    environment = {
        "PATH": os.environ["PATH"],
        "YT_TOKEN": "any",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
    }
    servers = ["--yt-proxy", miniyt.url, "--endpoint", bucket.url, "--region", "us-east-1"]

    def run(*args: str) -> None:
        command = ["ytclone", *args, *servers]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == 0, done.stderr

    return run


def rows(count: int, width: int = 1) -> list[dict[str, Any]]:
    return [{"id": i, "name": f"n{i}" * width, "hits": yson.YsonUint64(i), "tags": ["a", "é"]} for i in range(count)]


@pytest.mark.parametrize("table_format", ["yson", "skiff"])
def test_a_directory_comes_back_whole(
    yt_client: yt.wrapper.YtClient, ytclone: Callable[..., None], table_format: str
) -> None:
    c = yt_client
    c.create("table", "//home/src/typed", recursive=True, attributes={"schema": SCHEMA, "team": "north"})
    c.write_table("//home/src/typed", rows(50))
    c.create("table", "//home/src/sub/loose", recursive=True)
    c.write_table("//home/src/sub/loose", [{"a": 1}, {"b": {"c": [2.5, None]}}])
    c.create("table", "//home/src/empty")
    c.write_file("//home/src/blob", bytes(range(256)) * 10)
    c.create("document", "//home/src/doc", attributes={"value": {"x": [1, 2]}})

    ytclone("//home/src", "s3://bucket/out", "--table-format", table_format)
    ytclone("s3://bucket/out/home/src", "//home/back")

    for name in ["typed", "sub/loose", "empty"]:
        assert list(c.read_table(f"//home/back/{name}")) == list(c.read_table(f"//home/src/{name}"))
        assert c.get(f"//home/back/{name}/@schema") == c.get(f"//home/src/{name}/@schema")
    assert c.get("//home/back/typed/@team") == "north"
    assert c.read_file("//home/back/blob").read() == bytes(range(256)) * 10
    assert c.get("//home/back/doc") == {"x": [1, 2]}


def test_a_table_of_several_parts_keeps_its_order(yt_client: yt.wrapper.YtClient, ytclone: Callable[..., None]) -> None:
    yt_client.create("table", "//home/big", attributes={"schema": SCHEMA})
    yt_client.write_table("//home/big", rows(3000, width=300))
    ytclone("//home/big", "s3://bucket/out", "--part-size-mib", "1", "--max-streams", "3")
    ytclone("s3://bucket/out/home/big", "//home/back")
    assert list(yt_client.read_table("//home/back")) == rows(3000, width=300)


def test_a_second_run_copies_only_what_has_changed(
    yt_client: yt.wrapper.YtClient, ytclone: Callable[..., None], bucket: Bucket
) -> None:
    c = yt_client
    c.create("map_node", "//home/src")
    for name in ["still", "moving"]:
        c.write_table(f"//home/src/{name}", [{"n": 1}])
    ytclone("//home/src", "s3://bucket/out")
    ytclone("s3://bucket/out/home/src", "//home/back")
    exported = {key: data for key, data in bucket.objects.items() if "/still/" in key}
    restored = c.get("//home/back/still/@id")

    c.write_table("<append=%true>//home/src/moving", [{"n": 2}])
    ytclone("//home/src", "s3://bucket/out")
    ytclone("s3://bucket/out/home/src", "//home/back")

    assert exported
    assert {key: data for key, data in bucket.objects.items() if "/still/" in key} == exported
    assert c.get("//home/back/still/@id") == restored
    assert list(c.read_table("//home/back/moving")) == [{"n": 1}, {"n": 2}]
