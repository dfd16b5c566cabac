"""Arrow tables, jobs and files, against PyArrow and the Python client's Parquet and ORC commands."""

import datetime
import decimal
import io
import json
import os
import subprocess
import uuid

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest
import yt.wrapper as yt
from yt import yson

MOMENT = datetime.datetime(2024, 3, 1, 12, 30, 15, 250)
COMPLEX = "<enable_complex_types=%true>arrow"


@pytest.fixture
def miniyt_flags():
    return ["--shell-jobs"]


def optional(item):
    return {"type_name": "optional", "item": item}


def listed(item):
    return {"type_name": "list", "item": item}


def struct(**members):
    return {"type_name": "struct", "members": [{"name": name, "type": t} for name, t in members.items()]}


def create(client, path, **types):
    client.create("table", path, attributes={"schema": [{"name": name, "type_v3": t} for name, t in types.items()]})


def streams(data):
    source, tables = pa.BufferReader(data), []
    while source.tell() < len(data):
        tables.append(pa.ipc.open_stream(source).read_all())
        tables[-1].validate(full=True)
    return tables


def read(client, path, spec="arrow", **options):
    (table,) = streams(client.read_table(path, format=spec, raw=True, **options).read())
    return table


def encoded(table, new=pa.ipc.new_stream, **options):
    out = io.BytesIO()
    with new(out, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=2)
    return out.getvalue()


def write(client, path, data, spec="arrow"):
    client.write_table(path, io.BytesIO(data), format=spec, raw=True)


SCALARS = {  # the type of a column: its value in YSON, its Arrow type, and its value there
    "int8": (-8, pa.int8(), -8),
    "int16": (-300, pa.int16(), -300),
    "int32": (-70000, pa.int32(), -70000),
    "int64": (-(2**63), pa.int64(), -(2**63)),
    "uint8": (255, pa.uint8(), 255),
    "uint16": (65535, pa.uint16(), 65535),
    "uint32": (2**32 - 1, pa.uint32(), 2**32 - 1),
    "uint64": (2**64 - 1, pa.uint64(), 2**64 - 1),
    "float": (1.5, pa.float32(), 1.5),
    "double": (0.1, pa.float64(), 0.1),
    "bool": (True, pa.bool_(), True),
    "string": ("ash", pa.binary(), b"ash"),
    "utf8": ("ясень", pa.string(), "ясень"),
    "json": ("[1]", pa.string(), "[1]"),
    "date": (1, pa.date32(), datetime.date(1970, 1, 2)),
    "date32": (-1, pa.date32(), datetime.date(1969, 12, 31)),
    "datetime": (61, pa.timestamp("s"), datetime.datetime(1970, 1, 1, 0, 1, 1)),
    "timestamp": (5, pa.timestamp("us"), datetime.datetime(1970, 1, 1, 0, 0, 0, 5)),
    "interval": (-5, pa.int64(), -5),
}


@pytest.mark.parametrize("by_row", [False, True])
def test_scalars_go_out_and_come_back(client, by_row):
    types = {name: optional(name) for name in SCALARS}
    rows = [{name: values[0] for name, values in SCALARS.items()}, dict.fromkeys(SCALARS)] * 5
    create(client, "//tmp/t", **types)
    create(client, "//tmp/copy", **types)
    client.write_table("//tmp/t", rows)
    table = read(client, "//tmp/t", control_attributes={"enable_row_index": by_row})
    if by_row:
        assert table["$row_index"].to_pylist() == list(range(10))
        table = table.drop_columns("$row_index")
    assert table.schema == pa.schema([(name, values[1]) for name, values in SCALARS.items()])
    assert table.to_pylist() == [{name: values[2] for name, values in SCALARS.items()}, dict.fromkeys(SCALARS)] * 5
    write(client, "//tmp/copy", encoded(table))
    assert list(client.read_table("//tmp/copy")) == rows


