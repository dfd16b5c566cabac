"""The formats protobuf and yaml against Google's protobuf and PyYAML, and the z- codings against their libraries."""

import io
import struct
import urllib.request

import brotli
import pytest
import yaml
import zstandard
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from yt import yson

NUMBERS = {
    "int32": -(2**31),
    "int64": -(2**63),
    "sint32": -(2**31),
    "sint64": -3,
    "sfixed32": -4,
    "sfixed64": -5,
    "uint32": 2**32 - 1,
    "uint64": 2**64 - 1,
    "fixed32": 2**32 - 1,
    "fixed64": 2**64 - 1,
    "float": 1.5,
    "double": 0.1,
    "bool": True,
}
NUMBER_FIELDS = " ".join(
    f'field {{ name: "{name}" number: {100 + i} label: LABEL_OPTIONAL type: TYPE_{name.upper()} }}'
    for i, name in enumerate(NUMBERS)
)
FILE = """
name: "shop.proto" package: "shop"
enum_type { name: "Size" value { name: "SMALL" number: 0 } value { name: "HUGE" number: -2 } }
message_type { name: "Point" field { name: "x" number: 1 label: LABEL_OPTIONAL type: TYPE_SINT64 } }
message_type {
  name: "Row" FLAGS NUMBER_FIELDS
  field { name: "size" number: 1 label: LABEL_OPTIONAL type: TYPE_ENUM type_name: ".shop.Size" }
  field { name: "points" number: 2 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: ".shop.Point" }
  field { name: "packed" number: 3 label: LABEL_REPEATED type: TYPE_INT32 options { packed: true } }
  field { name: "code" number: 4 label: LABEL_OPTIONAL type: TYPE_INT64 oneof_index: 0 }
  field { name: "label" number: 5 label: LABEL_OPTIONAL type: TYPE_STRING oneof_index: 0 }
  oneof_decl { name: "either" }
}""".replace("NUMBER_FIELDS", NUMBER_FIELDS)

POINT = {"type_name": "struct", "members": [{"name": "x", "type": "int64"}]}
EITHER = {"type_name": "variant", "members": [{"name": "code", "type": "int64"}, {"name": "label", "type": "utf8"}]}
SCHEMA = [
    {"name": "size", "type": "string"},
    {"name": "points", "type_v3": {"type_name": "list", "item": POINT}},
    {"name": "packed", "type_v3": {"type_name": "list", "item": "int32"}},
    {"name": "either", "type_v3": {"type_name": "optional", "item": EITHER}},
]


def field(name, number, proto_type, **more):
    return {"name": name, "field_number": number, "proto_type": proto_type, **more}


COLUMNS = [
    field("size", 1, "enum_string", enumeration_name="Size"),
    field("points", 2, "structured_message", repeated=True, fields=[field("x", 1, "sint64")]),
    field("packed", 3, "int32", repeated=True, packed=True),
    field("either", 0, "oneof", fields=[field("code", 4, "int64"), field("label", 5, "string")]),
    *(field(name, 100 + i, name) for i, name in enumerate(NUMBERS)),
]
FLAGS = "options { [NYT.default_field_flags]: SERIALIZATION_YT }"
DESCRIPTIONS = {
    "tables": {"tables": [{"columns": COLUMNS}], "enumerations": {"Size": {"SMALL": 0, "HUGE": -2}}},
    "descriptors": {
        "file_descriptor_set_text": f"file {{ {FILE.replace('FLAGS', FLAGS)} }}",
        "type_names": ["shop.Row"],
    },
}


@pytest.fixture
def miniyt_flags():
    return ["--shell-jobs"]


