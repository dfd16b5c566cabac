"""pyarrow, fastavro and DuckDB read the files of Hive tables that miniyt writes, and miniyt reads theirs."""

# ruff: noqa: F811 (an imported fixture is named again as each test's parameter)

import json
from datetime import UTC, datetime
from decimal import Decimal

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from lake_fixtures import SCHEMA, TYPES, by_id, column, lake, sample  # noqa: F401

ROWS = [sample(i) for i in range(60)]
WITHOUT_NAME = {name: spelt for name, spelt in TYPES.items() if name != "name"}


def test_pyarrow_and_duckdb_read_our_parquet(lake):
    folder = lake.create("t", WITHOUT_NAME, [column("name", "STRING")], "MANAGED")
    lake.append("t", ROWS[:30])
    lake.append("t", ROWS[30:])
    parquet = ds.ParquetFileFormat(coerce_int96_timestamp_unit="us")
    table = ds.dataset(folder, format=parquet, partitioning="hive").to_table()
    assert by_id(table) == by_id(ROWS)
    assert all(table.schema.field(f.name).type == f.type for f in SCHEMA)
    theirs = duckdb.sql(f"FROM read_parquet('{folder}/*/*.parquet', hive_partitioning = true) WHERE id % 5 < 4")
    assert by_id(theirs.to_arrow_table()) == by_id(r for r in ROWS if r["name"])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "zstd", "data_page_version": "2.0", "row_group_size": 7},
        {"compression": "gzip", "use_dictionary": False, "data_page_size": 1, "write_batch_size": 3},
        {"compression": "lz4", "use_deprecated_int96_timestamps": True, "use_compliant_nested_type": False},
        {
            "compression": "brotli",
            "store_decimal_as_integer": True,
            "dictionary_pagesize_limit": 1,
            "write_batch_size": 3,
        },
        {
            "use_dictionary": False,
            "column_encoding": {"id": "DELTA_BINARY_PACKED", "blob": "DELTA_BYTE_ARRAY", "score": "BYTE_STREAM_SPLIT"},
        },
    ],
)
def test_we_read_pyarrows_parquet(lake, options):
    folder = lake.create("t", WITHOUT_NAME, [column("name", "STRING")], "EXTERNAL")
    pq.write_to_dataset(pa.Table.from_pylist(ROWS, SCHEMA), folder, partition_cols=["name"], **options)
    assert lake.read("t") == by_id(ROWS)
    assert lake.read("t", where={"small": -7}) == by_id(ROWS[7:8])


def test_a_table_may_ask_for_int64_timestamps(lake):
    folder = lake.create("t", {"moment": "TIMESTAMP"}, [], "MANAGED")
    table = json.loads(lake.send("GET", "/v1/database/default/table/t"))
    table["properties"] = {"hive.parquet.write.int64.timestamp": "true"}
    lake.send("PUT", "/v1/database/default/table/t", json.dumps(table))
    rows = [{"moment": datetime(9999, 12, 31)}]
    lake.append("t", rows)
    assert pq.read_table(folder).to_pylist() == rows


def test_we_query_duckdbs_parquet(lake):
    rows = pa.Table.from_pylist(ROWS, SCHEMA)  # noqa: F841 (DuckDB finds it by name)
    folder = lake.create("t", TYPES, [], "EXTERNAL")
    folder.mkdir(parents=True)
    duckdb.sql(f"COPY rows TO '{folder}/a.parquet'")
    assert lake.read("t") == by_id(ROWS)

    path = lake.root / "large.parquet"
    duckdb.sql(f"""COPY (SELECT i, (i % 100)::UTINYINT AS u, CASE WHEN i % 3 > 0 THEN 's' || i % 7 END AS s,
        CASE WHEN i % 11 > 0 THEN i % 2 = 0 END AS b,
        make_timestamp(i * 1000000)::TIMESTAMP_NS AS t FROM range(300000) r(i)) TO '{path}'""")
    sql = f"""SELECT s, count(b) AS n, sum(i) AS total, max(u) AS most FROM '{path}'
        WHERE t >= TIMESTAMP '1970-01-02 12:00:00' AND (b OR u < 50) GROUP BY s ORDER BY total"""
    assert lake.query(sql) == duckdb.sql(sql).to_arrow_table().to_pylist()