def test_composites_are_yson_or_arrow_types(client):
    types = {
        "tags": listed(optional("utf8")),
        "point": optional(struct(x="int32", near=listed(struct(y="date")), note=optional("yson"))),
        "counts": {"type_name": "dict", "key": "utf8", "value": optional("int64")},
        "maybe": optional(optional("bool")),
    }
    point = {"x": 1, "near": [{"y": yson.YsonUint64(3)}], "note": {"a": 1}}
    rows = [
        {"tags": ["a", None], "point": point, "counts": [["k", 1], ["l", None]], "maybe": [True]},
        {"tags": [], "point": None, "counts": [], "maybe": [None]},
        {"tags": [], "point": None, "counts": [], "maybe": None},
    ]
    create(client, "//tmp/t", **types)
    client.write_table("//tmp/t", rows)
    assert yson.loads(read(client, "//tmp/t")["point"][0].as_py()) == [1, [[3]], {"a": 1}]
    nested = read(client, "//tmp/t", COMPLEX)
    assert nested["tags"].to_pylist() == [["a", None], [], []]
    assert nested["counts"].to_pylist() == [[("k", 1), ("l", None)], [], []]
    assert nested["maybe"].to_pylist() == [{"": True}, {"": None}, None]
    assert nested["point"][0]["near"].as_py() == [{"y": datetime.date(1970, 1, 4)}]
    assert [field.nullable for field in nested.schema] == [False, True, False, True]
    for i, spec in enumerate(["arrow", COMPLEX]):
        create(client, f"//tmp/copy{i}", **types)
        write(client, f"//tmp/copy{i}", encoded(read(client, "//tmp/t", spec)))
        assert list(client.read_table(f"//tmp/copy{i}")) == rows


@pytest.mark.parametrize("options", [{}, {"compression": "zstd"}, {"compression": "lz4"}, {"use_legacy_format": True}])
def test_every_layout_of_a_stream_is_read(client, options):
    words = ["a", None, "a word that is too long for a view"]
    table = pa.table(
        {
            "coded": pa.array(words).dictionary_encode(),
            "large": pa.array(words, pa.large_string()),
            "view": pa.array(words, pa.string_view()),
            "pairs": pa.array([[1, 2], None, [3, 4]], pa.list_(pa.int8(), 2)),
            "named": pa.array([{"a": 1}, {"a": None}, None]),
        }
    )
    data = encoded(table, **options)
    write(client, "//tmp/t", data + data)
    assert list(client.read_table("//tmp/t")) == table.to_pylist() * 2


def test_units_and_scales_are_converted_or_refused(client):
    create(client, "//tmp/t", at="timestamp", price={"type_name": "decimal", "precision": 6, "scale": 3})

    def table(nanos, price):
        return encoded(pa.table({"at": pa.array([nanos], pa.timestamp("ns")), "price": [decimal.Decimal(price)]}))

    write(client, "//tmp/t", table(5000, "-1.5"))
    assert list(client.read_table("//tmp/t", format="<decimal_mode=text>yson")) == [{"at": 5, "price": "-1.500"}]
    with pytest.raises(yt.YtError, match="finer"):
        write(client, "//tmp/t", table(5001, "1.5"))
    with pytest.raises(yt.YtError, match="price"):
        write(client, "//tmp/t", table(5000, "1.0005"))
    with pytest.raises(yt.YtError, match="end of stream"):
        write(client, "//tmp/t", table(5000, "1.5")[:-12])


def test_a_job_gets_a_stream_for_each_table(client):
    create(client, "//tmp/a", n="int64")
    create(client, "//tmp/b", s="utf8")
    client.write_table("//tmp/a", [{"n": 1}, {"n": 2}])
    client.write_table("//tmp/b", [{"s": "x"}])
    op = client.run_map(
        "tee /dev/stderr", ["//tmp/a", "//tmp/b"], "//tmp/out", format="arrow", job_count=1, ordered=True
    )
    assert list(client.read_table("//tmp/out")) == [{"n": 1}, {"n": 2}, {"s": "x"}]
    (job,) = client.list_jobs(op.id)["jobs"]
    seen = streams(client.get_job_stderr(op.id, job["id"]).read())
    assert [(t.schema.metadata[b"TableId"], t.num_rows) for t in seen] == [(b"0", 2), (b"1", 1)]


