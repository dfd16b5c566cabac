"""miniyt reads the Delta Lake tables of Spark and deltalake as they do, in every version."""

# ruff: noqa: F811 (an imported fixture is named again as each test's parameter)

from collections.abc import Iterator
from datetime import UTC, datetime

import pytest
from delta_histories import BY_SPARK, delta_session, random_by_deltalake, random_by_spark
from deltalake import DeltaTable
from histories import compare, place
from pyspark.sql import SparkSession

from lake_fixtures import Lake, lake, plain  # noqa: F401


@pytest.fixture(scope="module")
def spark() -> Iterator[SparkSession]:
    with delta_session() as session:
        yield session


@pytest.mark.parametrize("seed", range(12))
def test_random_history_of_deltalake(lake: Lake, seed: int) -> None:
    history = random_by_deltalake(place(lake, "t"), seed)
    compare(lake, history)
    for commit in DeltaTable(history.folder).history():
        moment = plain(datetime.fromtimestamp(commit["timestamp"] / 1000, UTC))
        assert lake.read("t0", as_of=moment) == lake.read("t0", snapshot_id=commit["version"])


def test_log_that_deltalake_has_compacted_and_cleaned(lake: Lake) -> None:
    history = random_by_deltalake(place(lake, "t"), 1)
    table = DeltaTable(history.folder)
    table.alter.set_table_properties({"delta.logRetentionDuration": "interval 0 days"})
    table.compact_logs(1, table.version())
    table.create_checkpoint()
    table.cleanup_metadata()
    table.vacuum(0, dry_run=False, enforce_retention_duration=False)
    history.past.clear()
    compare(lake, history)
    with pytest.raises(RuntimeError, match="no such snapshot"):
        lake.read("t0", snapshot_id=1)


@pytest.mark.parametrize("write", BY_SPARK)
def test_feature_of_spark(lake: Lake, spark: SparkSession, write) -> None:
    compare(lake, write(spark, place(lake, "t")))


@pytest.mark.parametrize("seed", range(4))
def test_random_history_of_spark(lake: Lake, spark: SparkSession, seed: int) -> None:
    compare(lake, random_by_spark(spark, place(lake, "t"), seed))
