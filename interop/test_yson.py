"""Package yson agrees with the official C++ codec, as ytsaurus-yson wraps it, on generated values."""

import math
import random
import struct
import subprocess
from pathlib import Path

import pytest
import yt_yson_bindings as official
from yt.yson import YsonUint64, to_yson_type


def make_bytes(rng):
    pieces = [b"a", b"7", b"F", b"-", b'"', b"\\", "\u00e9".encode(), rng.randbytes(1)]
    return b"".join(rng.choices(pieces, k=rng.randrange(6)))


def make_map(rng, depth):
    keys = sorted({make_bytes(rng) for _ in range(rng.randrange(4))})  # Go writes keys in this order
    return {key: make_value(rng, depth - 1) for key in keys}


def make_value(rng, depth):
    bits = rng.getrandbits(rng.randint(1, 64))
    double = struct.unpack("d", rng.randbytes(8))[0]
    value = rng.choice(
        [
            None,
            bits % 2 == 0,
            bits // 2,
            -(bits // 2) - 1,
            YsonUint64(bits),
            rng.choice([math.nan, math.inf, -math.inf]) if math.isnan(double) or bits % 8 == 0 else double,
            bits / 8,
            make_bytes(rng),
        ]
    )
    shape = rng.randrange(4) if depth else None
    if shape == 0:
        value = [make_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    elif shape == 1:
        value = make_map(rng, depth)
    attributes = make_map(rng, depth) if depth and rng.random() < 0.2 else None
    return to_yson_type(value, attributes, encoding=None) if attributes else value


def dumps(values, form):
    return official.dumps(values, yson_format=form, yson_type="list_fragment", encoding=None)


@pytest.fixture(scope="module")
def values():
    rng = random.Random(1)
    return [make_value(rng, 3) for _ in range(3000)]


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    binary = tmp_path_factory.mktemp("ysonecho") / "ysonecho"
    subprocess.run(["go", "build", "-o", binary, "./ysonecho"], cwd=Path(__file__).parent, check=True)
    return lambda data, form: subprocess.run([binary, form], input=data, stdout=subprocess.PIPE, check=True).stdout


@pytest.mark.parametrize("form", ["binary", "text", "pretty"])
def test_go_reads_what_the_official_codec_writes(echo, values, form):
    assert echo(dumps(values, form), "binary") == dumps(values, "binary")


@pytest.mark.parametrize("form", ["binary", "text", "pretty", "cluster"])
def test_the_official_codec_reads_what_go_writes(echo, values, form):
    binary = dumps(values, "binary")
    read = official.loads(echo(binary, form), yson_type="list_fragment", encoding=None)
    assert dumps(list(read), "binary") == binary


def test_cluster_style_is_the_official_text(echo, values):
    assert echo(dumps(values, "binary"), "cluster").splitlines() == dumps(values, "text").splitlines()
