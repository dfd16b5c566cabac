"""PyIceberg, PyArrow and DuckDB read what miniyt writes to an outside S3 server, and the reverse."""

import base64
import json
import os
import random
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.arrow import ArrowFSWrapper
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable
from s3server import ACCESS_KEY, S3, SECRET_KEY, running_s3

from lake_fixtures import SCHEMA, TYPES, Lake, by_id, column, sample
from miniyt_pytest import serve

ROWS = [sample(i) for i in range(40)]
UNNAMED = {name: spelt for name, spelt in TYPES.items() if name != "name"}


@pytest.fixture
def s3() -> Iterator[S3]:
    with running_s3() as bucket:
        yield bucket


@pytest.fixture
def lake(s3: S3, tmp_path: Path) -> Iterator[Lake]:
    """A server whose warehouse is in the bucket, with a location "theirs" beside that."""
    with serve("--warehouse", s3.uri("warehouse"), "--lake-root", s3.uri("theirs")) as cluster:
        lake = Lake(cluster.url, tmp_path)
        register(lake, "theirs", s3.uri("theirs", "bos"))
        yield lake


def register(lake: Lake, name: str, uri: str) -> None:
    lake.send("POST", "/v1/location", json.dumps({"locationId": name, "locationUri": uri}))


def duck(s3: S3) -> duckdb.DuckDBPyConnection:
    """DuckDB reaches the bucket through PyArrow, since its own extension would have to be downloaded."""

    class Files(ArrowFSWrapper):
        protocol = "s3"
        root_marker = ""

        @classmethod
        def _strip_protocol(cls, path: str) -> str:
            return path.removeprefix("s3://")

    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    connection.register_filesystem(Files(s3.filesystem(), skip_instance_cache=True))
    return connection


def test_pyiceberg_reads_ours(lake: Lake, s3: S3) -> None:
    lake.create("t", TYPES, [column("name", "STRING")], "MANAGED", dataLakeType="iceberg")
    first = lake.append("t", ROWS[:20])
    lake.append("t", ROWS[20:])
    table = StaticTable.from_metadata(s3.uri("warehouse/default/t"), s3.iceberg_properties())
    assert by_id(table.scan().to_arrow()) == lake.read("t") == by_id(ROWS)
    assert by_id(table.scan(snapshot_id=first["snapshot_id"]).to_arrow()) == by_id(ROWS[:20])
    keys = s3.keys()
    assert not [key for key in keys if "_append-" in key or "/." in key]
    lake.send("DELETE", "/v1/database/default/table/t")
    assert s3.keys() == []


def test_we_read_pyicebergs(lake: Lake, s3: S3) -> None:
    catalog = SqlCatalog("test", uri=f"sqlite:///{lake.root}/catalog.db", **s3.iceberg_properties())
    catalog.create_namespace("n")
    table = catalog.create_table("n.t", SCHEMA, location=s3.uri("theirs/t"))
    with table.update_spec() as spec:
        spec.add_identity("name")
    table.append(pa.Table.from_pylist(ROWS[:20], SCHEMA))
    table.append(pa.Table.from_pylist(ROWS[20:], SCHEMA))
    lake.create("t", TYPES, [], "EXTERNAL", dataLakeType="iceberg", locationId="theirs")
    assert lake.read("t") == by_id(ROWS)
    assert lake.query("SELECT count(*) AS n FROM t WHERE id < 7") == [{"n": 7}]


def test_pyarrow_and_duckdb_read_ours(lake: Lake, s3: S3) -> None:
    lake.create("t", UNNAMED, [column("name", "STRING")], "MANAGED")
    lake.append("t", ROWS[:20])
    lake.append("t", ROWS[20:])
    parquet = ds.ParquetFileFormat(coerce_int96_timestamp_unit="us")
    folder = f"{s3.bucket}/warehouse/default/t"
    found = ds.dataset(folder, format=parquet, partitioning="hive", filesystem=s3.filesystem())
    assert by_id(found.to_table()) == lake.read("t") == by_id(ROWS)
    query = f"SELECT count(*), sum(small), max(cents) FROM 's3://{folder}/*/*.parquet'"
    filled = [row for row in ROWS if row["small"] is not None]
    want = (len(ROWS), sum(row["small"] for row in filled), max(row["cents"] for row in filled))
    assert duck(s3).sql(query).fetchall() == [want]


