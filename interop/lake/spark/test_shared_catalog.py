"""Spark and miniyt share tables through the REST catalog."""

import uuid

import pytest
from rest_site import STORAGES, running_site
from spark_session import iceberg_catalog, iceberg_session

from lake_fixtures import TYPES, by_id, column, sample

ROWS = [sample(i) for i in range(10)]


@pytest.fixture(scope="module")
def session():
    with iceberg_session({}) as started:
        yield started


@pytest.fixture(scope="module", params=STORAGES)
def site(request, tmp_path_factory):
    with running_site(request.param, tmp_path_factory.mktemp("site")) as running:
        yield running


@pytest.fixture(scope="module")
def sql(session, site):
    """Runs a statement with miniyt as the catalog and shop as the namespace, and returns its rows."""
    name = f"miniyt_{uuid.uuid4().hex}"
    for key, value in iceberg_catalog(name, {"type": "rest", "uri": site.uri} | site.storage).items():
        session.conf.set(key, value)
    session.sql(f"CREATE NAMESPACE {name}.shop COMMENT 'The shop'")
    session.sql(f"USE {name}.shop")
    return lambda statement: [tuple(row) for row in session.sql(statement).collect()]


def ours(site, statement):
    return [tuple(row.values()) for row in site.lake.query(statement)]


def test_spark_creates_writes_and_evolves(site, sql):
    sql("""CREATE TABLE orders (id INT NOT NULL, Buyer STRING COMMENT 'Who', at TIMESTAMP, junk STRING,
        ship STRUCT<city: STRING, zip: INT>) USING iceberg PARTITIONED BY (days(at), bucket(4, id))
        COMMENT 'Orders' TBLPROPERTIES ('tier' = 'gold')""")
    sql("INSERT INTO orders VALUES (1, 'ann', TIMESTAMP '2024-02-01 09:00:00', 'x', struct('Oslo', 150))")
    row = {"id": 2, "buyer": "bob", "at": "2024-02-02T10:00:00Z", "junk": "y", "ship": {"city": "Lima", "zip": 1}}
    site.lake.append("shop.orders", [row])
    for change in (
        "DROP COLUMN junk",
        "RENAME COLUMN Buyer TO customer",
        "RENAME COLUMN ship.city TO town",
        "ALTER COLUMN id TYPE BIGINT",
        "ADD COLUMN price DECIMAL(9, 2) COMMENT 'Net'",
        "DROP PARTITION FIELD bucket(4, id)",
        "ADD PARTITION FIELD truncate(1, customer)",
        "WRITE ORDERED BY id",
    ):
        sql(f"ALTER TABLE orders {change}")
    defined = site.definition("shop.orders")
    assert site.columns("shop.orders") == [
        "id BIGINT",
        "customer STRING",
        "at TIMESTAMP",
        "ship struct<town:string,zip:int>",
        "price DECIMAL",
    ]
    assert [(p["name"], p["function"]) for p in defined["partitions"]] == [("at", "day"), ("customer", "truncate")]
    assert (defined["description"], defined["properties"]["tier"]) == ("Orders", "gold")
    assert [c["description"] for c in defined["columns"]] == ["", "Who", "", "", "Net"]

    defined["columns"].append(column("note", "STRING"))
    site.redefine("shop.orders", defined)
    site.lake.append("shop.orders", [{"id": 2**40, "customer": "cy", "price": "1.50", "note": "new"}])
    sql("INSERT INTO orders VALUES (4, 'di', NULL, NULL, 2, 'theirs')")
    want = [(1, "ann", "Oslo", None), (2, "bob", "Lima", None), (4, "di", None, "theirs"), (2**40, "cy", None, "new")]
    assert sql("SELECT id, customer, ship.town, note FROM orders ORDER BY id") == want
    read = site.lake.read("shop.orders")
    assert [(r["id"], r["customer"], (r["ship"] or {}).get("town"), r["note"]) for r in read] == want
    assert sql("SELECT id FROM orders WHERE at = TIMESTAMP '2024-02-02 10:00:00'") == [(2,)]
    assert sql("SELECT count(*) FROM shop.orders.snapshots") == [(4,)]


def test_spark_takes_over_miniyts_table(site, sql):
    site.lake.create("wide", TYPES, [column("name", "STRING")], "MANAGED", dataLakeType="iceberg")
    assert sql("SELECT count(*) FROM default.wide") == [(0,)]
    site.lake.append("wide", ROWS)
    sql("CREATE TABLE copy USING iceberg AS SELECT * FROM default.wide")
    assert site.lake.read("shop.copy") == by_id(ROWS)
    sql("UPDATE default.wide SET small = 100 WHERE id = 1")
    sql("DELETE FROM default.wide WHERE id > 2")
    site.lake.append("wide", [{"id": 50}])
    sql("CALL system.rewrite_manifests('default.wide')")
    sql("CALL system.expire_snapshots('default.wide', TIMESTAMP '2999-01-01 00:00:00')")
    site.lake.append("wide", [{"id": 51}])
    statement = "SELECT id, small FROM default.wide ORDER BY id"
    assert sql(statement) == ours(site, statement) == [(0, 0), (1, 100), (2, 2), (50, None), (51, None)]


def test_replace_rename_and_drop(site, sql):
    sql("CREATE TABLE a USING iceberg AS SELECT 1 AS id, 'x' AS name")
    sql("CREATE OR REPLACE TABLE a USING iceberg PARTITIONED BY (name) AS SELECT 'two' AS id, 2.5D AS score, 7 AS name")
    assert site.columns("shop.a") == ["id STRING", "score DOUBLE", "name INT"]
    sql("ALTER TABLE shop.a RENAME TO default.b")
    site.lake.append("b", [{"id": "three", "name": 8}])
    statement = "SELECT id, name FROM default.b ORDER BY name"
    assert sql(statement) == ours(site, statement) == [("two", 7), ("three", 8)]
    sql("DROP TABLE default.b PURGE")
    assert sql("SHOW TABLES IN default LIKE 'b'") == []


def test_racing_writers_lose_nothing(site, sql):
    sql("CREATE TABLE race (id BIGINT) USING iceberg TBLPROPERTIES ('commit.retry.num-retries' = '50')")
    with site.appending("shop.race", 5, 100) as appended:
        for i in range(5):
            sql(f"INSERT INTO race VALUES ({i})")
    statement = "SELECT id FROM shop.race ORDER BY id"
    assert sql(statement) == ours(site, statement) == [(i,) for i in (*range(5), *appended)]
