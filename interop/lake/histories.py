"""What the tests of Delta Lake and Hudi share: a table that an outside tool wrote, and what that tool reads of it."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, Row, SparkSession

from lake_fixtures import Lake, by_id, column

# The value of each column in row `id`, in Spark's SQL.
VALUES = {
    "id": "id",
    "n": "cast(id * 7 % 11 - 5 AS int)",
    "name": "if(id % 5 = 4, null, concat('名 ', id % 3))",
    "cents": "cast((id - 6) * 1.01 AS decimal(9,2))",
    "huge": "cast(concat(if(id % 2 = 0, '-', ''), '1234567890123456789012345', id, '.0000000001') AS decimal(38,10))",
    "moment": "timestamp_micros((id - 3) * 40000000123457)",
    "point": "if(id % 7 = 6, null, named_struct('x', cast(id AS int), 'day', date_add(date'1969-12-30', int(id))))",
    "items": "array(named_struct('k', string(id), 'v', cast(id / 4 AS decimal(5,2))), null)",
    "tags": "map('a', named_struct('p', id, 'q', array(id, null)))",
    "city": "element_at(array('Oslo', 'São Paulo', 'Rome'), int(id % 3 + 1))",
}


@dataclass
class State:
    """A table at one time: its columns in Hive's spelling, and its rows."""

    types: dict[str, str]
    rows: list[dict[str, Any]]


@dataclass
class History:
    """A table's folder, its present state, and earlier ones by the ids of their snapshots."""

    folder: Path
    storage: dict[str, str]
    now: State
    partitions: list[str] = field(default_factory=list)
    past: dict[int, State] = field(default_factory=dict)

    def definition(self, state: State) -> dict[str, Any]:
        """Returns the table of the catalog that has the columns of a state."""
        columns = [column(*pair) for pair in state.types.items()]
        return {
            "tableType": "EXTERNAL",
            "storage": {"format": "PARQUET", "locationId": "main", "relativePath": self.folder.name, **self.storage},
            "columns": [c for c in columns if c["name"] not in self.partitions],
            "partitions": [c for c in columns if c["name"] in self.partitions],
        }


def select(ids: range, values: dict[str, str]) -> str:
    """Returns a query for some rows."""
    columns = ", ".join(f"{value} AS {name}" for name, value in values.items())
    return f"SELECT {columns} FROM range({ids.start}, {ids.stop}, {ids.step}, 1)"


def unpack(value: Any) -> Any:
    """Turns what Spark collects into plain Python."""
    match value:
        case Row():
            return unpack(value.asDict())
        case dict():
            return {key: unpack(item) for key, item in value.items()}
        case list():
            return [unpack(item) for item in value]
        case bytearray():
            return bytes(value)
    return value


def state_of(frame: DataFrame) -> State:
    """Reads a table with Spark."""
    frame = frame.drop(*(name for name in frame.columns if name.startswith("_hoodie")))
    types = {}
    for name, spelt in frame.dtypes:
        spelt = spelt.replace("timestamp_ntz", "timestamp").replace("binary", "bytes")
        types[name] = re.sub(r"^\w+", lambda word: word[0].upper(), spelt)
    return State(types, by_id(unpack(frame.collect())))


@contextmanager
def session(jars: str, settings: dict[str, str]) -> Iterator[SparkSession]:
    """Starts a small Spark in UTC, with the jars of $MINIYT_SPARK_JARS that match a pattern."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", TZ="UTC")
    time.tzset()
    found = Path(os.environ["MINIYT_SPARK_JARS"]).glob(jars)
    builder = SparkSession.Builder().master("local[1]")
    common = {
        "spark.driver.extraClassPath": ":".join(map(str, found)),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.timezone=UTC",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.session.timeZone": "UTC",
    }
    for key, value in (common | settings).items():
        builder = builder.config(key, value)
    spark = builder.getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    try:
        yield spark
    finally:
        spark.stop()
        end_jvm(spark)


def end_jvm(spark: SparkSession) -> None:
    """Ends Spark's JVM, since the next session needs other jars on its class path."""
    context: Any = type(spark.sparkContext)
    gateway = context._gateway
    gateway.shutdown()
    gateway.proc.stdin.close()
    gateway.proc.wait()
    context._gateway = context._jvm = None


def place(lake: Lake, name: str) -> Path:
    """Returns where a table of this name lies."""
    return lake.root / "warehouse" / "default" / name


def compare(lake: Lake, history: History) -> None:
    """Checks that miniyt reads each state of a table as its writer does, also under conditions."""
    for number, (snapshot, state) in enumerate([(0, history.now), *history.past.items()]):
        name = f"t{number}"
        lake.send("POST", "/v1/database/default/table", json.dumps(history.definition(state) | {"tableName": name}))
        assert lake.read(name, **({"snapshot_id": snapshot} if snapshot else {})) == state.rows, snapshot
    rows = history.now.rows
    for key, spelt in history.now.types.items():
        if "<" in spelt:
            continue
        for value in {row[key] for row in rows}:
            assert lake.read("t0", where={key: value}) == [row for row in rows if row[key] == value], (key, value)
    assert lake.query("SELECT count(*) AS n, min(id) AS low, max(id) AS high FROM t0") == [
        {"n": len(rows), "low": rows[0]["id"] if rows else None, "high": rows[-1]["id"] if rows else None}
    ]
