"""miniyt's formats against upstream's own code, which the RPC driver runs on the rows that it gets."""

import json
from typing import Any

import pyarrow.ipc
import pytest
import yt.wrapper as yt
import yt.yson as yson
from yt.wrapper.driver import make_request

from miniyt_pytest import Cluster


def optional(item: Any) -> dict[str, Any]:
    return {"type_name": "optional", "item": item}


MEMBERS = [{"name": "x", "type": "int32"}, {"name": "y", "type": optional("utf8")}]
TYPES = {
    "scalars": {"i": "int64", "u": "uint64", "d": "double", "b": "bool", "s": optional("string")},
    "records": {"key": "string", "subkey": "string", "value": "string"},
    "composites": {
        "list": {"type_name": "list", "item": optional("int64")},
        "struct": {"type_name": "struct", "members": MEMBERS},
        "variant": {"type_name": "variant", "members": MEMBERS},
        "dict": {"type_name": "dict", "key": "string", "value": "int64"},
        "nested": optional(optional("int64")),
        "any": optional("yson"),
        "date": "date",
        "time": "timestamp",
    },
}
ROWS = {
    "scalars": [
        {"i": -(2**63), "u": yson.YsonUint64(2**64 - 1), "d": 0.5, "b": True, "s": 'tab\t=line\n\\"\0é'},
        {"i": 0, "u": yson.YsonUint64(0), "d": -3.0, "b": False, "s": None},
        {"i": 7, "u": yson.YsonUint64(8), "d": 1024.25, "b": False, "s": ""},
    ],
    "records": [{"key": "a b", "subkey": "", "value": "x=y"}, {"key": "k\r", "subkey": "s", "value": "back\\slash\0"}],
    "composites": [
        {
            "list": [1, None],
            "struct": {"x": 1, "y": None},
            "variant": ["y", "text"],
            "dict": [["a", 1]],
            "nested": [None],
            "any": {"k": [1, "two"]},
            "date": 19000,
            "time": 1_700_000_000_000_001,
        },
        {
            "list": [],
            "struct": {"x": -1, "y": "é"},
            "variant": ["x", 2],
            "dict": [],
            "nested": None,
            "any": 5,
            "date": 0,
            "time": 0,
        },
    ],
}
SKIFF = (
    "<table_skiff_schemas=[{wire_type=tuple;children=[{name=i;wire_type=int64};{name=u;wire_type=uint64};"
    "{name=d;wire_type=double};{name=b;wire_type=boolean};"
    "{name=s;wire_type=variant8;children=[{wire_type=nothing};{wire_type=string32}]}]}]>skiff"
)
BOTH_WAYS = [
    *((table, f"<format={style}>yson") for table in TYPES for style in ("binary", "text", "pretty")),
    *((table, "json") for table in TYPES),
    ("scalars", "<encode_utf8=%false>json"),
    ("scalars", "<annotate_with_types=%true;stringify=%true>json"),
    ("scalars", SKIFF),
    ("composites", "<format=text;complex_type_mode=positional>yson"),
    ("composites", "<format=text;string_keyed_dict_mode=named>yson"),
    ("composites", "<format=text;time_mode=text>yson"),
    ("records", "dsv"),
    ("records", "<columns=[value;key;subkey]>schemaful_dsv"),
    ("records", "<has_subkey=%true>yamr"),
    ("records", "<has_subkey=%true;enable_escaping=%true>yamr"),
    ("records", "<has_subkey=%true;lenval=%true>yamr"),
    ("records", "<key_column_names=[subkey];subkey_column_names=[value];has_subkey=%true>yamred_dsv"),
]
OUTPUT_ONLY = [
    ("scalars", "dsv"),
    ("scalars", '<line_prefix=tskv;field_separator=";">dsv'),
    ("scalars", "<columns=[s;d;b;u];missing_value_mode=print_sentinel;enable_column_names_header=%true>schemaful_dsv"),
    ("scalars", "<columns=[i;s];missing_value_mode=skip_row>schemaful_dsv"),
    ("scalars", "<skip_null_values=%true>json"),
    ("composites", "<format=text;skip_null_values=%true>yson"),
    *((table, f"<value_format={values}>web_json") for table in TYPES for values in ("schemaless", "yql")),
]


