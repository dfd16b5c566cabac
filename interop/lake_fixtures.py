"""A server whose warehouse the test can see, and rows of every type, for the tests of lake data."""

import json
import re
import urllib.error
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]
import pytest

from miniyt_pytest import serve

Row = dict[str, Any]

COLUMNS = {
    "id": ("BIGINT", pa.int64()),
    "small": ("INT", pa.int32()),
    "ratio": ("FLOAT", pa.float32()),
    "score": ("DOUBLE", pa.float64()),
    "flag": ("BOOLEAN", pa.bool_()),
    "name": ("STRING", pa.string()),
    "blob": ("BYTES", pa.binary()),
    "cents": ("DECIMAL(9,2)", pa.decimal128(9, 2)),
    "mills": ("DECIMAL(18,3)", pa.decimal128(18, 3)),
    "huge": ("DECIMAL(38,10)", pa.decimal128(38, 10)),
    "day": ("DATE", pa.date32()),
    "moment": ("TIMESTAMP", pa.timestamp("us")),
    "lists": ("ARRAY<array<int>>", pa.list_(pa.list_(pa.int32()))),
    "tags": ("MAP<string,decimal(9,2)>", pa.map_(pa.string(), pa.decimal128(9, 2))),
    "point": (
        "STRUCT<y:timestamp,x:array<string>>",
        pa.struct([("y", pa.timestamp("us")), ("x", pa.list_(pa.string()))]),
    ),
}
TYPES = {name: spelt for name, (spelt, _) in COLUMNS.items()}
SCHEMA = pa.schema([(name, arrow) for name, (_, arrow) in COLUMNS.items()])


def sample(i: int) -> Row:
    """Returns row i. Every fifth has only nulls besides its id."""
    if i % 5 == 4:
        return dict.fromkeys(COLUMNS) | {"id": i}
    sign, moment = (-1) ** i, datetime(1968 + i % 4, 1 + i % 2, 28, i % 3, 59, 59, 999_000 + i % 1000)
    return {
        "id": i,
        "small": sign * i,
        "ratio": i / 4,
        "score": sign * i / 3,
        "flag": i % 3 == 0,
        "name": f"名 {i % 3}/=%",
        "blob": bytes([i % 7, 65]),
        "cents": Decimal(sign * 101 * i).scaleb(-2),
        "mills": Decimal(f"{sign * 999_999_999_999_999}.001"),
        "huge": Decimal(f"{sign * (10**27 + i)}.0000000001"),
        "day": moment.date(),
        "moment": moment,
        "lists": [[], [[i, None], None, []]][i % 2],
        "tags": [{}, {"a": Decimal("-0.05"), "b": None}][i % 3 > 0],
        "point": {"y": moment, "x": [None, ["p", None]][i % 2]},
    }


def plain(value: Any) -> Any:
    """Spells a value as the lake's commands do in JSON."""
    match value:
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list():
            return [plain(item) for item in value]
        case datetime():
            return value.replace(tzinfo=None).isoformat(timespec="microseconds").rstrip("0").rstrip(".") + "Z"
        case date():
            return f"{value}T00:00:00Z"
        case Decimal():
            return f"{value:f}"
        case bytes():
            return value.decode()
    return value


def by_id(rows: Any) -> list[Row]:
    """Returns rows, or those of an Arrow table, spelt plainly and in order."""
    if isinstance(rows, pa.Table):
        rows = rows.to_pylist(maps_as_pydicts="strict")
    return sorted(map(plain, rows), key=lambda row: row["id"])


def column(name: str, spelt: str) -> Row:
    """Returns a column of the REST API from its type in Hive's spelling."""
    fields = {"name": name, "type": re.split(r"[<(]", spelt)[0], "nullable": True}
    if digits := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", spelt):
        return fields | {"precision": int(digits[1]), "scale": int(digits[2])}
    return fields | {"complexTypeDetail": spelt} if "<" in spelt else fields


@dataclass(frozen=True)
class Lake:
    """The default database of a running server."""

    url: str
    root: Path

    def send(self, method: str, path: str, body: str | None = None, **headers: str) -> str:
        data = None if body is None else body.encode()
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        request = urllib.request.Request(self.url + path, data, named, method=method)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
                return str(response.read().decode())
        except urllib.error.HTTPError as error:
            raise RuntimeError(error.read().decode()) from None

    def command(self, method: str, name: str, rows: list[Row] | None = None, **parameters: Any) -> list[Any]:
        utf8 = {"$value": "json", "$attributes": {"encode_utf8": False}}
        body = None if rows is None else "".join(json.dumps(plain(row)) + "\n" for row in rows)
        header = json.dumps(parameters | {"input_format": utf8, "output_format": utf8}, ensure_ascii=False)
        # In a header, each character of a JSON string stands for one byte.
        header = json.dumps(json.loads(header.encode().decode("latin-1")))
        answer = self.send(method, f"/api/v4/{name}", body, X_YT_Parameters=header)
        return [json.loads(line) for line in answer.splitlines()]

    def create(self, name: str, types: dict[str, str], partitions: list[Row], kind: str, **storage: str) -> Path:
        """Creates a table, and returns its folder."""
        table = {
            "tableName": name,
            "tableType": kind,
            "storage": {"format": "PARQUET", "locationId": "main", **storage},
            "columns": [column(*pair) for pair in types.items()],
            "partitions": partitions,
        }
        self.send("POST", "/v1/database/default/table", json.dumps(table))
        return self.root / "warehouse" / "default" / name

    def append(self, table: str, rows: list[Row]) -> Row:
        return dict(self.command("PUT", "append_lake_table", rows, table=table)[0])

    def read(self, table: str, **parameters: Any) -> list[Row]:
        return by_id(self.command("GET", "read_lake_table", table=table, **parameters))

    def query(self, sql: str) -> list[Row]:
        return self.command("POST", "execute_sql", [], query=sql)


@pytest.fixture
def lake(tmp_path: Path) -> Iterator[Lake]:
    with serve("--warehouse", str(tmp_path / "warehouse"), "--lake-root", str(tmp_path)) as cluster:
        yield Lake(cluster.url, tmp_path)
