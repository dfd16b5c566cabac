"""What the tests of ORC share: their rows, and a check of what miniyt reads of a file."""

import os
import random
import subprocess
from pathlib import Path

import duckdb
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]
from orc_data import random_table

from lake_fixtures import by_id

ROWS = random_table(12_000, seed=2)
# The lake's JSON holds bytes as text.
TABLE = ROWS.set_column(ROWS.schema.get_field_index("raw"), "raw", ROWS["price"].cast(pa.string()).cast(pa.binary()))
TYPES = {
    "id": "BIGINT",
    "flag": "BOOLEAN",
    "tiny": "TINYINT",
    "small": "SMALLINT",
    "medium": "INT",
    "big": "BIGINT",
    "single": "FLOAT",
    "twice": "DOUBLE",
    "word": "STRING",
    "raw": "BYTES",
    "price": "DECIMAL(9,2)",
    "huge": "DECIMAL(38,10)",
    "born": "DATE",
    "seen": "TIMESTAMP",
    "tags": "ARRAY<string>",
    "rates": "MAP<string,decimal(18,4)>",
    "visit": "STRUCT<seen:timestamp,stops:array<struct<n:int,day:date>>>",
}
EXPECTED = by_id(TABLE)
# Each rules out most groups of rows, so the reader must seek in every column.
CONDITIONS = ["id BETWEEN 4321 AND 6001 OR id > 11990", "born > DATE '2106-11-01'", "price < -9990000", "twice > 16380"]


def miniyt(folder: Path, *args: str) -> None:
    subprocess.run([os.environ.get("MINIYT_BINARY", "miniyt"), *args], cwd=folder, check=True, timeout=300)


def query(folder: Path, sql: str) -> pa.Table:
    out = folder / "answer.parquet"
    out.unlink(missing_ok=True)
    miniyt(folder, "query", f"COPY ({sql}) TO '{out.name}'")
    return pq.read_table(out)


def check_file(path: Path, table: pa.Table, conditions: list[str]) -> None:
    for condition in ["true", *conditions]:
        ids = duckdb.from_arrow(table).filter(condition).select("id").order("id").to_arrow_table()["id"]
        answer = query(path.parent, f"SELECT * FROM '{path.name}' WHERE {condition} ORDER BY id")
        assert answer.cast(table.schema).equals(table.take(ids)), condition


def integers() -> pa.Table:
    """Returns stretches of repeats, steps, noise and outliers, of every width."""
    r = random.Random(3)
    values: list[int] = []
    while len(values) < 150_000:
        size, base = 2 ** r.randrange(53), r.choice([-1, 1]) * r.getrandbits(r.randrange(1, 62))
        length, shape = r.choice([1, 3, 9, 60, 700]), r.randrange(4)
        noise = [r.randrange(size) for _ in range(length)]
        outliers = [n if r.random() < 0.03 else n % 50 for n in noise]
        offsets = [[0] * length, [size * i for i in range(length)], noise, outliers][shape]
        values += [base + n for n in (sorted(offsets, reverse=r.random() < 0.5) if r.random() < 0.3 else offsets)]
    return pa.table({"id": range(len(values)), "n": values})