def test_we_read_pyarrows_and_duckdbs(lake: Lake, s3: S3) -> None:
    rows = pa.Table.from_pylist(ROWS, SCHEMA)
    pq.write_to_dataset(rows, f"{s3.bucket}/theirs/arrow", partition_cols=["name"], filesystem=s3.filesystem())
    lake.create("arrow", UNNAMED, [column("name", "STRING")], "EXTERNAL", locationId="theirs")
    assert lake.read("arrow") == by_id(ROWS)
    assert lake.query(f"SELECT count(*) AS n FROM '{s3.uri('theirs/arrow')}/*/*.parquet'") == [{"n": len(ROWS)}]

    # The file has many blocks, and the query reads columns that lie apart.
    source = "SELECT i AS id, md5(i::TEXT) AS filler, hash(i) % 1000 AS k FROM range(400000) r(i)"
    file = s3.uri("theirs/duck/a.parquet")
    duck(s3).sql(f"COPY ({source}) TO '{file}' (USE_TMP_FILE false)")
    measures = "sum(id) AS ids, sum(k) AS ks, max(filler) AS last"
    want = duckdb.sql(f"SELECT {measures} FROM ({source})").fetchall()
    assert [tuple(row.values()) for row in lake.query(f"SELECT {measures} FROM '{file}'")] == want


def test_a_large_file_goes_in_parts(lake: Lake, s3: S3) -> None:
    noise = random.Random(1)
    rows = [{"id": i, "text": base64.b64encode(noise.randbytes(750_000)).decode()} for i in range(26)]
    lake.create("t", {"id": "BIGINT", "text": "STRING"}, [], "MANAGED")
    lake.append("t", rows)
    (key,) = s3.keys()
    assert s3.filesystem().get_file_info(f"{s3.bucket}/{key}").size > 16 << 20
    assert by_id(pq.read_table(f"{s3.bucket}/{key}", filesystem=s3.filesystem())) == lake.read("t") == rows


def test_a_listing_of_many_pages(lake: Lake, s3: S3) -> None:
    lake.create("t", {"id": "BIGINT"}, [column("p", "STRING")], "EXTERNAL", format="TEXTFILE", fieldDelimiter=",")
    rows = [{"id": i, "p": f"{i % 7}{'-.+'[i % 3] * (i % 2)}"} for i in range(1100)]
    files = s3.filesystem()

    def write(row: dict[str, object]) -> None:
        with files.open_output_stream(f"{s3.bucket}/warehouse/default/t/p={row['p']}/{row['id']}.txt") as out:
            out.write(f"{row['id']}\n".encode())

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, rows))
    assert lake.read("t") == rows


def test_a_tables_own_keys(s3: S3, tmp_path: Path) -> None:
    os.environ["AWS_SECRET_ACCESS_KEY"] = "not-the-secret"  # until the fixture restores the environment
    with serve("--warehouse", s3.uri("warehouse")) as cluster:
        lake = Lake(cluster.url, tmp_path)
        lake.create("t", {"id": "BIGINT"}, [], "MANAGED", dataLakeType="iceberg")
        with pytest.raises(RuntimeError, match="SignatureDoesNotMatch") as refusal:
            lake.append("t", [{"id": 1}])
        assert "not-the-secret" not in str(refusal.value) and ACCESS_KEY not in str(refusal.value)
        table = json.loads(lake.send("GET", "/v1/database/default/table/t"))
        table["authProperties"] = {"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}
        lake.send("PUT", "/v1/database/default/table/t", json.dumps(table))
        lake.append("t", [{"id": 1}])
        assert lake.read("t") == [{"id": 1}]
        lake.send("DELETE", "/v1/database/default/table/t")
    assert s3.keys() == []
