"""Starts Spark. `interop/run spark` installs it, and names the folder of its jars in MINIYT_SPARK_JARS."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession


def jars(pattern: str) -> list[Path]:
    """Returns the installed jars that match a pattern."""
    found = sorted(Path(os.environ["MINIYT_SPARK_JARS"]).glob(pattern))
    if not found:
        raise FileNotFoundError(f"MINIYT_SPARK_JARS has no {pattern}")
    return found


@contextmanager
def session(pattern: str, settings: dict[str, str]) -> Iterator[SparkSession]:
    """Runs a small Spark on loopback and in UTC, with the jars that match a pattern. One runs at a time."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", TZ="UTC", AWS_EC2_METADATA_DISABLED="true")
    time.tzset()
    with tempfile.TemporaryDirectory() as scratch:
        java = f"-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.timezone=UTC -Dderby.system.home={scratch}"
        common = {
            "spark.driver.extraClassPath": os.pathsep.join(map(str, jars(pattern))),
            "spark.driver.extraJavaOptions": java,
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.adaptive.enabled": "false",
            "spark.sql.codegen.wholeStage": "false",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.warehouse.dir": f"{scratch}/warehouse",
        }
        spark = SparkSession.Builder().master("local[1]").config(map=common | settings).getOrCreate()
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


def iceberg_session(settings: dict[str, str]) -> AbstractContextManager[SparkSession]:
    """Runs a Spark that has Iceberg."""
    extensions = {"spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"}
    return session("iceberg-*.jar", extensions | settings)


def iceberg_catalog(name: str, options: dict[str, str]) -> dict[str, str]:
    """Returns the settings of an Iceberg catalog that sees other writers' commits at once."""
    prefix = f"spark.sql.catalog.{name}"
    settings = {f"{prefix}.{key}": value for key, value in (options | {"cache-enabled": "false"}).items()}
    return settings | {prefix: "org.apache.iceberg.spark.SparkCatalog"}


def hadoop_catalog(warehouse: Path) -> dict[str, str]:
    """Returns the settings of an Iceberg catalog named lake, which is only a folder."""
    return iceberg_catalog("lake", {"type": "hadoop", "warehouse": str(warehouse)})