def test_fastavro_reads_our_avro_and_we_read_its(lake):
    folder = lake.create("ours", TYPES, [], "MANAGED", format="AVRO")
    lake.append("ours", ROWS)
    records = []
    for path in sorted(folder.iterdir()):  # the second file starts at the first value with microseconds
        with path.open("rb") as file:
            reader = fastavro.reader(file)
            schema = reader.writer_schema
            records.extend(reader)
    assert all(r["moment"].microsecond % 1000 == 0 for r in records if r["moment"])
    assert by_id({name: r.get("_micros_" + name) or r[name] for name in TYPES} for r in records) == by_id(ROWS)

    folder = lake.create("theirs", TYPES, [], "EXTERNAL", format="AVRO")
    folder.mkdir()
    for i, codec in enumerate(["null", "deflate"]):
        with (folder / codec).open("wb") as file:
            fastavro.writer(file, schema, records[i::2], codec=codec, sync_interval=100)
    assert lake.read("theirs") == by_id(ROWS)


def test_we_read_avro_in_other_spellings(lake):
    pair = {"type": "record", "name": "pair", "fields": [{"name": "k", "type": "int"}, {"name": "v", "type": "string"}]}
    fields = {
        "ID": "int",
        "price": [{"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 1}, "null"],
        "moment": {"type": "long", "logicalType": "timestamp-millis"},
        "color": {"type": "enum", "name": "color", "symbols": ["red"]},
        "first": pair,
        "pairs": {"type": "array", "items": "pair"},
        "either": ["int", "string"],
    }
    types = {
        "id": "BIGINT",
        "price": "DECIMAL(9,2)",
        "moment": "TIMESTAMP",
        "color": "STRING",
        "pairs": "MAP<int,string>",
    }
    folder = lake.create("t", types | {"either": "STRING"}, [], "EXTERNAL", format="AVRO")
    folder.mkdir(parents=True)
    item, moment = {"k": 1, "v": "a"}, datetime(2024, 2, 1, 9, 13, 17, 5000, UTC)
    record = {
        "ID": 1,
        "price": Decimal("-1.5"),
        "moment": moment,
        "color": "red",
        "first": item,
        "pairs": [item],
        "either": 1,
    }
    schema = {
        "type": "record",
        "name": "r",
        "namespace": "n",
        "fields": [{"name": k, "type": v} for k, v in fields.items()],
    }
    with (folder / "f").open("wb") as file:
        fastavro.writer(file, schema, [record])
    want = {"id": 1, "price": "-1.50", "moment": "2024-02-01T09:13:17.005Z", "color": "red", "pairs": [[1, "a"]]}
    assert lake.read("t", columns=list(types)) == [want]
    with pytest.raises(RuntimeError, match="a union of several types"):
        lake.read("t")


def test_text_goes_both_ways_with_duckdb(lake):
    types = {name: TYPES[name] for name in ["id", "score", "flag", "name", "huge", "day", "moment"]}
    rows = [{name: row[name] for name in types} for row in ROWS]
    ours = lake.create("ours", types, [], "MANAGED", format="TEXTFILE", fieldDelimiter="\t")
    theirs = lake.create("theirs", types, [], "EXTERNAL", format="TEXTFILE", fieldDelimiter="\t")
    lake.append("ours", rows)
    dialect = r"delim = '\t', nullstr = '\N', header = false, quote = ''"
    read = f"FROM read_csv('{ours}/*', {dialect}, columns = {types})"
    assert by_id(duckdb.sql(read).to_arrow_table()) == by_id(rows)
    theirs.mkdir()
    duckdb.sql(rf"COPY ({read}) TO '{theirs}/part.gz' (FORMAT csv, DELIMITER '\t', NULLSTR '\N', HEADER false)")
    assert lake.read("theirs") == by_id(rows)
