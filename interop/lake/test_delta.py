"""miniyt reads the Delta Lake tables of the package deltalake as it does, in every version."""

# ruff: noqa: F811 (an imported fixture is named again as each test's parameter)

from datetime import UTC, datetime

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from deltalake_histories import STORAGE, random_by_deltalake
from histories import History, State, compare, place

from lake_fixtures import SCHEMA, TYPES, Lake, by_id, lake, plain, sample  # noqa: F401


@pytest.mark.parametrize("seed", range(6))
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
