"""Files, the file cache and restarts, through the official Python client."""

import hashlib
import random

from yt.wrapper.file_commands import upload_file_to_cache

from miniyt_pytest import serve

CONTENT = random.Random(1).randbytes(300_000)


def test_write_append_and_read_a_range(client):
    client.write_file("//tmp/f", CONTENT)
    client.write_file("<append=%true>//tmp/f", b"tail")
    assert client.read_file("//tmp/f").read() == CONTENT + b"tail"
    assert client.read_file("//tmp/f", offset=299_998, length=4).read() == CONTENT[-2:] + b"ta"


def test_concatenate(client):
    client.write_file("//tmp/a", b"A")
    client.write_file("//tmp/b", b"B")
    client.concatenate(["//tmp/b", "//tmp/a"], "//tmp/out")
    assert client.read_file("//tmp/out").read() == b"BA"


def test_file_cache(client, tmp_path):
    local = tmp_path / "job.bin"
    local.write_bytes(CONTENT)
    cached = upload_file_to_cache(str(local), client=client)
    assert str(cached).endswith(hashlib.md5(CONTENT).hexdigest())
    assert upload_file_to_cache(str(local), client=client) == cached
    assert client.read_file(cached).read() == CONTENT


def test_cli_round_trip(cli):
    cli("write-file", "//tmp/f", stdin="hello")
    assert cli("read-file", "//tmp/f") == "hello"


def test_data_outlives_the_server(tmp_path):
    flags = ("--data", str(tmp_path / "data"))
    with serve(*flags) as first:
        first.client().write_file("//tmp/f", CONTENT)
    with serve(*flags) as second:
        assert second.client().read_file("//tmp/f").read() == CONTENT
