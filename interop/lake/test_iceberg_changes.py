"""PyIceberg reads the Iceberg tables that miniyt's SQL changes."""

# ruff: noqa: F811 (an imported fixture is named again as each test's parameter)

from decimal import Decimal

import pytest
from pyiceberg.table import StaticTable

from lake_fixtures import TYPES, by_id, column, lake, sample  # noqa: F401

ROWS = [sample(i) for i in range(60)]
EXPIRE = "CALL expire_snapshots('t', TIMESTAMP '2999-01-01 00:00:00')"


def filled(lake, partitions):
    folder = lake.create("t", TYPES, partitions, "MANAGED", dataLakeType="iceberg")
    for first in range(0, len(ROWS), 20):
        lake.append("t", ROWS[first : first + 20])
    return folder


@pytest.mark.parametrize(
    ("source", "function", "parameter"),
    [("id", "bucket", 2), ("name", None, 0), ("moment", "month", 0), ("cents", "truncate", 5000), ("ratio", "", 0)],
)
def test_pyiceberg_reads_our_changes(lake, source, function, parameter):
    partition = column(source, TYPES[source]) | {"function": function, "functionParameter": parameter}
    folder = filled(lake, [] if function == "" else [partition])
    want = {row["id"]: dict(row) for row in ROWS}

    def check():
        assert by_id(StaticTable.from_metadata(str(folder)).scan().to_arrow()) == by_id(list(want.values()))

    for divisor in (7, 4):
        lake.query(f"DELETE FROM t WHERE id % {divisor} = 1")
        want = {i: row for i, row in want.items() if i % divisor != 1}
        check()
    lake.query("UPDATE t SET name = 'moved', cents = 99.5 WHERE id % 3 = 0")
    for i in want.keys() & range(0, 60, 3):
        want[i] |= {"name": "moved", "cents": Decimal("99.50")}
    check()
    for statement in ("CALL rewrite_data_files('t')", EXPIRE):
        lake.query(statement)
        check()
    table = StaticTable.from_metadata(str(folder))
    assert table.current_snapshot().summary["total-records"] == str(len(want))
    assert not any(task.delete_files for task in table.scan().plan_files())


def test_pyiceberg_prunes_by_our_statistics(lake):
    table = StaticTable.from_metadata(str(filled(lake, [])))
    for condition, holds in {
        "id >= 40": lambda r: r["id"] >= 40,
        "small < -39": lambda r: r["small"] < -39,
        "ratio > 14.25": lambda r: r["ratio"] > 14.25,
        "score < -18.5": lambda r: r["score"] < -18.5,
        "cents > 58.00": lambda r: r["cents"] > 58,
        "huge >= 1000000000000000000000000058.0000000001": lambda r: r["id"] == 58,
    }.items():
        scan, want = table.scan(condition), [r for r in ROWS if r["name"] and holds(r)]
        got = [r for r in by_id(scan.to_arrow()) if r["name"]]
        assert (len(list(scan.plan_files())), got) == (1, by_id(want)), condition
    for condition in ("name > '名 3'", "day < '1968-01-28'", "moment > '1971-03-01T00:00:00'", "id IS NULL"):
        assert not list(table.scan(condition).plan_files()), condition
