"""miniyt reads the Delta Lake tables of Spark and deltalake as they do, in every version."""

# ruff: noqa: F811 (an imported fixture is named again as each test's parameter)

import base64
import json
import shutil
import string
from collections.abc import Iterator
from datetime import UTC, datetime

import pyarrow as pa
import pytest
from delta_histories import BY_SPARK, STORAGE, VECTORS, Table, delta_session, random_by_deltalake, random_by_spark
from deltalake import DeltaTable, write_deltalake
from histories import VALUES, History, State, compare, place
from pyspark.sql import SparkSession

from lake_fixtures import SCHEMA, TYPES, Lake, by_id, lake, plain, sample  # noqa: F401

Z85 = bytes.maketrans(
    f"{string.digits}{string.ascii_uppercase}{string.ascii_lowercase}!#$%&()*+-;<=>?@^_`{{|}}~".encode(),
    f"{string.digits}{string.ascii_letters}.-:+=^!/*?&<>()[]{{}}@%$#".encode(),
)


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


@pytest.mark.parametrize("mapping", ["none", "name", "id"])
def test_partitions_of_deltalake(lake: Lake, mapping: str) -> None:
    folder, rows = place(lake, "t"), pa.Table.from_pylist([sample(i) for i in range(10)], SCHEMA)
    keys = [name for name, spelt in TYPES.items() if "<" not in spelt and name not in ("id", "mills")]
    write_deltalake(folder, rows[:5], partition_by=keys, configuration={"delta.columnMapping.mode": mapping})
    DeltaTable(folder).create_checkpoint()
    write_deltalake(folder, rows[5:], mode="append")
    compare(lake, History(folder, STORAGE, State(TYPES, by_id(rows)), keys))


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


@pytest.mark.parametrize("kind", ["i", "p"])
def test_vectors_that_spark_reads_but_does_not_write(lake: Lake, spark: SparkSession, kind: str) -> None:
    written = Table(spark, place(lake, "written"), VALUES, [])
    written.create(range(9), VECTORS)
    written.run("DELETE FROM @ WHERE id % 4 = 0")
    folder = shutil.copytree(written.folder, place(lake, "t"), ignore=shutil.ignore_patterns("*.crc"))
    commit, blob = folder / "_delta_log" / f"{1:020}.json", next(folder.glob("deletion_vector_*"))
    actions = [json.loads(line) for line in commit.read_text().splitlines()]
    vector = next(action["add"]["deletionVector"] for action in actions if "add" in action)
    vector |= {"storageType": kind, "pathOrInlineDv": blob.as_uri()}
    if kind == "i":
        data = blob.read_bytes()[vector.pop("offset") + 4 :][: vector["sizeInBytes"]]
        vector["pathOrInlineDv"] = base64.b85encode(data, pad=True).translate(Z85).decode()
    commit.write_text("".join(json.dumps(action) + "\n" for action in actions))
    history = Table(spark, folder, VALUES, []).history()
    assert len(history.now.rows) == 6
    compare(lake, history)


@pytest.mark.parametrize("seed", range(4))
def test_random_history_of_spark(lake: Lake, spark: SparkSession, seed: int) -> None:
    compare(lake, random_by_spark(spark, place(lake, "t"), seed))
