"""Delta Lake tables that Spark writes, each with what Spark reads of it."""

import random
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from deltalake_histories import FIRST_VERSION, STORAGE
from histories import History, State
from pyspark.sql import SparkSession
from spark_rows import VALUES, select, state_of
from spark_session import session

VECTORS = {"delta.enableDeletionVectors": "true"}


def delta_session() -> AbstractContextManager[SparkSession]:
    """Starts a Spark that has Delta Lake."""
    settings = {
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.sql.parquet.enableVectorizedReader": "false",  # which fails on a member that a file lacks by id
    }
    return session("delta-*.jar", settings)


class Table:
    """A table that Spark writes."""

    def __init__(self, spark: SparkSession, folder: Path, values: dict[str, str], partitions: list[str]) -> None:
        self.spark, self.folder, self.values, self.partitions = spark, folder, dict(values), partitions
        self.name = f"delta.`{folder}`"
        self.past: dict[int, State] = {}

    def create(self, ids: range, properties: dict[str, str]) -> None:
        clauses = f"PARTITIONED BY ({', '.join(self.partitions)})" if self.partitions else ""
        if properties:
            clauses += " TBLPROPERTIES (" + ", ".join(f"'{key}' = '{value}'" for key, value in properties.items()) + ")"
        self.spark.sql(f"CREATE TABLE {self.name} USING delta {clauses} AS {select(ids, self.values)}")

    def run(self, *statements: str) -> None:
        """Runs statements, in which @ stands for the table."""
        for statement in statements:
            self.spark.sql(statement.replace("@", self.name))

    def insert(self, ids: range) -> None:
        self.run(f"INSERT INTO @ ({', '.join(self.values)}) {select(ids, self.values)}")

    def read(self) -> State:
        return state_of(self.spark.sql(f"SELECT * FROM {self.name}"))

    def remember(self) -> None:
        """Notes what the present version holds."""
        version = max(int(file.name[:20]) for file in self.folder.glob("_delta_log/0*.json"))
        self.past[version or FIRST_VERSION] = self.read()

    def history(self) -> History:
        return History(self.folder, STORAGE, self.read(), self.partitions, self.past)


def vectors(spark: SparkSession, folder: Path) -> History:
    """Deletion vectors, some under random prefixes, on both sides of a checkpoint in several parts."""
    spark.conf.set("spark.databricks.delta.checkpoint.partSize", "3")
    table = Table(spark, folder, VALUES, ["city"])
    table.create(range(18), VECTORS | {"delta.checkpointInterval": "2", "delta.randomizeFilePrefixes": "true"})
    table.remember()
    table.run("DELETE FROM @ WHERE id IN (0, 4, 17)", "UPDATE @ SET n = 100 WHERE id IN (3, 5)")
    table.remember()
    table.run("DELETE FROM @ WHERE id IN (6, 7)")
    spark.conf.unset("spark.databricks.delta.checkpoint.partSize")
    return table.history()


def remap(table: Table) -> History:
    """Renames columns and members, and drops some to add others under their names."""
    table.remember()
    table.run(
        "ALTER TABLE @ RENAME COLUMN name TO title",
        "ALTER TABLE @ RENAME COLUMN city TO town",
        "ALTER TABLE @ RENAME COLUMN items.element.k TO label",
        "ALTER TABLE @ DROP COLUMNS (n, point.x, tags.value.p)",
        "ALTER TABLE @ ADD COLUMNS (n int, name string, point.x int, tags.value.p bigint)",
        "INSERT INTO @ (id, n, name, point, town) VALUES (99, 1, 'new', struct(date'2024-02-29', 5), 'Oslo')",
    )
    table.partitions = ["town"]
    return table.history()


def mapped_by_name(spark: SparkSession, folder: Path) -> History:
    """Column mapping by name, turned on when the table already has files."""
    table = Table(spark, folder, VALUES, ["city"])
    table.create(range(0, 9, 3), {})
    table.run("ALTER TABLE @ SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')")
    return remap(table)


