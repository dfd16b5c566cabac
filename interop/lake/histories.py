"""What the tests of Delta Lake and Hudi share: a table that an outside tool wrote, and what that tool reads of it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lake_fixtures import Lake, column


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
