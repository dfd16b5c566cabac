"""The official Python client calls the commands that few programs use."""

import pytest
import yt.wrapper
from yt.wrapper.dynamic_table_commands import BackupManifest, ClusterBackupManifest


@pytest.fixture
def miniyt_flags() -> list[str]:
    return ["--shell-jobs"]


def test_a_distributed_write_shows_at_its_finish(yt_client: yt.wrapper.YtClient) -> None:
    c = yt_client
    c.create("table", "//tmp/t")
    session, cookies = c.start_distributed_write_session("//tmp/t", fragments_count=2)
    results = [c.write_table_fragment(cookie, [{"n": i}]) for i, cookie in enumerate(cookies)]
    c.ping_distributed_write_session(session)
    assert list(c.read_table("//tmp/t")) == []
    c.finish_distributed_write_session(session, results[::-1])
    assert list(c.read_table("//tmp/t")) == [{"n": 1}, {"n": 0}]


def test_a_backup_is_restored_mounted(client: yt.wrapper.YtClient) -> None:
    schema = [{"name": "k", "type": "int64", "sort_order": "ascending"}, {"name": "v", "type": "string"}]
    client.create("table", "//tmp/t", attributes={"dynamic": True, "schema": schema, "enable_dynamic_store_read": True})
    client.mount_table("//tmp/t", sync=True)
    client.insert_rows("//tmp/t", [{"k": 1, "v": "old"}])

    def manifest(source: str, destination: str) -> BackupManifest:
        tables = ClusterBackupManifest().add_table(source, destination)
        return BackupManifest().add_cluster(client.get("//sys/@cluster_name"), tables)

    client.create_table_backup(manifest("//tmp/t", "//tmp/saved"))
    client.insert_rows("//tmp/t", [{"k": 1, "v": "new"}])
    client.restore_table_backup(manifest("//tmp/saved", "//tmp/back"), mount=True)
    assert list(client.lookup_rows("//tmp/back", [{"k": 1}])) == [{"k": 1, "v": "old"}]


def test_limits_move_between_accounts(yt_client: yt.wrapper.YtClient) -> None:
    for name in ["rich", "poor"]:
        yt_client.create("account", attributes={"name": name, "resource_limits": {"node_count": 10}})
    yt_client.transfer_account_resources("rich", "poor", {"node_count": 4})
    assert yt_client.get("//sys/accounts/rich/@resource_limits/node_count") == 6
    assert yt_client.get("//sys/accounts/poor/@resource_limits/node_count") == 14


def test_a_node_goes_into_maintenance_and_out(yt_client: yt.wrapper.YtClient) -> None:
    yt_client.create("map_node", "//sys/cluster_nodes/n1:9012")
    ids = yt_client.add_maintenance("cluster_node", "n1:9012", "ban", "new disk")
    assert yt_client.get("//sys/cluster_nodes/n1:9012/@banned")
    assert yt_client.remove_maintenance("cluster_node", "n1:9012", id=ids["n1:9012"]) == {"n1:9012": {"ban": 1}}
    assert not yt_client.get("//sys/cluster_nodes/n1:9012/@banned")


def test_a_running_operation_is_inspected_and_patched(client: yt.wrapper.YtClient) -> None:
    spec = yt.wrapper.VanillaSpecBuilder().begin_task("nap").command("sleep 60").job_count(1).end_task()
    operation = client.run_operation(spec, sync=False)
    client.patch_operation_spec(operation.id, [{"path": "/max_failed_job_count", "value": 3}])
    assert client.get_operation(operation.id)["full_spec"]["max_failed_job_count"] == 3
    assert client.check_operation_permission(operation.id, "guest", "manage")["action"] == "deny"
    operation.abort()
