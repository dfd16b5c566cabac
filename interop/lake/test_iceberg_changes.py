"""PyIceberg and Spark read the Iceberg tables that miniyt's SQL changes, and Spark changes them in turn."""

# ruff: noqa: F811 (an imported fixture is named again as each test's parameter)

import os
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from iceberg_fixtures import delete_equal, session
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


@pytest.mark.skipif("MINIYT_SPARK_JARS" not in os.environ, reason="it needs Spark's jars")
def test_spark_and_miniyt_take_turns(lake):
    lake.query("""CREATE TABLE t PARTITIONED BY (city, bucket(1, id))
        TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read')
        AS SELECT i AS id, ['Oslo', 'Rome', NULL][i % 3 + 1] AS city, 0 AS n, (i * 0.25)::DECIMAL(20, 2) AS price,
            TIMESTAMP '2024-02-01 09:13:17.000001' AS moment, {name: 'n' || i, tags: ['a', NULL]} AS owner,
            'n' || i AS label
        FROM range(200) r(i)""")
    spark, theirs = session(lake.root / "warehouse"), "lake.default.t"
    want = dict.fromkeys(range(200), 0)

    def check():
        query = "SELECT id, n, CAST(price AS STRING) p, CAST(moment AS STRING) m, owner.name FROM {} ORDER BY id"
        rows = [(i, n, f"{i / 4:.2f}", "2024-02-01 09:13:17.000001", f"n{i}") for i, n in sorted(want.items())]
        assert [tuple(row) for row in spark.sql(query.format(theirs)).collect()] == rows
        assert [tuple(row.values()) for row in lake.query(query.format("t"))] == rows
        condition = "id BETWEEN 90 AND 120 AND price < 28 AND city = 'Oslo'"
        count = spark.sql(f"SELECT count(*) FROM {theirs} WHERE {condition}").collect()[0][0]
        assert count == len(want.keys() & range(90, 112, 3))

    def ours(statement):
        lake.query(statement.format("t"))

    def sparks(statement):
        spark.sql(statement.format(theirs))

    try:
        for run, divisor in ((ours, 7), (sparks, 11), (ours, 13)):
            run(f"DELETE FROM {{}} WHERE id % {divisor} = 1")
            run(f"UPDATE {{}} SET n = n + 1 WHERE id % {divisor} < 4")
            want = {i: n + (i % divisor < 4) for i, n in want.items() if i % divisor != 1}
            check()

        # Each engine may lose a race. Spark then fails, as its isolation asks, and miniyt runs the statement again.
        increment, committed = "UPDATE {} SET n = n + 1 WHERE id = 0", 0
        with ThreadPoolExecutor(1) as pool:
            for _ in range(4):
                running = pool.submit(sparks, increment)
                while not running.done():
                    ours(increment)
                    ours("CALL rewrite_data_files('{}')")
                    committed += 1
                    if committed % 6 == 0:
                        break
                failure = running.exception()
                assert failure is None or "ValidationException" in str(failure) or "CommitFailed" in str(failure)
                committed += failure is None
        want[0] += committed
        check()

        spark.sql("CALL lake.system.rewrite_manifests('default.t')")
        # The key is a whole column: Spark at times miscounts its own deletes by a member that a query does not read.
        delete_equal(spark, theirs, ["label"], [("n3",), ("n6",)], partition=("Oslo", 0))
        del want[3], want[6]
        ours("UPDATE {} SET n = -1 WHERE id < 10")
        want |= dict.fromkeys(want.keys() & range(10), -1)
        check()
        ours("CALL rewrite_data_files('{}')")
        ours(EXPIRE)
        check()
        assert spark.sql(f"SELECT * FROM {theirs}.delete_files").count() == 0
        assert spark.sql(f"SELECT * FROM {theirs}.files").count() == 3
        spark.sql("CALL lake.system.rewrite_data_files(table => 'default.t', options => map('rewrite-all', 'true'))")
        ours("DELETE FROM {} WHERE id > 150")
        want = {i: n for i, n in want.items() if i <= 150}
        check()
    finally:
        spark.stop()
