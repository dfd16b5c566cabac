"""The Python client across Cypress, transactions, files, tables and batches, on API v3 and v4."""

import hashlib
from contextlib import closing
from dataclasses import field

import pytest
import yt.wrapper as yt
import yt.yson as yson

SORTED = [{"name": "k", "type": "int64", "sort_order": "ascending"}, {"name": "v", "type": "string"}]


def fails_with(code):
    return pytest.raises(yt.YtError, check=lambda error: error.contains_code(code))


def mounted(client, path, schema):
    client.create("table", path, attributes={"dynamic": True, "schema": schema})
    client.mount_table(path, sync=True)
    return path


def test_cypress(client):
    value = {"n": yson.YsonUint64(2**63), "text": "текст", "list": [1.5, True]}
    client.set("//tmp/a/b", value, recursive=True)
    client.set_attribute("//tmp/a/b", "color", "red")
    assert client.get("//tmp/a/b") == value
    assert client.list("//tmp/a", attributes=["color"])[0].attributes == {"color": "red"}
    client.copy("//tmp/a", "//tmp/c")
    client.move("//tmp/c", "//tmp/d/e", recursive=True)
    client.link("//tmp/d/e", "//tmp/l")
    assert client.get("//tmp/l/b/@color") == "red"
    assert sorted(client.search("//tmp/d", node_type="map_node")) == ["//tmp/d", "//tmp/d/e", "//tmp/d/e/b"]
    with fails_with(501):
        client.create("map_node", "//tmp/a")
    client.remove("//tmp/a", recursive=True)
    with pytest.raises(yt.errors.YtResolveError):
        client.get("//tmp/a")


def test_transactions_and_locks(client, miniyt):
    other = miniyt.client()
    client.create("document", "//tmp/d")
    with client.Transaction(attributes={"title": "outer"}) as outer:
        client.lock("//tmp/d")
        with pytest.raises(ZeroDivisionError), client.Transaction():
            client.set("//tmp/lost", 1)
            raise ZeroDivisionError
        with client.Transaction():
            client.set("//tmp/kept", 1)
        assert other.get(f"#{outer.transaction_id}/@title") == "outer"
        with pytest.raises(yt.errors.YtCypressTransactionLockConflict):
            other.remove("//tmp/d")
    assert other.exists("//tmp/kept") and not other.exists("//tmp/lost")
    with client.Transaction():
        client.lock("//tmp/d", waitable=True, wait_for=5000)


def test_access_control(client, miniyt):
    client.create("user", attributes={"name": "ann"})
    client.create("group", attributes={"name": "team"})
    client.add_member("ann", "team")
    acl = [{"action": "allow", "subjects": ["team"], "permissions": ["read"]}]
    client.create("map_node", "//home/team", attributes={"inherit_acl": False, "acl": acl})
    assert client.check_permission("ann", "read", "//home/team")["action"] == "allow"
    assert client.get_user_name() == "root"
    with fails_with(901):
        miniyt.client(impersonation_user="ann").set("//home/team/n", 1)


@pytest.mark.parametrize("encoding", ["identity", "gzip", "br"])
def test_files(miniyt, encoding):
    client = miniyt.client(proxy={"content_encoding": encoding}, write_retries={"chunk_size": 300_000})
    content = bytes(range(256)) * 4000
    client.write_file("//tmp/f", content)
    client.write_file(yt.FilePath("//tmp/f", append=True), b"end")
    assert client.read_file("//tmp/f").read() == content + b"end"
    assert client.read_file("//tmp/f", offset=255, length=2).read() == b"\xff\x00"


def test_file_cache(client):
    md5, cache = hashlib.md5(b"cached").hexdigest(), "//tmp/cache"
    client.create("map_node", cache)
    assert not client.get_file_from_cache(md5, cache)
    client.write_file("//tmp/f", b"cached", compute_md5=True)
    path = client.put_file_to_cache("//tmp/f", md5, cache)
    assert client.get_file_from_cache(md5, cache) == path
    assert client.read_file(path).read() == b"cached"


