"""Has Spark, and the Hive inside it, write ORC and RCFILE."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]
from pyspark.sql import DataFrame, SparkSession
from spark_session import hadoop_catalog, iceberg_session

SERDES = {
    "binary": "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe",
    "text": "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe",
}
HADOOP_CODECS = {"zlib": "Default", "gzip": "Gzip", "bzip2": "BZip2", "snappy": "Snappy", "lz4": "Lz4"}


class Writer:
    """A session with Hive's formats and the Iceberg catalog `lake`. Its files lie under a folder."""

    def __init__(self, spark: SparkSession, folder: Path) -> None:
        self.spark = spark
        self.folder = folder
        self.count = 0

    def name(self) -> str:
        self.count += 1
        return f"t{self.count}"

    def frame(self, table: pa.Table) -> DataFrame:
        """Hands a table over as Parquet, which keeps Python's conversions of time out of it."""
        path = self.folder / f"{self.name()}.parquet"
        pq.write_table(table, path)
        return self.spark.read.parquet(str(path))

    def set_zone(self, zone: str) -> None:
        """Sets the JVM's time zone, which ORC takes for the writer's, and the session's."""
        zones = self.spark.sparkContext._jvm.java.util.TimeZone
        zones.setDefault(zones.getTimeZone(zone))
        self.spark.conf.set("spark.sql.session.timeZone", zone)

    def orc(self, frame: DataFrame, options: dict[str, str]) -> Path:
        """Returns the one file that Spark's own writer makes."""
        folder = self.folder / self.name()
        frame.write.options(**options).orc(str(folder))
        return only_file(folder)

    def hive(self, frame: DataFrame, clause: str) -> Path:
        """Returns the one file of a new Hive table, which is made with the given clause."""
        name = self.name()
        frame.createOrReplaceTempView("source")
        self.spark.sql(f"CREATE TABLE {name} {clause}")
        self.spark.sql(f"INSERT INTO {name} SELECT * FROM source")
        return only_file(self.folder / "hive" / name)

    def rcfile(self, frame: DataFrame, cells: str, codec: str | None) -> Path:
        self.spark.conf.set("hive.exec.compress.output", str(codec is not None).lower())
        java_class = f"org.apache.hadoop.io.compress.{HADOOP_CODECS[codec or 'zlib']}Codec"
        self.spark.conf.set("mapreduce.output.fileoutputformat.compress.codec", java_class)
        return self.hive(frame, f"({columns_of(frame)}) ROW FORMAT SERDE '{SERDES[cells]}' STORED AS RCFILE")

    def iceberg(self, frame: DataFrame, properties: dict[str, str]) -> tuple[str, Path]:
        """Returns the name and the folder of a new Iceberg table with ORC files."""
        name = self.name()
        writer = frame.writeTo(f"lake.db.{name}")
        for key, value in (properties | {"write.format.default": "orc"}).items():
            writer = writer.tableProperty(key, value)
        writer.create()
        return f"lake.db.{name}", self.folder / "ice" / "db" / name


@contextmanager
def running_writer(folder: Path) -> Iterator[Writer]:
    settings = {
        "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "spark.hadoop.hive.exec.scratchdir": str(folder / "scratch"),
        "spark.sql.catalogImplementation": "hive",
        "spark.sql.warehouse.dir": str(folder / "hive"),
        "spark.sql.hive.convertMetastoreOrc": "false",
        "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    }
    with iceberg_session(settings | hadoop_catalog(folder / "ice")) as spark:
        yield Writer(spark, folder)


def columns_of(frame: DataFrame) -> str:
    return ", ".join(f"{name} {kind}" for name, kind in frame.dtypes)


def only_file(folder: Path) -> Path:
    (file,) = (path for path in folder.iterdir() if path.name[0] not in "._")
    return file
