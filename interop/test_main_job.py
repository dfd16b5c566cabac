"""The main job, by the unmodified Python client and its `yt` command."""

import json

import pytest
import yt.wrapper as yt
from yt.wrapper.transaction_commands import abort_transaction, commit_transaction, start_transaction

SCHEMA = [{"name": "id", "type": "int64", "sort_order": "ascending"}, {"name": "name", "type": "string"}]
USERS = "//home/app/users"


def test_python_client(client, miniyt, api_version):
    other = miniyt.client(api_version=api_version)
    with client.Transaction():
        client.create("map_node", "//home/app/config", recursive=True)
        client.set("//home/app/config/limit", 10)
        assert not other.exists("//home/app")
    assert other.get("//home/app") == {"config": {"limit": 10}}

    client.create("table", USERS, attributes={"dynamic": True, "schema": SCHEMA})
    client.mount_table(USERS, sync=True)
    with client.Transaction(type="tablet"):
        client.insert_rows(USERS, [{"id": 1, "name": "first"}, {"id": 2, "name": "second"}])

    winner, loser = (start_transaction(type="tablet", client=client) for _ in range(2))
    for tx, name in (winner, "winner"), (loser, "loser"):
        with client.Transaction(transaction_id=tx, ping=False):
            client.insert_rows(USERS, [{"id": 2, "name": name}])
    commit_transaction(winner, client=client)
    with pytest.raises(yt.YtError) as conflict:
        commit_transaction(loser, client=client)
    assert conflict.value.contains_code(1700)
    abort_transaction(loser, client=client)

    assert list(client.lookup_rows(USERS, [{"id": 2}, {"id": 3}])) == [{"id": 2, "name": "winner"}]
    assert list(client.select_rows(f"name from [{USERS}] order by id desc limit 5")) == [
        {"name": "winner"},
        {"name": "first"},
    ]


@pytest.fixture
def yt_cli(cli, api_version, monkeypatch):
    monkeypatch.setenv("YT_VERSION", api_version)
    return cli


def test_yt_command(yt_cli):
    tx = yt_cli("start-tx", "--timeout", "600000").strip()
    yt_cli("--tx", tx, "create", "--recursive", "map_node", "//home/app/config")
    assert yt_cli("exists", "//home/app") == "false\n"
    yt_cli("commit-tx", tx)
    assert yt_cli("list", "//home/app") == "config\n"

    schema = "[{name=id;type=int64;sort_order=ascending};{name=name;type=string}]"
    yt_cli("create", "table", USERS, "--attributes", f"{{dynamic=%true;schema={schema}}}")
    yt_cli("mount-table", "--sync", USERS)
    yt_cli("insert-rows", USERS, "--format", "json", stdin='{"id":1,"name":"first"}\n{"id":2,"name":"second"}\n')
    assert json.loads(yt_cli("lookup-rows", USERS, "--format", "json", stdin='{"id":2}')) == {"id": 2, "name": "second"}
    assert yt_cli("select-rows", f"name from [{USERS}] where id = 1", "--format", "json") == '{"name":"first"}\n'


def test_yt_command_on_static_data(cli):
    cli("write-file", "//tmp/f", stdin="text")
    assert cli("read-file", "//tmp/f", "--offset", "1") == "ext"
    cli("write-table", "//tmp/t", "--format", "dsv", stdin="k=a\nk=b\n")
    assert cli("read-table", "//tmp/t[#1]", "--format", "dsv") == "k=b\n"
    assert cli("get", "//tmp/t/@row_count") == "2\n"
    assert sorted(cli("find", "//tmp", "--type", "table").split()) == ["//tmp/t"]
    assert "table" in cli("list", "-l", "//tmp")
    with pytest.raises(RuntimeError, match="has no child with key"):
        cli("get", "//tmp/absent")
