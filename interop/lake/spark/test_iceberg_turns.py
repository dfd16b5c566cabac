"""Spark and miniyt change one Iceberg folder in turn, with no catalog between them."""

# ruff: noqa: F811 (an imported fixture is named again as each test's parameter)

from concurrent.futures import ThreadPoolExecutor

import pytest
from iceberg_fixtures import delete_equal
from spark_session import hadoop_catalog, iceberg_session

from lake_fixtures import lake  # noqa: F401


@pytest.fixture
def spark(lake):
    with iceberg_session(hadoop_catalog(lake.root / "warehouse")) as session:
        yield session


def test_spark_and_miniyt_take_turns(lake, spark):
    lake.query("""CREATE TABLE t PARTITIONED BY (city, bucket(1, id))
        TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read')
        AS SELECT i AS id, ['Oslo', 'Rome', NULL][i % 3 + 1] AS city, 0 AS n, (i * 0.25)::DECIMAL(20, 2) AS price,
            TIMESTAMP '2024-02-01 09:13:17.000001' AS moment, {name: 'n' || i, tags: ['a', NULL]} AS owner,
            'n' || i AS label
        FROM range(200) r(i)""")
    theirs = "lake.default.t"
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
    ours("CALL expire_snapshots('{}', TIMESTAMP '2999-01-01 00:00:00')")
    check()
    assert spark.sql(f"SELECT * FROM {theirs}.delete_files").count() == 0
    assert spark.sql(f"SELECT * FROM {theirs}.files").count() == 3
    spark.sql("CALL lake.system.rewrite_data_files(table => 'default.t', options => map('rewrite-all', 'true'))")
    ours("DELETE FROM {} WHERE id > 150")
    want = {i: n for i, n in want.items() if i <= 150}
    check()