def create(client: yt.YtClient, table: str, path: str) -> str:
    schema = [{"name": name, "type_v3": typ} for name, typ in TYPES[table].items()]
    client.create("table", path, attributes={"schema": schema})
    return path


def read(client: yt.YtClient, path: str, spec: str, **options: Any) -> bytes:
    params = {"path": path, "output_format": yson.loads(spec.encode()), **options}
    return bytes(make_request("read_table", params, return_content=False, client=client).read())


@pytest.fixture
def http(miniyt: Cluster) -> yt.YtClient:
    """A client that passes on the bytes that it is given, which it would otherwise parse to retry a write."""
    return miniyt.client(backend="http", write_retries={"enable": False})


@pytest.mark.parametrize(("table", "spec"), BOTH_WAYS + OUTPUT_ONLY)
def test_the_same_bytes_come_out(http: yt.YtClient, rpc: yt.YtClient, table: str, spec: str) -> None:
    http.write_table(create(http, table, "//tmp/t"), ROWS[table])
    assert read(http, "//tmp/t", spec) == read(rpc, "//tmp/t", spec) != b""


@pytest.mark.parametrize(("table", "spec"), BOTH_WAYS)
def test_the_same_rows_go_in(http: yt.YtClient, rpc: yt.YtClient, table: str, spec: str) -> None:
    http.write_table(create(http, table, "//tmp/t"), ROWS[table])
    data = read(rpc, "//tmp/t", spec)
    for client, path in (http, "//tmp/ours"), (rpc, "//tmp/theirs"):
        client.write_table(create(http, table, path), data, format=yt.create_format(spec), raw=True)
    assert read(http, "//tmp/ours", "yson") == read(http, "//tmp/theirs", "yson") == read(http, "//tmp/t", "yson")


@pytest.mark.parametrize("spec", ["<format=text>yson", "json"])
def test_control_records(http: yt.YtClient, rpc: yt.YtClient, spec: str) -> None:
    http.write_table("//tmp/t", [{"n": n} for n in range(6)])
    control = {"enable_row_index": True, "enable_range_index": True}
    ours, theirs = (read(client, "//tmp/t[#1:#3,#5]", spec, control_attributes=control) for client in (http, rpc))
    assert ours == theirs
    assert ours.count(b"row_index") == 2


def test_json_differs_only_in_digits_and_blank_lines(http: yt.YtClient, rpc: yt.YtClient) -> None:
    http.write_table("//tmp/t", [{"d": 0.1}])
    for spec in "json", "<format=pretty>json":
        assert json.loads(read(http, "//tmp/t", spec)) == json.loads(read(rpc, "//tmp/t", spec)) == {"d": 0.1}


def test_protobuf(http: yt.YtClient, rpc: yt.YtClient) -> None:
    fields = {"i": "sint64", "u": "fixed64", "d": "double", "b": "bool", "s": "string"}
    columns = [f"{{name={name};field_number={n};proto_type={typ}}}" for n, (name, typ) in enumerate(fields.items(), 1)]
    spec = "<tables=[{columns=[" + ";".join(columns) + "]}]>protobuf"
    http.write_table(create(http, "scalars", "//tmp/t"), ROWS["scalars"])
    assert read(http, "//tmp/t", spec) == read(rpc, "//tmp/t", spec)


def test_arrow_by_value(http: yt.YtClient, rpc: yt.YtClient) -> None:
    http.write_table(create(http, "scalars", "//tmp/t"), ROWS["scalars"])
    both = read(http, "//tmp/t", "arrow"), read(rpc, "//tmp/t", "arrow")
    ours, theirs = (pyarrow.ipc.open_stream(data).read_all() for data in both)
    assert ours.to_pylist() == theirs.to_pylist()
