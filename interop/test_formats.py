"""The Python client's own parsers and writers agree with the server's formats."""

import typing

import pytest
import yt.wrapper as yt
from yt.wrapper.schema import Int8, OtherColumns, Uint16, YsonBytes

ROWS = [{"key": "a b", "subkey": "", "value": "x=y"}, {"key": "k", "subkey": "s", "value": "back\\slash"}]


@pytest.mark.parametrize(
    "spec",
    [
        "yson",
        "<format=pretty>yson",
        "json",
        "dsv",
        "<columns=[key;subkey;value]>schemaful_dsv",
    ],
)
def test_rows_cross_in_either_direction(client, spec):
    client.write_table("//tmp/t", ROWS, format=spec)
    assert list(client.read_table("//tmp/t")) == ROWS
    assert list(client.read_table("//tmp/t", format=spec)) == ROWS


@pytest.mark.parametrize("lenval", [False, True])
def test_yamr_records(client, lenval):
    yamr = yt.YamrFormat(has_subkey=True, lenval=lenval)
    records = [yt.Record(row["key"], row["subkey"], row["value"]) for row in ROWS]
    client.write_table("//tmp/t", records, format=yamr)
    assert list(client.read_table("//tmp/t")) == ROWS
    assert list(client.read_table("//tmp/t", format=yamr)) == records


@yt.yt_dataclass
class Point:
    x: Int8
    label: typing.Optional[str]  # noqa: UP045 (the client understands only this spelling)


@yt.yt_dataclass
class Shape:
    id: Uint16
    ratio: float
    closed: bool
    points: typing.List[Point]  # noqa: UP006
    centre: typing.Optional[Point]  # noqa: UP045
    sizes: typing.Dict[str, typing.Tuple[int, bytes]]  # noqa: UP006
    extra: typing.Optional[YsonBytes]  # noqa: UP045


@yt.yt_dataclass
class OnlyX:
    x: Int8


@yt.yt_dataclass
class Outline:
    points: typing.List[OnlyX]  # noqa: UP006
    rest: OtherColumns


SHAPES = [
    Shape(1, 0.5, True, [Point(-1, "é"), Point(2, None)], Point(0, "o"), {"a": (1, b"\xff")}, b"[]"),
    Shape(65535, -2.0, False, [], None, {}, None),
]


def test_dataclasses_with_composite_fields(client):
    client.write_table_structured("//tmp/t", Shape, SHAPES)
    assert list(client.read_table_structured("//tmp/t", Shape)) == SHAPES
    assert next(client.read_table("//tmp/t{centre}")) == {"centre": {"x": 0, "label": "o"}}


def test_a_narrower_dataclass_gets_the_rest_as_other_columns(client):
    client.write_table_structured("//tmp/t", Shape, SHAPES)
    first = next(iter(client.read_table_structured("//tmp/t", Outline)))
    assert first.points == [OnlyX(-1), OnlyX(2)]
    assert first.rest["centre"] == {"x": 0, "label": "o"}


def test_skiff_rows_know_their_place(client):
    client.write_table_structured("//tmp/t", Shape, SHAPES)
    rows = client.read_table_structured("//tmp/t[#1:,:#2]", Shape).with_context()
    assert [(context.get_range_index(), context.get_row_index()) for _, context in rows] == [(0, 1), (1, 0), (1, 1)]


def test_the_command_line_converts_between_formats(cli):
    cli("write-table", "//tmp/t", "--format", "dsv", stdin="id=1\tname=first\n")
    assert cli("read-table", "//tmp/t", "--format", "<columns=[name;id]>schemaful_dsv") == "first\t1\n"