def row_class():
    pool = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(FILE.replace("FLAGS", ""), descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Row"))


def call(miniyt, command, parameters, body=None, headers=None):
    """Sends raw bytes, for the formats and codings that the Python client does not know."""
    headers = {"X-YT-Header-Format": "yson", "X-YT-Parameters": yson.dumps(parameters).decode(), **(headers or {})}
    request = urllib.request.Request(f"{miniyt.url}/api/v4/{command}", body, headers, method="PUT" if body else "GET")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return response.read()


@pytest.mark.parametrize("description", DESCRIPTIONS)
def test_protobuf_messages_cross_in_either_direction(miniyt, yt_client, description):
    Row, spec = row_class(), yson.to_yson_type("protobuf", attributes=DESCRIPTIONS[description])
    messages = [Row(size="HUGE", points=[{"x": -1}] * 50, packed=[-1, 300], label="é", **NUMBERS), Row()]
    data = b"".join(struct.pack("<I", m.ByteSize()) + m.SerializeToString() for m in messages)
    for path in "//tmp/t", "//tmp/out":
        yt_client.create("table", path, attributes={"schema": yson.to_yson_type(SCHEMA, attributes={"strict": False})})
    call(miniyt, "write_table", {"path": "//tmp/t", "input_format": spec}, data)
    rows = [
        {"size": "HUGE", "points": [{"x": -1}] * 50, "packed": [-1, 300], "either": ["label", "é"], **NUMBERS},
        {"size": None, "points": [], "packed": [], "either": None},
    ]
    assert list(yt_client.read_table("//tmp/t")) == rows

    back = io.BytesIO(call(miniyt, "read_table", {"path": "//tmp/t", "output_format": spec}))
    assert [Row.FromString(back.read(*struct.unpack("<I", back.read(4)))) for _ in messages] == messages
    assert back.read() == b""

    formats = {"input_format": spec, "output_format": spec}
    yt_client.run_map("cat", "//tmp/t", "//tmp/out", format="yson", ordered=True, spec={"mapper": formats})
    assert list(yt_client.read_table("//tmp/out")) == rows


def test_yaml_values_cross_in_either_direction(miniyt, yt_client):
    texts = ["", "12", "null", "1.5", "0x1F", "a: b", "- a", " lead", "two\n lines\n", "#", "é", "\t", "'", "~"]
    value = {"texts": texts, "numbers": [-1, 2**64 - 1, 2.0, 0.25, float("inf")], "1": {"none": None, "e": [[], {}]}}
    yt_client.create("document", "//tmp/d")
    call(miniyt, "set", {"path": "//tmp/d", "input_format": "yaml"}, yaml.safe_dump(value).encode())
    assert yt_client.get("//tmp/d") == value
    text = call(miniyt, "get", {"path": "//tmp/d", "output_format": "yaml"})
    assert yaml.safe_load(text) == {"value": value}


def test_yaml_is_laid_out_as_libyaml_does(miniyt, yt_client):
    value = {"a": [{"b": [1, [2, 3]], "c": {}}, "it: is"], "d": {"e": None}}
    yt_client.create("document", "//tmp/d", attributes={"value": value})
    text = call(miniyt, "get", {"path": "//tmp/d", "output_format": "yaml", "return_only_value": True})
    assert text.decode() == yaml.dump(value, Dumper=yaml.CSafeDumper)


# Both need a whole frame, and that of zstd one that declares its size.
DECODERS = {"z-zstd_3": zstandard.ZstdDecompressor().decompress, "z-brotli_6": brotli.decompress}


@pytest.mark.parametrize("size", [0, 5, 3 << 20])
@pytest.mark.parametrize("coding", DECODERS)
def test_every_block_of_a_z_stream_holds_a_frame(miniyt, yt_client, coding, size):
    yt_client.write_file("//tmp/f", b"x" * size)
    stream = io.BytesIO(call(miniyt, "read_file", {"path": "//tmp/f"}, headers={"Accept-Encoding": coding}))
    blocks = []
    while header := stream.read(18):
        _, packed, unpacked = struct.unpack("<HQQ", header)
        blocks.append(DECODERS[coding](stream.read(packed - 8)))
        assert len(blocks[-1]) == unpacked
    assert (b"".join(blocks), blocks[-1]) == (b"x" * size, b"")
