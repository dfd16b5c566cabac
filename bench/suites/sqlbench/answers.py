"""Compares miniyt's JSON with DuckDB's Python values.

A string of ours is a str, or bytes where it came over HTTP. A number with a point is a Decimal.
"""

import datetime as dt
import json
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

Row = Sequence[Any]
Rows = Sequence[Row]

# DuckDB under miniyt's rules.
DIALECT = (
    "SET integer_division = true; SET default_null_order = 'nulls_first_on_asc_last_on_desc'; SET TimeZone = 'UTC'"
)
EPOCH = dt.datetime(1970, 1, 1)
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def parse(text: str) -> list[list[Any]]:
    """Reads JSON Lines as rows, and keeps every digit of their numbers."""
    return [list(json.loads(line, parse_float=Decimal).values()) for line in text.split("\n") if line]


def to_number(value: Any, model: int | float | Decimal) -> Decimal:
    """Reads a JSON number, a number in text, or YT's binary decimal, which must have the model's scale."""
    if type(value) in (int, float, Decimal):
        return Decimal(value)
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    if NUMBER.fullmatch(text):
        return Decimal(text)
    if isinstance(model, Decimal) and len(text) in (4, 8, 16, 32):
        unscaled = int.from_bytes(text.encode("latin-1"), "big") - (1 << 8 * len(text) - 1)
        return Decimal(f"{unscaled}E{model.as_tuple().exponent}")
    raise ValueError(f"{value!r} is not a number")


def to_moment(value: Any, model: dt.date) -> dt.datetime:
    """Reads ISO text, or a count of days or microseconds. A date stands for its midnight."""
    if type(value) is int:
        in_days = not isinstance(model, dt.datetime) or abs(value) < 1_000_000
        return EPOCH + (dt.timedelta(days=value) if in_days else dt.timedelta(microseconds=value))
    text = value.decode() if isinstance(value, bytes) else value
    return dt.datetime.fromisoformat(text.removesuffix("Z"))


def convert(value: Any, model: Any) -> Any:
    """Gives a value of ours the type of DuckDB's model. One that cannot have it is left as it is."""
    try:
        if isinstance(model, float):
            return float(to_number(value, model))
        if type(model) in (int, Decimal):
            return to_number(value, model)
        if isinstance(model, dt.date):
            moment = to_moment(value, model)
            return moment if isinstance(model, dt.datetime) or moment.time() != dt.time() else moment.date()
        if isinstance(model, dt.timedelta):
            return dt.timedelta(microseconds=value)
        return value.decode() if isinstance(value, bytes) else value
    except (TypeError, ValueError, AttributeError, OverflowError):
        return value


def equal(ours: Any, theirs: Any) -> bool:
    """Doubles may differ in the tenth digit. All else is exact."""
    if isinstance(theirs, (list, tuple)):
        return isinstance(ours, list) and len(ours) == len(theirs) and all(map(equal, ours, theirs))
    if isinstance(theirs, dict):
        return isinstance(ours, dict) and ours.keys() == theirs.keys() and all(equal(ours[k], theirs[k]) for k in ours)
    ours = convert(ours, theirs)
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-9) or (math.isnan(ours) and math.isnan(theirs))
    return isinstance(ours, bool) == isinstance(theirs, bool) and bool(ours == theirs)


def difference(ours: Rows, theirs: Rows) -> str:
    """Describes the first difference, or returns '' if there is none."""
    if len(ours) != len(theirs):
        return f"{len(ours)} rows, not {len(theirs)}"
    for number, (row, wanted) in enumerate(zip(ours, theirs, strict=True), 1):
        if len(row) != len(wanted):
            return f"{len(row)} columns, not {len(wanted)}"
        for column, (value, model) in enumerate(zip(row, wanted, strict=True), 1):
            if not equal(value, model):
                return f"row {number}, column {column} is {convert(value, model)!s:.60}, not {model!s:.60}"
    return ""


def difference_in_any_order(ours: Rows, theirs: Rows) -> str:
    models = [next((value for value in column if value is not None), None) for column in zip(*theirs, strict=True)]

    def rank(value: Any) -> tuple[int, Any]:
        if isinstance(value, float):
            return 0, float(f"{value:.9g}")
        return (0, value) if isinstance(value, (int, Decimal)) else (1, str(value))

    return difference(
        sorted(ours, key=lambda row: [rank(convert(*pair)) for pair in zip(row, models, strict=False)]),
        sorted(theirs, key=lambda row: [rank(value) for value in row]),
    )
