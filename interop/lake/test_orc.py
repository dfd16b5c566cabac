"""miniyt reads the ORC of pyarrow, and pyarrow reads the ORC that it writes."""

# ruff: noqa: F811 (an imported fixture is named again as each test's parameter)

import pyarrow.orc
import pytest
from orc_checks import CONDITIONS, EXPECTED, ROWS, TABLE, TYPES, check_file, integers

from lake_fixtures import by_id, lake  # noqa: F401


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "zlib", "file_version": "0.11"},
        {"compression": "snappy", "dictionary_key_size_threshold": 1, "stripe_size": 50_000},
        {"compression": "lz4", "compression_strategy": "compression", "bloom_filter_columns": [1]},
        {"compression": "zstd", "file_version": "0.11", "dictionary_key_size_threshold": 1},
    ],
)
def test_we_query_pyarrows_orc(tmp_path, options):
    pyarrow.orc.write_table(ROWS, tmp_path / "t.orc", row_index_stride=333, **options)
    check_file(tmp_path / "t.orc", ROWS, CONDITIONS)


def test_every_run_of_integers(tmp_path):
    table = integers()
    pyarrow.orc.write_table(table, tmp_path / "t.orc", compression_strategy="compression")
    check_file(tmp_path / "t.orc", table, ["id BETWEEN 71000 AND 72000"])


def test_pyarrow_reads_our_orc(lake):
    folder = lake.create("t", TYPES, [], "MANAGED", format="ORC")
    lake.append("t", TABLE.to_pylist(maps_as_pydicts="strict"))
    (file,) = folder.glob("*.orc")
    assert by_id(pyarrow.orc.read_table(file).cast(TABLE.schema)) == EXPECTED
