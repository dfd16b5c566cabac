"""miniyt reads Hudi tables as Spark does."""

# ruff: noqa: F811 (an imported fixture is named again as each test's parameter)

from collections.abc import Iterator

import pytest
from histories import compare, place
from hudi_histories import BY_SPARK, hudi_session, random_by_spark, table_versions
from pyspark.sql import SparkSession

from lake_fixtures import Lake, lake  # noqa: F401

each_version = pytest.mark.parametrize("version", table_versions())


@pytest.fixture(scope="module")
def spark() -> Iterator[SparkSession]:
    with hudi_session() as session:
        yield session


@each_version
@pytest.mark.parametrize("write", BY_SPARK)
def test_feature(lake: Lake, spark: SparkSession, write, version: int) -> None:
    compare(lake, write(spark, place(lake, "t"), version))


@each_version
def test_random_history(lake: Lake, spark: SparkSession, version: int) -> None:
    compare(lake, random_by_spark(spark, place(lake, "t"), version, seed=version))
