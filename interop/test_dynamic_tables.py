"""The official Python client works with dynamic tables and queues."""

import pytest
import yt.wrapper as yt

SORTED = [{"name": "k", "type": "int64", "sort_order": "ascending"}, {"name": "v", "type": "string"}]


def mounted(client, path, schema):
    client.create("table", path, attributes={"dynamic": True, "schema": schema})
    client.mount_table(path, sync=True)
    return path


def test_rows_survive_resharding(client):
    path = mounted(client, "//tmp/t", SORTED)
    rows = [{"k": k, "v": str(k)} for k in range(6)]
    client.insert_rows(path, rows)
    client.delete_rows(path, [{"k": 5}])
    client.unmount_table(path, sync=True)
    client.reshard_table(path, pivot_keys=[[], [2], [4]], sync=True)
    assert list(client.read_table(path)) == rows[:5]
    client.mount_table(path, first_tablet_index=0, last_tablet_index=1, sync=True)
    assert list(client.lookup_rows(path, [{"k": 3}, {"k": -1}], keep_missing_rows=True)) == [rows[3], None]
    client.mount_table(path, sync=True)
    client.reshard_table_automatic(path, sync=True)
    assert client.get(path + "/@tablet_count") == 1
    assert list(client.select_rows(f"* from [{path}] limit 10")) == rows[:5]


def test_the_second_of_two_conflicting_commits_fails(client):
    path = mounted(client, "//tmp/t", SORTED)
    loser = client.start_transaction(type="tablet", sticky=True)
    with client.Transaction(transaction_id=loser, ping=False):
        client.insert_rows(path, [{"k": 1, "v": "loser"}])
    client.insert_rows(path, [{"k": 1, "v": "winner"}])
    with pytest.raises(yt.YtError) as failure:
        client.commit_transaction(loser)
    assert failure.value.contains_code(1700)
    assert list(client.lookup_rows(path, [{"k": 1}])) == [{"k": 1, "v": "winner"}]


def test_a_consumer_reads_what_a_producer_pushed(miniyt):
    client = miniyt.client(api_version="v4")
    queue = mounted(client, "//tmp/q", [{"name": "v", "type": "string"}])
    client.create("queue_producer", "//tmp/p")
    client.create("queue_consumer", "//tmp/c")
    client.register_queue_consumer(queue, "//tmp/c", vital=True)
    session = client.create_queue_producer_session("//tmp/p", queue, "s")
    rows = [{"v": v, "$sequence_number": n} for n, v in enumerate("abc")]
    for skipped in (0, 3):
        assert client.push_queue_producer("//tmp/p", queue, "s", session["epoch"], rows)["skipped_row_count"] == skipped
    client.advance_consumer("//tmp/c", queue, 0, 0, 2)
    assert [row["v"] for row in client.pull_consumer("//tmp/c", queue, None, 0)] == ["c"]
