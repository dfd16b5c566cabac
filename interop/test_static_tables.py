"""The Python client writes and reads static tables."""

from typing import Optional

import pytest
import yt.wrapper as yt
from yt.wrapper.schema import Int32, OtherColumns, TableSchema

MILLION = 1_000_000


@yt.yt_dataclass
class Place:
    name: str
    height: Optional[Int32]  # noqa: UP045 (the client does not read the newer spelling)


@yt.yt_dataclass
class Trip:
    id: int
    price: float
    stops: list[Place]


@yt.yt_dataclass
class Reading:
    id: int
    value: float


@yt.yt_dataclass
class OnlyId:
    id: int
    rest: OtherColumns


def test_a_million_rows_with_ranges(yt_client):
    path = yt.TablePath("//tmp/t", sorted_by=["id"])
    yt_client.write_table(path, ({"id": i, "name": f"user-{i % 1000}"} for i in range(MILLION)))
    assert yt_client.row_count("//tmp/t") == MILLION
    assert sum(row["id"] for row in yt_client.read_table("//tmp/t")) == MILLION * (MILLION - 1) // 2

    by_key = yt.TablePath("//tmp/t", lower_key=[700_000], upper_key=[700_002], columns=["name"])
    assert list(yt_client.read_table(by_key)) == [{"name": "user-0"}, {"name": "user-1"}]
    assert [row["id"] for row in yt_client.read_table("//tmp/t[#999998:,5]")] == [999_998, 999_999, 5]


def test_a_million_dataclasses(yt_client):
    yt_client.write_table_structured("//tmp/t", Reading, (Reading(id=i, value=i / 2) for i in range(MILLION)))
    assert sum(row.value for row in yt_client.read_table_structured("//tmp/t", Reading)) == MILLION * (MILLION - 1) / 4
    assert list(yt_client.read_table_structured("//tmp/t[#10:#11]", Reading)) == [Reading(id=10, value=5.0)]


def test_nested_dataclasses(client):
    trips = [Trip(id=1, price=2.5, stops=[Place(name="Oslo", height=23), Place(name="Ur", height=None)])]
    client.write_table_structured("//tmp/t", Trip, trips)
    assert TableSchema.from_yson_type(client.get("//tmp/t/@schema")) == TableSchema.from_row_type(Trip)
    assert list(client.read_table_structured("//tmp/t", Trip)) == trips
    assert next(iter(client.read_table("//tmp/t")))["stops"][1] == {"name": "Ur", "height": None}
    assert [row.rest["price"] for row in client.read_table_structured("//tmp/t", OnlyId)] == [2.5]


def test_appends_and_parallel_transfers(miniyt):
    parallel = {"enable": True, "max_thread_count": 3}
    client = miniyt.client(
        read_parallel={**parallel, "data_size_per_thread": 1000}, write_parallel={**parallel, "unordered": False}
    )
    rows = [{"n": n} for n in range(2000)]
    client.write_table("//tmp/t", rows[:1500])
    client.write_table(yt.TablePath("//tmp/t", append=True), rows[1500:])
    assert list(client.read_table("//tmp/t")) == rows


def test_a_bad_row_names_itself_and_changes_nothing(client):
    client.create("table", "//tmp/t", attributes={"schema": [{"name": "n", "type": "int8"}]})
    client.write_table("//tmp/t", [{"n": 1}])
    with pytest.raises(yt.YtError) as failure:
        client.write_table("//tmp/t", [{"n": 2}, {"n": 300}])
    assert failure.value.contains_code(307)
    assert "row 1" in str(failure.value)
    assert list(client.read_table("//tmp/t")) == [{"n": 1}]


def test_the_other_table_commands(client):
    client.write_table(
        "<sorted_by=[part_index]>//tmp/a", [{"part_index": 0, "data": "ab"}, {"part_index": 1, "data": "c"}]
    )
    assert client.read_blob_table("//tmp/a", part_size=2).read() == b"abc"
    assert client.get_table_columnar_statistics(["//tmp/a{data}"])[0]["column_data_weights"] == {"data": 3}
    client.concatenate(["//tmp/a", "//tmp/a"], "//tmp/b")
    partitions = client.partition_tables(["//tmp/b"], data_weight_per_partition=20)
    assert [p["aggregate_statistics"]["row_count"] for p in partitions] == [2, 2]
    client.create("table", "//tmp/c")
    client.alter_table("//tmp/c", schema=[{"name": "k", "type": "string", "sort_order": "ascending"}])
    assert client.is_sorted("//tmp/c")


def test_the_command_line(cli):
    cli("write-table", "//tmp/t", "--format", "json", stdin='{"a":1,"b":"x"}\n{"a":2}\n')
    assert cli("read-table", "//tmp/t{a}[#1:]", "--format", "dsv") == "a=2\n"