FILES = {"parquet": pyarrow.parquet, "orc": pyarrow.orc}


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize("kind", FILES)
def test_upload_and_dump(client, tmp_path, kind, parallel):
    count = 70_000  # more than one batch of the client's
    numbers = [None if i % 7 == 0 else i for i in range(count)]
    table = pa.table({"n": numbers, "x": [i / 4 for i in range(count)], "s": [f"row {i}" for i in range(count)]})
    FILES[kind].write_table(table, tmp_path / "in")
    getattr(client, f"upload_{kind}")("//tmp/t", str(tmp_path / "in"))
    assert list(client.read_table("//tmp/t[#69999]")) == [{"n": 69999, "x": 17499.75, "s": "row 69999"}]
    client.config["read_parallel"].update(enable=parallel, data_size_per_thread=100_000)
    getattr(client, f"dump_{kind}")("//tmp/t", output_path=str(tmp_path / "out"))
    assert FILES[kind].read_table(tmp_path / "out").cast(table.schema) == table


@pytest.mark.parametrize("kind", FILES)
def test_upload_of_nested_types_and_dump_of_no_rows(client, tmp_path, kind):
    row = {"tags": ["a"], "point": {"x": 1}, "price": decimal.Decimal("12.50"), "day": datetime.date(1970, 1, 3)}
    table = pa.Table.from_pylist([row]).append_column("m", pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int64())))
    FILES[kind].write_table(table, tmp_path / "in")
    getattr(client, f"upload_{kind}")("//tmp/t", str(tmp_path / "in"))
    stored = list(client.read_table("//tmp/t", format="<decimal_mode=text>yson"))
    assert stored == [row | {"price": "12.50", "day": 2, "m": [["k", 1]]}]
    create(client, "//tmp/empty", n="int64")
    getattr(client, f"dump_{kind}")("//tmp/empty", output_path=str(tmp_path / "out"))
    assert FILES[kind].read_table(tmp_path / "out").to_pydict() == {"n": []}


def query(directory, text):
    command = [os.environ["MINIYT_BINARY"], "query", "--format", "json", text]
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("name", "new", "options"),
    [
        ("t.arrow", pa.ipc.new_file, {}),
        ("t.feather", pa.ipc.new_file, {"compression": "zstd"}),
        ("t.arrows", pa.ipc.new_stream, {}),
        ("t.bin", pa.ipc.new_file, {"compression": "lz4"}),
    ],
)
def test_a_query_reads_a_file_as_it_does_parquet(tmp_path, name, new, options):
    values = {
        "small": pa.array([1], pa.uint8()),
        "coded": pa.array(["a"]).dictionary_encode(),
        "day": pa.array([MOMENT.date()]),
        "at": pa.array([MOMENT], pa.timestamp("ns")),
        "fine": pa.array([1], pa.timestamp("ns")),
        "clock": pa.array([MOMENT.time()]),
        "span": pa.array([1500], pa.duration("ms")),
        "price": pa.array([decimal.Decimal("-1.50")]),
        "id": pa.array([uuid.UUID(int=1 << 100).bytes], pa.uuid()),
        "nested": pa.array([[{"at": MOMENT, "clock": MOMENT.time(), "n": None}]]),
        "m": pa.array([[("k", 1.5)]], pa.map_(pa.string(), pa.float64())),
    }
    table = pa.table({key: array.take([0, None, 0]) for key, array in values.items()})
    (tmp_path / name).write_bytes(encoded(table, new, **options))
    pyarrow.parquet.write_table(table, tmp_path / "t.parquet")
    rows = query(tmp_path, f"SELECT * FROM '{name}'")
    assert rows == query(tmp_path, "SELECT * FROM 't.parquet'")
    assert (len(rows), rows[2]["coded"], rows[2]["fine"]) == (3, "a", "1970-01-01 00:00:00.000000001")
