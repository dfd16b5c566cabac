"""Seeded tables for the tests of ORC and RCFILE, and the plain form in which their values are compared."""

import datetime
import decimal
import random
from typing import Any

import pyarrow as pa

MOMENT = pa.timestamp("us", "UTC")
SCHEMA = pa.schema(
    [
        ("id", pa.int64()),
        ("flag", pa.bool_()),
        ("tiny", pa.int8()),
        ("small", pa.int16()),
        ("medium", pa.int32()),
        ("big", pa.int64()),
        ("single", pa.float32()),
        ("twice", pa.float64()),
        ("word", pa.string()),
        ("raw", pa.binary()),
        ("price", pa.decimal128(9, 2)),
        ("huge", pa.decimal128(38, 10)),
        ("born", pa.date32()),
        ("seen", MOMENT),
        ("tags", pa.list_(pa.string())),
        ("rates", pa.map_(pa.string(), pa.decimal128(18, 4))),
        ("visit", pa.struct([("seen", MOMENT), ("stops", pa.list_(pa.struct([("n", pa.int32()), ("day", pa.date32())])))])),
    ]
)
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
WORDS = ["", "a", "two words", "表", "naïve ", "x" * 40]


def random_value(r: random.Random, kind: pa.DataType) -> Any:
    """Returns a value of a type, or None. Sizes vary widely, so that every encoding gets its turn."""
    if r.random() < 0.15:
        return None
    if pa.types.is_struct(kind):
        return {member.name: random_value(r, member.type) for member in kind}
    if pa.types.is_map(kind):
        return [(f"k{i}", random_value(r, kind.item_type)) for i in range(r.randrange(3))]
    if pa.types.is_list(kind):
        return [random_value(r, kind.value_type) for _ in range(r.choice([0, 2, 3]))]
    return random_scalar(r, kind)


def random_scalar(r: random.Random, kind: pa.DataType) -> Any:
    if pa.types.is_boolean(kind):
        return r.random() < 0.5
    if pa.types.is_integer(kind):
        bits = r.randrange(kind.bit_width)
        return r.randrange(-(2**bits), 2**bits)
    if pa.types.is_floating(kind):
        return r.randrange(-(2**20), 2**20) / 64
    if pa.types.is_decimal(kind):
        limit = 10 ** r.randint(1, kind.precision)
        return decimal.Decimal(f"{r.randrange(1 - limit, limit)}e-{kind.scale}")
    if pa.types.is_date(kind):
        return EPOCH.date() + datetime.timedelta(days=r.randrange(-25_000, 50_000))
    if pa.types.is_timestamp(kind):
        fraction = r.choice([0, 500_000, r.randrange(1000), r.randrange(1_000_000)])
        return EPOCH + datetime.timedelta(seconds=r.randrange(-(2 * 10**9), 5 * 10**9), microseconds=fraction)
    return r.choice(WORDS) if pa.types.is_string(kind) else r.randbytes(r.randint(1, 6))


def random_table(rows: int, seed: int = 1) -> pa.Table:
    """Returns rows of SCHEMA, whose ids count from 0."""
    r = random.Random(seed)
    columns = {f.name: [random_value(r, f.type) for _ in range(rows)] for f in SCHEMA}
    return pa.table(columns | {"id": range(rows)}, schema=SCHEMA)


def runs_table(rows: int) -> pa.Table:
    """Returns numbers in each kind of run, and strings with and without a dictionary. Go's tests repeat the formulas."""
    ids = range(rows)
    return pa.table(
        {
            "id": ids,
            "repeated": [i // 7 for i in ids],
            "falling": [-i * i for i in ids],
            "patched": [2**40 + i if i % 100 == 99 else i * 7 % 13 - 5 for i in ids],
            "sparse": [None if i % 3 == 0 or i // 1000 == 2 else i % 5 == 0 for i in ids],
            "coded": [f"c{i // 900}" for i in ids],
            "pairs": [[i % 4] * (i % 3) for i in ids],
        }
    )


def plain(value: Any) -> Any:
    """Returns a value as JSON can hold it: composites are lists, and what is not a number is text."""
    if isinstance(value, dict):
        return [plain(member) for member in value.values()]
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None).isoformat(" ", "microseconds")
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    return value.hex() if isinstance(value, bytes) else value
