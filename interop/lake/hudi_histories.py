"""Hudi tables that Spark writes, each with what Spark reads of it."""

import random
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from histories import History, State
from pyspark.sql import SparkSession
from spark_rows import VALUES as WITH_NULL_ITEMS
from spark_rows import select, state_of
from spark_session import jars, session

WRITE = "hoodie.datasource.write."
# Hudi writes lists in Parquet's old layout, which has no null items.
VALUES = {name: value.replace(", null)", ")") for name, value in WITH_NULL_ITEMS.items()}
PLAIN = {name: VALUES[name] for name in ("id", "n", "city")}
CLUSTER = {"hoodie.clustering.inline": "true", "hoodie.clustering.inline.max.commits": "1"}
ARCHIVE = {"hoodie.keep.min.commits": "2", "hoodie.keep.max.commits": "3", "hoodie.cleaner.commits.retained": "1"}
KEEP = {"hoodie.clean.automatic": "false"}


def hudi_session() -> AbstractContextManager[SparkSession]:
    """Starts a Spark that has Hudi."""
    settings = {
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
    }
    return session("hudi-spark*.jar", settings)


def table_versions() -> list[int]:
    """Returns those that the installed release of Hudi writes."""
    release = jars("hudi-spark*.jar")[0].stem.rpartition("-")[2]
    return [version for version, first in {6: "0.14", 8: "1.0", 9: "1.1"}.items() if release >= first]


class Table:
    """A table that Spark writes."""

    def __init__(self, spark: SparkSession, folder: Path, version: int, options: dict[str, str]) -> None:
        self.spark, self.folder = spark, folder
        self.timeline = folder / ".hoodie" / ("timeline" if version >= 8 else "")
        self.past: dict[int, State] = {}
        self.options = {
            "hoodie.table.name": folder.name,
            "hoodie.write.table.version": str(version),
            "hoodie.metadata.enable": "false",
            "hoodie.embed.timeline.server": "false",
            "hoodie.index.bloom.num_entries": "10",
            WRITE + "recordkey.field": "id",
            WRITE + "precombine.field": "id",
            WRITE + "partitionpath.field": "city",
        } | options

    def write(self, operation: str, ids: range, values: dict[str, str], options: dict[str, str] | None = None) -> None:
        writer = self.spark.sql(select(ids, values)).write.format("hudi").mode("append")
        writer.options(**self.options | {WRITE + "operation": operation} | (options or {})).save(str(self.folder))

    def last_commit(self) -> Path:
        return max(self.timeline.glob("2*commit"))

    def read(self) -> State:
        options = self.options | {"hoodie.datasource.query.type": "read_optimized" if self.merges() else "snapshot"}
        return state_of(self.spark.read.format("hudi").options(**options).load(str(self.folder)))

    def merges(self) -> bool:
        return self.options.get(WRITE + "table.type") == "MERGE_ON_READ"

    def remember(self) -> None:
        """Notes what the present instant holds."""
        self.past[int(self.last_commit().name[:17])] = self.read()

    def history(self) -> History:
        storage = {
            "dataLakeType": "hudi",
            "hudiTableType": "MOR" if self.merges() else "COW",
            "hudiQueryTableType": "RO",
        }
        partitions = [name.split(":")[0] for name in self.options[WRITE + "partitionpath.field"].split(",") if name]
        return History(self.folder, storage, self.read(), partitions, self.past)


def replaced(spark: SparkSession, folder: Path, version: int) -> History:
    """Each kind of replacecommit, a commit that was rolled back, and one that is still in flight."""
    table = Table(spark, folder, version, {WRITE + "hive_style_partitioning": str(version == 8).lower()})
    table.write("upsert", range(9), VALUES)
    table.remember()
    table.write("upsert", range(3, 4), VALUES | {"n": "-100"})
    table.last_commit().unlink()  # as if the writer had died; the next one rolls it back
    table.write("upsert", range(6, 13, 3), VALUES | {"n": "100"}, CLUSTER)
    table.remember()
    table.write("insert_overwrite", range(13, 17, 3), VALUES)
    table.write("delete_partition", range(2, 3), VALUES)
    table.write("delete", range(1), VALUES)
    table.write("upsert", range(13, 14), VALUES | {"n": "-100"})
    table.last_commit().unlink()
    return table.history()


