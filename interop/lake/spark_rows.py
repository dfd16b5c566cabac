"""The rows that Spark writes to Delta Lake and Hudi tables, and what it reads back."""

import re
from typing import Any

from histories import State
from pyspark.sql import DataFrame, Row

from lake_fixtures import by_id

# The value of each column in row `id`, in Spark's SQL.
VALUES = {
    "id": "id",
    "n": "cast(id * 7 % 11 - 5 AS int)",
    "name": "if(id % 5 = 4, null, concat('名 ', id % 3))",
    "cents": "cast((id - 6) * 1.01 AS decimal(9,2))",
    "huge": "cast(concat(if(id % 2 = 0, '-', ''), '1234567890123456789012345', id, '.0000000001') AS decimal(38,10))",
    "moment": "timestamp_micros((id - 3) * 40000000123457)",
    "point": "if(id % 7 = 6, null, named_struct('x', cast(id AS int), 'day', date_add(date'1969-12-30', int(id))))",
    "items": "array(named_struct('k', string(id), 'v', cast(id / 4 AS decimal(5,2))), null)",
    "tags": "map('a', named_struct('p', id, 'q', array(id, null)))",
    "city": "element_at(array('Oslo', 'São Paulo', 'Rome'), int(id % 3 + 1))",
}


def select(ids: range, values: dict[str, str]) -> str:
    """Returns a query for some rows."""
    columns = ", ".join(f"{value} AS {name}" for name, value in values.items())
    return f"SELECT {columns} FROM range({ids.start}, {ids.stop}, {ids.step}, 1)"


def unpack(value: Any) -> Any:
    """Turns what Spark collects into plain Python."""
    match value:
        case Row():
            return unpack(value.asDict())
        case dict():
            return {key: unpack(item) for key, item in value.items()}
        case list():
            return [unpack(item) for item in value]
        case bytearray():
            return bytes(value)
    return value


def state_of(frame: DataFrame) -> State:
    """Reads a table with Spark."""
    frame = frame.drop(*(name for name in frame.columns if name.startswith("_hoodie")))
    types = {}
    for name, spelt in frame.dtypes:
        spelt = spelt.replace("timestamp_ntz", "timestamp").replace("binary", "bytes")
        types[name] = re.sub(r"^\w+", lambda word: word[0].upper(), spelt)
    return State(types, by_id(unpack(frame.collect())))
