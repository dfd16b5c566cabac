"""PyIceberg's RestCatalog and miniyt share tables."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, time
from uuid import UUID

import pyarrow as pa
import pytest
from pyiceberg import exceptions, types
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.schema import Schema
from pyiceberg.transforms import BucketTransform, DayTransform
from rest_site import STORAGES, running_site

from lake_fixtures import SCHEMA, TYPES, by_id, column, sample
from miniyt_pytest import serve

ROWS = [sample(i) for i in range(20)]
SMALL = pa.schema([("id", pa.int64()), ("name", pa.string())])


@pytest.fixture(params=STORAGES)
def site(request, tmp_path):
    with running_site(request.param, tmp_path) as running:
        yield running


@pytest.fixture
def catalog(site):
    client = RestCatalog("miniyt", uri=site.uri, **site.storage)
    client.create_namespace("shop")
    return client


def small(*ids):
    return pa.Table.from_pylist([{"id": i, "name": f"n{i}"} for i in ids], SMALL)


def ids_of(rows):
    return [row["id"] for row in by_id(rows)]


def test_namespaces(site, catalog):
    catalog.create_namespace("hr", {"comment": "People", "team": "a"})
    assert catalog.list_namespaces() == [("default",), ("hr",), ("shop",)]
    assert '"description":"People"' in site.lake.send("GET", "/v1/database/hr")
    changed = catalog.update_namespace_properties("hr", {"team", "absent"}, {"tier": "1"})
    assert (changed.removed, changed.updated, changed.missing) == (["team"], ["tier"], ["absent"])
    assert catalog.load_namespace_properties("hr") == {"comment": "People", "tier": "1"}
    with pytest.raises(exceptions.NamespaceAlreadyExistsError):
        catalog.create_namespace("hr")
    catalog.create_table("hr.t", SMALL)
    with pytest.raises(exceptions.NamespaceNotEmptyError):
        catalog.drop_namespace("hr")
    catalog.purge_table("hr.t")
    catalog.drop_namespace("hr")
    assert not catalog.namespace_exists("hr")


def test_both_write_every_type_to_pyicebergs_table(site, catalog):
    table = catalog.create_table("shop.t", SCHEMA)
    assert site.lake.read("shop.t") == []
    with table.update_spec() as spec:
        spec.add_field("moment", DayTransform())
        spec.add_field("id", BucketTransform(2), "shard")
    table.append(pa.Table.from_pylist(ROWS[:10], SCHEMA))
    site.lake.append("shop.t", ROWS[10:])
    table.refresh()
    assert by_id(table.scan().to_arrow()) == site.lake.read("shop.t") == by_id(ROWS)
    assert [f.name for f in table.spec().fields] == ["moment_day", "shard"]
    assert (len(table.schemas()), len(table.specs())) == (1, 2)
    defined = site.definition("shop.t")
    assert [(p["name"], p["function"]) for p in defined["partitions"]] == [("moment", "day"), ("id", "bucket")]
    assert defined["version"] == 1
    table.delete("id >= 5 and id < 15")
    assert ids_of(site.lake.read("shop.t")) == [*range(5), *range(15, 20)]


def test_both_write_to_miniyts_table(site, catalog):
    site.lake.create("t", TYPES, [column("name", "STRING")], "MANAGED", dataLakeType="iceberg")
    table = catalog.load_table("default.t")
    assert table.scan().to_arrow().num_rows == 0
    table.append(pa.Table.from_pylist(ROWS[:10], SCHEMA))
    site.lake.append("t", ROWS[10:])
    assert by_id(table.refresh().scan().to_arrow()) == site.lake.read("t") == by_id(ROWS)
    assert site.definition("default.t")["version"] == 0


def test_evolution_goes_both_ways(site, catalog):
    schema = pa.schema([("id", pa.int32()), ("name", pa.string()), ("junk", pa.string())])
    table = catalog.create_table("shop.t", schema, properties={"comment": "Orders", "a": "1"})
    table.append(pa.Table.from_pylist([{"id": 1, "name": "one", "junk": "x"}], schema))
    with table.update_schema() as change:
        change.update_column("id", types.LongType(), doc="The key")
        change.rename_column("name", "Full Name")
        change.delete_column("junk")
        change.add_column("score", types.DoubleType())
    defined = site.definition("shop.t")
    assert site.columns("shop.t") == ["id BIGINT", "full_name STRING", "score DOUBLE"]
    assert (defined["description"], defined["properties"]) == ("Orders", {"a": "1"})
    assert (defined["version"], defined["columns"][0]["description"]) == (1, "The key")
    site.lake.append("shop.t", [{"id": 2**40, "full_name": "two", "score": 0.5}])

    defined["columns"][2] |= {"name": "rating", "description": "Stars"}
    defined["columns"].append(column("junk", "INT"))
    site.redefine("shop.t", defined | {"description": "Sales", "properties": {"b": "2"}})
    table.refresh()
    assert table.properties == {"comment": "Sales", "b": "2"}
    assert table.schema().find_field("rating").doc == "Stars"
    assert by_id(table.scan().to_arrow()) == [
        {"id": 1, "Full Name": "one", "rating": None, "junk": None},
        {"id": 2**40, "Full Name": "two", "rating": 0.5, "junk": None},
    ]


def test_types_that_the_catalog_lacks(site, catalog):
    schema = Schema(
        types.NestedField(1, "id", types.LongType(), required=True),
        types.NestedField(2, "at", types.TimestamptzType()),
        types.NestedField(3, "clock", types.TimeType()),
        types.NestedField(4, "key", types.UUIDType()),
        types.NestedField(5, "code", types.FixedType(2)),
        types.NestedField(6, "tags", types.ListType(7, types.StringType(), element_required=True)),
        identifier_field_ids=[1],
    )
    table = catalog.create_table("shop.t", schema)
    assert site.columns("shop.t")[1:5] == ["at TIMESTAMP", "clock BIGINT", "key BYTES", "code BYTES"]
    assert site.definition("shop.t")["primaryKey"] == ["id"]
    key = b"0123456789abcdef"
    theirs = {"at": datetime(2024, 2, 1, 9, tzinfo=UTC), "clock": time(0, 0, 1, 5), "code": b"ab", "tags": ["x"]}
    ours = {"at": "2024-02-01T09:00:00Z", "clock": 1_000_005, "key": key.decode(), "code": "ab", "tags": ["x"]}
    table.append(pa.Table.from_pylist([theirs | {"id": 1, "key": key}], table.schema().as_arrow()))
    site.lake.append("shop.t", [ours | {"id": 2}])
    for bad, reason in (({"code": "abc"}, "has 2 bytes"), ({"clock": -1}, "time of day"), ({"tags": [None]}, "null")):
        with pytest.raises(RuntimeError, match=reason):
            site.lake.append("shop.t", [{"id": 3} | bad])
    assert site.lake.read("shop.t") == [ours | {"id": i} for i in (1, 2)]
    table.refresh()
    assert table.schema() == schema
    found = table.scan("at = '2024-02-01T09:00:00+00:00' and clock > '00:00:01'").to_arrow().sort_by("id")
    assert found.to_pylist() == [theirs | {"id": i, "key": UUID(bytes=key)} for i in (1, 2)]


def test_staged_creation(site, catalog):
    with catalog.create_table_transaction("shop.t", SMALL) as staged:
        staged.append(small(1, 2))
        assert catalog.list_tables("shop") == []
    assert ids_of(site.lake.read("shop.t")) == [1, 2]
    with pytest.raises(exceptions.TableAlreadyExistsError):
        catalog.create_table_transaction("shop.t", SMALL)


def test_rename_drop_register_purge(site, catalog):
    table = catalog.create_table("shop.t", SMALL)
    table.append(small(1))
    catalog.rename_table("shop.t", "default.u")
    site.lake.append("u", [{"id": 2}])
    file = catalog.load_table("default.u").metadata_location
    catalog.drop_table("default.u")
    assert not catalog.table_exists("default.u")
    table = catalog.register_table("shop.back", file)
    table.append(small(3))
    site.lake.append("shop.back", [{"id": 4}])
    assert ids_of(table.refresh().scan().to_arrow()) == [1, 2, 3, 4]
    catalog.purge_table("shop.back")
    assert not table.io.new_input(table.metadata_location).exists()


def test_refs_and_expiry(site, catalog):
    table = catalog.create_table("shop.t", SMALL)
    table.append(small(1))
    first = table.current_snapshot().snapshot_id
    table.manage_snapshots().create_tag(first, "v1").create_branch(first, "trial").commit()
    table.append(small(9), branch="trial")
    second = site.lake.append("shop.t", [{"id": 2}])["snapshot_id"]
    site.lake.append("shop.t", [{"id": 3}])
    table.refresh().maintenance.expire_snapshots().by_id(second).commit()
    assert ids_of(site.lake.read("shop.t")) == [1, 2, 3]
    assert ids_of(table.scan().use_ref("trial").to_arrow()) == [1, 9]
    table.manage_snapshots().set_current_snapshot(ref_name="v1").commit()
    assert ids_of(site.lake.read("shop.t")) == [1]


def test_racing_writers_lose_nothing(site, catalog):
    retries = {"commit.retry.num-retries": "200", "commit.retry.min-wait-ms": "1", "commit.retry.max-wait-ms": "20"}
    catalog.create_table("shop.t", SMALL, properties=retries)

    def write(first):
        table = RestCatalog("racer", uri=site.uri, **site.storage).load_table("shop.t")
        for i in range(first, first + 3):
            table.append(small(i))

    with site.appending("shop.t", 9, 8) as ours, ThreadPoolExecutor(3) as pool:
        list(pool.map(write, (0, 3, 6)))
    want = [*range(9), *ours]
    assert ids_of(site.lake.read("shop.t")) == ids_of(catalog.load_table("shop.t").scan().to_arrow()) == want


def test_tokens(tmp_path):
    (tmp_path / "tokens").write_text("root secret\n")
    with serve("--tokens", str(tmp_path / "tokens")) as cluster:
        assert RestCatalog("c", uri=f"{cluster.url}/iceberg", token="secret").list_namespaces() == [("default",)]
        with pytest.raises(exceptions.UnauthorizedError):
            RestCatalog("c", uri=f"{cluster.url}/iceberg", token="wrong")
