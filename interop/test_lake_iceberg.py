"""PyIceberg reads miniyt's partitioned Iceberg tables with filters, and miniyt reads PyIceberg's."""

# ruff: noqa: F811 (an imported fixture is named again as each test's parameter)

import json
from datetime import datetime
from decimal import Decimal

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable
from pyiceberg.transforms import parse_transform

from lake_fixtures import SCHEMA, TYPES, by_id, column, lake, sample  # noqa: F401

ROWS = [sample(i) for i in range(40)]
MOMENT = ROWS[6]["moment"]

# A source column, its transform and parameter, a filter that the partitions narrow, and the same in Python.
CASES = [
    ("name", None, 0, "name = '名 1/=%'", lambda v: v == "名 1/=%"),
    ("day", "year", 0, "day < '1969-01-01'", lambda v: v.year < 1969),
    ("moment", "month", 0, "moment >= '1971-02-01T00:00:00'", lambda v: v >= datetime(1971, 2, 1)),
    ("moment", "day", 0, "moment < '1969-02-28T01:00:00'", lambda v: v < datetime(1969, 2, 28, 1)),
    ("moment", "hour", 0, f"moment = '{MOMENT.isoformat()}'", lambda v: v == MOMENT),
    ("small", "truncate", 10, "small < -25", lambda v: v < -25),
    ("name", "truncate", 3, "name = '名 2/=%'", lambda v: v == "名 2/=%"),
    ("cents", "truncate", 500, "cents = -7.07", lambda v: v == Decimal("-7.07")),
    ("id", "bucket", 4, "id = 17", lambda v: v == 17),
    ("name", "bucket", 16, "name = '名 0/=%'", lambda v: v == "名 0/=%"),
    ("cents", "bucket", 4, "cents = -7.07", lambda v: v == Decimal("-7.07")),
    ("moment", "bucket", 4, f"moment = '{MOMENT.isoformat()}'", lambda v: v == MOMENT),
]
each_case = pytest.mark.parametrize(("source", "function", "parameter", "condition", "holds"), CASES)


def create(lake, kind, partitions=()):
    return lake.create("t", TYPES, list(partitions), kind, dataLakeType="iceberg")


def their_table(lake):
    catalog = SqlCatalog("test", uri=f"sqlite:///{lake.root}/catalog.db")
    catalog.create_namespace("n")
    return catalog.create_table("n.t", SCHEMA, location=create(lake, "EXTERNAL").as_uri())


@each_case
def test_pyiceberg_reads_ours(lake, source, function, parameter, condition, holds):
    partition = column(source, TYPES[source]) | {"function": function, "functionParameter": parameter}
    folder = create(lake, "MANAGED", [partition])
    first = lake.append("t", ROWS[:20])
    lake.append("t", ROWS[20:])
    table = StaticTable.from_metadata(str(folder))
    assert by_id(table.scan().to_arrow()) == by_id(ROWS)
    assert by_id(table.scan(snapshot_id=first["snapshot_id"]).to_arrow()) == by_id(ROWS[:20])
    scan, want = table.scan(condition), [r for r in ROWS if r[source] is not None and holds(r[source])]
    assert want and by_id(scan.to_arrow()) == by_id(want)
    assert len(list(scan.plan_files())) < len(list(table.scan().plan_files()))


@each_case
def test_we_read_pyicebergs(lake, source, function, parameter, condition, holds):
    table = their_table(lake)
    with table.update_spec() as spec:
        spec.add_field(source, parse_transform(f"{function}[{parameter}]" if parameter else function or "identity"))
    table.append(pa.Table.from_pylist(ROWS[:20], SCHEMA))
    first = table.current_snapshot().snapshot_id
    table.append(pa.Table.from_pylist(ROWS[20:], SCHEMA))
    assert lake.read("t") == by_id(ROWS)
    assert lake.read("t", snapshot_id=first) == by_id(ROWS[:20])
    want = by_id(r for r in ROWS if r[source] is not None and holds(r[source]))
    assert lake.query(f"SELECT id FROM t WHERE {condition} ORDER BY id") == [{"id": r["id"]} for r in want]
    value = want[0][source]
    assert lake.read("t", where={source: value}) == [r for r in by_id(ROWS) if r[source] == value]