def test_static_tables(client):
    rows = [{"k": k, "v": f"v{k}"} for k in range(6)]
    client.create("table", "//tmp/t", attributes={"schema": SORTED})
    client.write_table("//tmp/t", rows[:3])
    client.write_table(yt.TablePath("//tmp/t", append=True), rows[3:])
    assert client.row_count("//tmp/t") == 6
    assert client.is_sorted("//tmp/t")
    assert list(client.read_table("//tmp/t")) == rows
    assert list(client.read_table("//tmp/t{k}[#1:#2,4:]")) == [{"k": 1}, {"k": 4}, {"k": 5}]
    assert list(client.read_table("//tmp/t[#0,#5]", format="json")) == [rows[0], rows[5]]
    assert list(client.read_table("//tmp/t[9:]")) == []
    client.concatenate(["//tmp/t", "//tmp/t"], "//tmp/twice")
    assert client.row_count("//tmp/twice") == 12
    with fails_with(301):
        client.write_table("//tmp/t", rows[::-1])
    assert client.row_count("//tmp/t") == 6


def test_error_after_the_first_rows(client):
    client.write_table("//tmp/t", [{"v": "x" * 1000}] * 1000 + [{"other": 1}])
    stream = client.read_table("//tmp/t", format="<columns=[v]>schemaful_dsv", raw=True)
    with closing(stream), pytest.raises(yt.YtError, match="missing"):
        stream.read()


def test_parallel_reads_and_writes(miniyt):
    parallel = {"enable": True, "max_thread_count": 3}
    client = miniyt.client(
        write_parallel=parallel,
        read_parallel=parallel | {"data_size_per_thread": 100_000},
        write_retries={"chunk_size": 100_000},
    )
    rows = [{"k": k, "v": "x" * 100} for k in range(5000)]
    client.write_table("//tmp/t", rows)
    assert list(client.read_table("//tmp/t")) == rows


@yt.yt_dataclass
class Item:
    name: str
    price: float | None = None
    tags: list[str] = field(default_factory=list)


def test_typed_tables(client):
    items = [Item("plum", 0.5, ["red"]), Item("айва")]
    client.write_table_structured("//tmp/items", Item, items)
    assert list(client.read_table_structured("//tmp/items", Item)) == items


def test_sorted_dynamic_tables(client):
    table = mounted(client, "//tmp/t", SORTED)
    client.insert_rows(table, [{"k": k, "v": "old"} for k in range(4)])
    client.delete_rows(table, [{"k": 0}])
    assert list(client.lookup_rows(table, [{"k": 0}, {"k": 1}], keep_missing_rows=True)) == [None, {"k": 1, "v": "old"}]
    assert list(client.select_rows(f"sum(k) as s from [{table}] group by v")) == [{"s": 6}]
    client.freeze_table(table, sync=True)
    client.unmount_table(table, sync=True)
    with fails_with(1702):
        client.insert_rows(table, [{"k": 9}])
    client.alter_table(table, schema=yson.to_yson_type([*SORTED, {"name": "w", "type": "any"}], {"unique_keys": True}))
    client.reshard_table(table, pivot_keys=[[], [2]], sync=True)
    client.mount_table(table, first_tablet_index=0, last_tablet_index=1, sync=True)
    assert list(client.read_table(table + "[3]")) == [{"k": 3, "v": "old", "w": None}]


def test_ordered_dynamic_tables(client):
    table = mounted(client, "//tmp/q", [{"name": "v", "type": "string"}])
    client.insert_rows(table, [{"v": v} for v in "abc"])
    client.trim_rows(table, 0, 2)
    assert list(client.select_rows(f"[$row_index], v from [{table}]")) == [{"$row_index": 2, "v": "c"}]


def test_batches(client):
    batch = client.create_batch_client()
    created = [batch.create("map_node", f"//tmp/n{i}") for i in range(3)]
    stored, missing, exists = batch.set("//tmp/v", {"a": 1}), batch.get("//tmp/absent"), batch.exists("//tmp")
    batch.commit_batch()
    assert [client.get(f"#{answer.get_result()}/@key") for answer in created] == ["n0", "n1", "n2"]
    assert stored.is_ok() and client.get("//tmp/v") == {"a": 1}
    assert yt.YtResponseError(missing.get_error()).is_resolve_error()
    assert exists.get_result()
