"""miniyt reads the ORC and RCFILE of Spark and Hive, and Spark reads the ORC that it writes."""

# ruff: noqa: F811 (an imported fixture is named again as each test's parameter)

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
from orc_checks import CONDITIONS, EXPECTED, ROWS, TABLE, TYPES, check_file, integers, miniyt, query
from orc_data import plain
from orc_spark import SERDES, Writer, running_writer

from lake_fixtures import Lake, by_id, column, lake  # noqa: F401


@pytest.fixture(scope="module")
def writer(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Writer]:
    with running_writer(tmp_path_factory.mktemp("spark")) as running:
        yield running


def place(lake: Lake, file: Path, properties: dict[str, str], **storage: str) -> None:
    """Makes an EXTERNAL table t with the file in one partition."""
    folder = lake.create("t", TYPES, [column("part", "INT")], "EXTERNAL", **storage) / "part=7"
    folder.mkdir(parents=True)
    shutil.copyfile(file, folder / "000000_0")
    table = json.loads(lake.send("GET", "/v1/database/default/table/t"))
    lake.send("PUT", "/v1/database/default/table/t", json.dumps(table | {"properties": properties}))


@pytest.mark.parametrize("codec", ["none", "zlib", "snappy", "lz4", "zstd", "lzo"])
def test_we_query_sparks_orc(writer, codec):
    options = {"compression": codec, "orc.row.index.stride": "1003", "orc.compress.size": "60000"}
    check_file(writer.orc(writer.frame(ROWS), options), ROWS, CONDITIONS)


def test_every_run_of_integers(writer):
    table = integers()
    path = writer.orc(writer.frame(table), {"orc.encoding.strategy": "COMPRESSION"})
    check_file(path, table, ["id BETWEEN 71000 AND 72000"])


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Shanghai", "Australia/Lord_Howe", "Europe/Dublin", "PST"])
def test_timestamps_are_the_writers_wall_clock(writer, zone):
    writer.set_zone(zone)
    try:
        frame = writer.frame(ROWS.select(["id", "seen"]))
        path = writer.orc(frame, {})
        walls = frame.selectExpr("id", "date_format(seen, 'yyyy-MM-dd HH:mm:ss.SSSSSS')").collect()
    finally:
        writer.set_zone("UTC")
    answer = query(path.parent, f"SELECT * FROM '{path.name}' ORDER BY id")
    assert plain(answer.to_pylist()) == [list(row) for row in walls]


def test_we_import_a_folder(writer, tmp_path):
    writer.frame(ROWS).write.partitionBy("flag").orc(str(tmp_path / "parts"))
    miniyt(tmp_path, "import", "--data", "db", "parts", "//home/t")
    miniyt(tmp_path, "export", "--data", "db", "//home/t", "t.parquet")
    exported = pq.read_table(tmp_path / "t.parquet").select(ROWS.column_names)
    assert sorted(plain(exported.to_pylist()), key=lambda row: row[0]) == plain(ROWS.to_pylist())


def test_a_table_of_hives_orc_with_unnamed_columns(lake, writer):
    frame = writer.frame(TABLE).toDF(*(f"_col{i}" for i in range(len(TYPES))))
    place(lake, writer.orc(frame, {}), {}, format="ORC")
    assert lake.read("t") == [row | {"part": 7} for row in EXPECTED]


@pytest.mark.parametrize(
    ("cells", "codec"),
    [
        ("binary", None),
        ("binary", "snappy"),
        ("binary", "lz4"),
        ("binary", "gzip"),
        ("text", "zlib"),
        ("text", "bzip2"),
    ],
)
def test_a_table_of_hives_rcfile(lake, writer, cells, codec):
    writer.spark.conf.set("hive.io.rcfile.record.interval", "7000")
    writer.spark.conf.set("io.compression.codec.snappy.buffersize", "16384")
    place(lake, writer.rcfile(writer.frame(TABLE), cells, codec), {"serialization.lib": SERDES[cells]}, format="RCFILE")
    assert lake.read("t") == [row | {"part": 7} for row in EXPECTED]


@pytest.mark.parametrize("version", ["2", "3"])
def test_an_iceberg_table_of_orc_with_deletes(lake, writer, version):
    properties = {"format-version": version, "write.delete.mode": "merge-on-read", "orc.row.index.stride": "1000"}
    name, folder = writer.iceberg(writer.frame(TABLE), properties)
    writer.spark.sql(f"ALTER TABLE {name} RENAME COLUMN word TO renamed")
    writer.spark.sql(f"DELETE FROM {name} WHERE id % 7 = 3")
    types = {"renamed" if name == "word" else name: spelt for name, spelt in TYPES.items()}
    shutil.copytree(folder, lake.create("t", types, [], "EXTERNAL", format="ORC", dataLakeType="iceberg"))
    expected = by_id(TABLE.rename_columns(list(types)))
    assert lake.read("t") == [row for row in expected if row["id"] % 7 != 3]
    answer = lake.query("SELECT id FROM default.t WHERE id BETWEEN 9000 AND 9020 ORDER BY id")
    assert answer == [{"id": i} for i in range(9000, 9021) if i % 7 != 3]


def test_spark_reads_our_orc(lake, writer):
    folder = lake.create("t", TYPES, [], "MANAGED", format="ORC")
    lake.append("t", TABLE.to_pylist(maps_as_pydicts="strict"))
    writer.spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    frame = writer.spark.read.orc(str(folder))
    frame.write.parquet(str(lake.root / "by_spark"))
    assert by_id(pq.read_table(lake.root / "by_spark")) == EXPECTED
    condition = "price > 5 AND word = 'a'"
    assert frame.where(condition).count() == len(duckdb.from_arrow(TABLE).filter(condition))
