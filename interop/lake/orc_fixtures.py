"""Writes the testdata of internal/codec/orc and internal/codec/rcfile.

interop/run script lake/orc_fixtures.py
"""

import json
import shutil
import tempfile
from pathlib import Path

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.orc  # type: ignore[import-untyped]
from orc_data import plain, random_table, runs_table
from orc_spark import HADOOP_CODECS, Writer, only_file, running_writer

CODECS = Path(__file__).parents[2] / "internal" / "codec"
ORC = CODECS / "orc" / "testdata"
RCFILE = CODECS / "rcfile" / "testdata"
MIXED = random_table(16)
RUNS = runs_table(5000)
# Wall-clock times: ancient, before zones had rules, around 1970, in winter and summer, and after the last listed rule.
MOMENTS = [
    "0001-01-01 00:00:00",
    "1500-02-28 12:00:00.25",
    "1582-10-15 00:00:00",
    "1850-06-01 01:02:03",
    "1969-12-31 23:59:58.5",
    "1969-12-31 23:59:58.000001",
    "2021-03-14 01:59:59",
    "2021-03-14 03:00:00",
    "2100-07-01 12:00:00.123456",
]


def write_with_pyarrow() -> None:
    pyarrow.orc.write_table(MIXED, ORC / "pyarrow-0.11.orc", file_version="0.11", compression="zlib")
    pyarrow.orc.write_table(MIXED, ORC / "pyarrow-0.12.orc", dictionary_key_size_threshold=1)
    pyarrow.orc.write_table(
        RUNS,
        ORC / "runs-pyarrow.orc",
        compression="zstd",
        row_index_stride=1000,
        stripe_size=1,
        batch_size=2500,
        dictionary_key_size_threshold=1,
    )
    nanos = pa.timestamp("ns")
    fine = {"whole": pa.array([-500_000_000, -1_999_999_000, 1000], nanos), "fine": pa.array([-1, None, 1], nanos)}
    pyarrow.orc.write_table(pa.table(fine), ORC / "nanos.orc")
    union = pa.UnionArray.from_sparse(pa.array([0, 1], pa.int8()), [pa.array([1, 2]), pa.array(["a", "b"])])
    pyarrow.orc.write_table(pa.table({"id": [1, 2], "either": union}), ORC / "union.orc")
    doubles = [float("nan"), -5.0, 1.0, 2.0]
    pyarrow.orc.write_table(pa.table({"x": doubles[::-1] + doubles}), ORC / "nan.orc", row_index_stride=4)
    acid = {name: [0] for name in ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction"]}
    pyarrow.orc.write_table(pa.table(acid | {"row": [{"n": 1}]}), ORC / "acid.orc")


def write_orc(w: Writer) -> None:
    mixed, runs = w.frame(MIXED), w.frame(RUNS)
    for codec in ["snappy", "lz4", "lzo"]:
        shutil.copyfile(w.orc(mixed, {"compression": codec}), ORC / f"spark-{codec}.orc")
    small = {"orc.row.index.stride": "1000", "orc.compress.size": "1024"}
    shutil.copyfile(w.orc(runs, small | {"compression": "lzo"}), ORC / "runs-spark.orc")
    shutil.copyfile(w.orc(runs, small | {"compression": "zlib", "orc.write.format": "0.11"}), ORC / "runs-0.11.orc")
    letters = w.spark.sql("SELECT 'é' AS c, 'ab ' AS v")
    shutil.copyfile(w.hive(letters, "(c CHAR(4), v VARCHAR(5)) STORED AS ORC"), ORC / "char.orc")
    shutil.copyfile(only_file(w.iceberg(mixed, {})[1] / "data"), ORC / "iceberg.orc")

    values = ", ".join(f"('{text}')" for text in MOMENTS)
    moments = f"""SELECT CAST(t AS TIMESTAMP) AS moment, CAST(t AS TIMESTAMP_NTZ) AS zoneless, CAST(t AS DATE) AS day
        FROM (SELECT /*+ COALESCE(1) */ * FROM VALUES {values} AS v(t))"""
    shutil.copyfile(only_file(w.iceberg(w.spark.sql(moments), {})[1] / "data"), ORC / "moments-iceberg.orc")
    for label, zone in {"la": "America/Los_Angeles", "fixed": "GMT+05:30", "utc": "UTC"}.items():
        w.set_zone(zone)
        shutil.copyfile(w.orc(w.spark.sql(moments), {}), ORC / f"moments-{label}.orc")
    shutil.copyfile(w.rcfile(w.spark.sql(moments).drop("zoneless"), "binary", None), RCFILE / "moments.rc")


def write_rcfile(w: Writer) -> None:
    mixed = w.frame(MIXED)
    w.spark.conf.set("hive.io.rcfile.record.interval", "10")
    for codec in [None, *HADOOP_CODECS]:
        shutil.copyfile(w.rcfile(mixed, "binary", codec), RCFILE / f"binary-{codec or 'plain'}.rc")
    shutil.copyfile(w.rcfile(mixed, "text", None), RCFILE / "text-plain.rc")


def main() -> None:
    rows = "".join(json.dumps(plain(row), ensure_ascii=False) + "\n" for row in MIXED.to_pylist())
    for folder in [ORC, RCFILE]:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "mixed.jsonl").write_text(rows, encoding="utf-8")
    write_with_pyarrow()
    with tempfile.TemporaryDirectory() as scratch, running_writer(Path(scratch)) as w:
        write_orc(w)
        write_rcfile(w)


if __name__ == "__main__":
    main()