def mapped_by_id(spark: SparkSession, folder: Path) -> History:
    """Column mapping by id."""
    table = Table(spark, folder, VALUES, ["city"])
    table.create(range(0, 9, 3), {"delta.columnMapping.mode": "id"})
    return remap(table)


def sidecars(spark: SparkSession, folder: Path, spelling: str = "json") -> History:
    """A V2 checkpoint with no commit left before it, times within commits, and widened types."""
    spark.conf.set("spark.databricks.delta.checkpointV2.topLevelFileFormat", spelling)
    values = {"id": "id", "n": "cast(id AS tinyint)", "p": "struct(cast(id AS smallint) AS x)"}
    table = Table(spark, folder, values | {"moment": f"cast({VALUES['moment']} AS timestamp_ntz)"}, [])
    features = {"delta.enableTypeWidening": "true", "delta.enableInCommitTimestamps": "true"}
    table.create(range(6), VECTORS | features | {"delta.checkpointPolicy": "v2", "delta.checkpointInterval": "2"})
    table.run("DELETE FROM @ WHERE id = 2", "ALTER TABLE @ ALTER COLUMN n TYPE int")
    table.values["n"] = "cast(id * 100000 AS int)"
    table.insert(range(6, 8))
    for version in range(2):
        (folder / "_delta_log" / f"{version:020}.json").unlink()
    return table.history()


def parquet_sidecars(spark: SparkSession, folder: Path) -> History:
    """The same with the checkpoint itself in Parquet."""
    return sidecars(spark, folder, "parquet")


def partition_types(spark: SparkSession, folder: Path) -> History:
    """A partition of each type."""
    keys = {
        "b": "id = 0",
        "t": "cast(id - 1 AS tinyint)",
        "l": "id * 9000000000",
        "f": "cast(id / 10 AS float)",
        "d": "double(id) * 1e21",
        "c": "cast(id * 0.00000123 AS decimal(20,8))",
        "s": "if(id = 0, ' a/b=%20+ü:', 'null')",
        "y": "cast('bin' AS binary)",
        "day": "date_add(date'1969-12-31', int(id))",
        "m": VALUES["moment"],
        "z": f"cast({VALUES['moment']} AS timestamp_ntz)",
    }
    values = {"id": "id"} | {name: f"if(id = 2, null, {value})" for name, value in keys.items()}
    table = Table(spark, folder, values, list(keys))
    table.create(range(3), {})
    return table.history()


def random_by_spark(spark: SparkSession, folder: Path, seed: int, steps: int = 10) -> History:
    """Random changes to a table with random features."""
    r = random.Random(seed)
    table = Table(spark, folder, VALUES, r.choice([[], ["city"], ["city", "name"]]))
    properties = {
        "delta.columnMapping.mode": r.choice(["name", "id"]),
        "delta.checkpointInterval": str(r.randint(2, 5)),
    }
    table.create(range(30), VECTORS | properties | {"delta.checkpointPolicy": r.choice(["classic", "v2"])})
    for step in range(1, steps + 1):
        table.remember()
        some = f"id % {r.randint(3, 7)} = {r.randint(0, 2)}"
        match r.randrange(7):
            case 0:
                table.insert(range(30 * step, 30 * step + r.randint(1, 20)))
            case 1 | 2:
                table.run(f"DELETE FROM @ WHERE {some}")
            case 3:
                table.run(f"UPDATE @ SET n = {step} WHERE {some}")
            case 4:
                table.run("OPTIMIZE @")
            case 5:
                table.run("ALTER TABLE @ DROP COLUMN cents", "ALTER TABLE @ ADD COLUMN cents decimal(9,2)")
            case _:
                table.run(f"RESTORE @ TO VERSION AS OF {r.choice([0, *(v for v in table.past if v > 0)])}")
    return table.history()


BY_SPARK: list[Callable[[SparkSession, Path], History]] = [
    vectors,
    mapped_by_name,
    mapped_by_id,
    sidecars,
    parquet_sidecars,
    partition_types,
]
