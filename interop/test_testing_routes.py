"""`miniyt serve --testing` and `--seed`, through the fixtures that users copy."""

import time

import pytest
import yt.wrapper as yt
from yt.wrapper.transaction_commands import start_transaction

from miniyt_pytest import serve


def test_seed_and_reset(tmp_path):
    (home := tmp_path / "seed" / "home").mkdir(parents=True)
    (home / "t").write_text('{"k":2}\n{"k":1}\n')
    (home / "t.meta").write_text("{type=table; format=json; attributes={sorted_by=[k]}}")
    with serve("--testing", "--seed", str(home.parent)) as cluster:
        client = cluster.client()
        client.remove("//home/t")
        cluster.reset()
        assert list(client.read_table("//home/t")) == [{"k": 1}, {"k": 2}]


def test_time_spares_a_transaction_that_pings(miniyt, yt_client):
    idle = start_transaction(timeout=60_000, client=yt_client)
    yt_client.create("map_node", "//tmp/old", attributes={"expiration_timeout": 60_000})
    with yt_client.Transaction(timeout=60_000):
        while not any(call["command"] in ("ping_transaction", "ping_tx") for call in miniyt.report()["calls"]):
            time.sleep(0.01)
        miniyt.advance(3600)
        yt_client.set("//tmp/new", 1)
    assert yt_client.exists("//tmp/new") and not yt_client.exists("//tmp/old")
    assert not yt_client.exists(f"#{idle}")


def test_client_retries_a_lost_answer_without_repeating_the_change(miniyt):
    quick = {"backoff": {"policy": "constant_time", "constant_time": 1}}
    client = miniyt.client(proxy={"retries": quick})
    client.set("//tmp/list", [])
    miniyt.inject(command="set", lose_answer=True)
    client.set("//tmp/list/end", 1)
    assert client.get("//tmp/list") == [1]


def test_error_code_on_demand(miniyt, yt_client):
    miniyt.inject(path="//home", skip=1, code=901)
    assert yt_client.exists("//home")
    with pytest.raises(yt.YtResponseError) as denied:
        yt_client.exists("//home/a")
    assert denied.value.is_access_denied()


def test_misspelt_fault_is_refused(miniyt):
    with pytest.raises(RuntimeError, match="unknown field"):
        miniyt.inject(command="get", cod=1)