def test_pyiceberg_follows_our_changes_of_schema_and_partitions(lake):
    types = {"id": "SMALLINT", "point": "STRUCT<x:float>", "codes": "MAP<int,string>"}
    folder = lake.create("t", types, [], "MANAGED", dataLakeType="iceberg")
    lake.append("t", [{"id": 1, "point": {"x": 0.5}, "codes": [[1, "a"]]}])
    table = json.loads(lake.send("GET", "/v1/database/default/table/t"))
    table["columns"][0]["type"] = "BIGINT"
    table["columns"][1] |= {"name": "place", "complexTypeDetail": "<y:int,x:double>"}
    table["partitions"] = [column("point", "STRING")]
    lake.send("PUT", "/v1/database/default/table/t", json.dumps(table))
    rows = [{"id": 1, "place": {"y": None, "x": 0.5}, "codes": {1: "a"}, "point": None}]
    assert by_id(StaticTable.from_metadata(str(folder)).scan().to_arrow()) == rows
    rows.append({"id": 2**40, "place": {"y": 1, "x": 2.0}, "codes": None, "point": "new"})
    lake.append("t", rows[1:])
    assert by_id(StaticTable.from_metadata(str(folder)).scan().to_arrow()) == rows
    files = f"read_parquet('{folder}/data/**/*.parquet', union_by_name = true)"
    assert duckdb.sql(f"SELECT sum(id) FROM {files}").fetchall() == [(2**40 + 1,)]


def test_pyiceberg_reads_our_merged_manifests(lake):
    folder = create(lake, "MANAGED", [column("flag", "BOOLEAN")])
    commits = [lake.append("t", [row]) for row in ROWS[:20]]
    table = StaticTable.from_metadata(str(folder))
    assert len(table.current_snapshot().manifests(table.io)) < 8
    assert by_id(table.scan().to_arrow()) == by_id(ROWS[:20])
    assert by_id(table.scan(snapshot_id=commits[8]["snapshot_id"]).to_arrow()) == by_id(ROWS[:9])


def test_we_read_files_that_pyiceberg_added_before_a_rename(lake):
    table = their_table(lake)
    with table.update_schema() as schema:
        schema.rename_column("name", "old_name")
    path = lake.root / "warehouse/default/t/added.parquet"
    pq.write_table(pa.Table.from_pylist(ROWS, SCHEMA).rename_columns({"name": "old_name"}), path)
    table.add_files([path.as_uri()])
    with table.update_schema() as schema:
        schema.rename_column("old_name", "name")
    assert lake.read("t") == by_id(ROWS)


def test_we_follow_pyicebergs_renames_and_overwrites(lake):
    table = their_table(lake)
    table.append(pa.Table.from_pylist(ROWS, SCHEMA))
    table.delete("id >= 10")
    with table.update_schema() as schema:
        schema.rename_column("name", "old_name")
    with table.update_schema() as schema:
        schema.add_column("name", table.schema().find_type("old_name"))
    assert lake.read("t") == by_id(r | {"name": None} for r in ROWS[:10])
    with pytest.raises(RuntimeError, match="another catalog"):
        lake.append("t", ROWS)


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ({"content": 3}, "content 3"),
        ({"file_format": "LANCE"}, "LANCE files"),
        ({"key_metadata": b"key"}, "encrypted"),
        ({"file_path": "s3://b/x"}, "outside"),
    ],
)
def test_files_that_we_cannot_read_are_named(lake, change, phrase):
    table = their_table(lake)
    table.append(pa.Table.from_pylist(ROWS, SCHEMA))
    manifest = next(lake.root.glob("warehouse/default/t/metadata/*-m0.avro"))
    with manifest.open("rb") as file:
        reader = fastavro.reader(file)
        schema, entries = reader.writer_schema, list(reader)
    entries[0]["data_file"] |= change
    with manifest.open("wb") as file:
        fastavro.writer(file, schema, entries)
    with pytest.raises(RuntimeError, match=phrase):
        lake.read("t")