def archived(spark: SparkSession, folder: Path, version: int) -> History:
    """Files whose commits are archived, partition columns that the files lack, and a schema that grew."""
    options = {WRITE + "partitionpath.field": "city,day", WRITE + "drop.partition.columns": "true"}
    hive_style = {
        WRITE + "hive_style_partitioning": str(version == 6).lower(),
        WRITE + "partitionpath.urlencode": "true",
    }
    table = Table(spark, folder, version, ARCHIVE | options | hive_style)
    values = PLAIN | {"city": "element_at(array('a/b c', null, 'Rome'), int(id % 3 + 1))", "day": "date'2024-02-29'"}
    values |= {"ratio": "cast(id / 4 AS float)", "code": "int(id)", "p": "struct(cast(id / 4 AS float) AS x)"}
    table.write("upsert", range(6), values)
    table.write("insert_overwrite", range(8, 9), values)
    values |= {"n": "id * 9000000000", "ratio": "id / 8", "code": "string(id)", "p": "struct(id / 8 AS x)"}
    for step in range(4):
        table.write("upsert", range(11 + 3 * step, 12 + 3 * step), values | {"added": "if(id > 11, id, null)"})
    return table.history()


def merge_on_read(spark: SparkSession, folder: Path, version: int) -> History:
    """A table with no partitions, one compaction, and a log file after it."""
    table = Table(spark, folder, version, {WRITE + "table.type": "MERGE_ON_READ", WRITE + "partitionpath.field": ""})
    table.write("upsert", range(4), PLAIN)
    compact = {"hoodie.compact.inline": "true", "hoodie.compact.inline.max.delta.commits": "1"}
    table.write("upsert", range(1), PLAIN | {"n": "100"}, compact)
    table.write("upsert", range(1, 2), PLAIN | {"n": "200"})
    return table.history()


def renamed(spark: SparkSession, folder: Path, version: int) -> History:
    """Schema on read: columns that were renamed, or dropped and added again."""
    table = Table(spark, folder, version, {"hoodie.schema.on.read.enable": "true"})
    values = {name: VALUES[name] for name in ("id", "n", "name", "point", "city")}
    table.write("upsert", range(2), values)
    table.remember()
    name = f"t{table.last_commit().name[:17]}"
    settings = [key for key in table.options if not key.startswith(WRITE) and key != "hoodie.table.name"]
    for key in settings:
        spark.conf.set(key, table.options[key])
    spark.sql(f"CREATE TABLE {name} USING hudi LOCATION '{folder}'")
    for change in ("RENAME COLUMN name TO title", "RENAME COLUMN point.x TO y", "DROP COLUMN n", "ADD COLUMNS (n int)"):
        spark.sql(f"ALTER TABLE {name} {change}")
    point = "if(id > 0, named_struct('y', 1, 'day', date'2024-02-29'), null)"
    values = {"id": "id", "title": VALUES["name"], "point": point, "city": VALUES["city"], "n": VALUES["n"]}
    table.write("upsert", range(2, 4), values)
    history = table.history()
    for key in settings:
        spark.conf.unset(key)
    return history


def random_by_spark(spark: SparkSession, folder: Path, version: int, seed: int, steps: int = 8) -> History:
    """Random changes to a table with random options."""
    r = random.Random(seed)
    flags = [WRITE + "hive_style_partitioning", WRITE + "drop.partition.columns", "hoodie.metadata.enable"]
    cleans = r.randrange(2) == 0
    options = {flag: r.choice(["true", "false"]) for flag in flags} | (ARCHIVE if cleans else KEEP)
    table = Table(spark, folder, version, options)
    table.write("upsert", range(20), VALUES)
    for step in range(steps):
        if not cleans:
            table.remember()
        operation = r.choice(["upsert", "upsert", "delete", "insert_overwrite", "delete_partition"])
        start = r.randrange(20)
        ids = range(start, start + r.randint(1, 9), 3 if operation == "delete_partition" else r.randint(1, 3))
        table.write(operation, ids, VALUES | {"n": str(step)}, CLUSTER if r.randrange(4) == 0 else {})
    table.write("upsert", range(30, 33), VALUES)
    return table.history()


BY_SPARK: list[Callable[[SparkSession, Path, int], History]] = [replaced, archived, merge_on_read, renamed]
