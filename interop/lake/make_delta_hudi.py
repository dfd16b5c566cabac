"""Writes delta.tar.gz and hudi.tar.gz, the fixtures of the Go tests, into the folder that it is given.

    interop/run script lake/make_delta_hudi.py ../catalog/lake/testdata

Each archive has some tables, and NAME.json beside each with what its writer reads of it.
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

import delta_histories
import hudi_histories
from deltalake_histories import random_by_deltalake
from histories import History


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Leaves out Hadoop's own checksums, and what tells one machine from another."""
    if Path(entry.name).match(".*.crc"):
        return None
    return entry.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


def pack(histories: list[History], target: Path) -> None:
    """Writes one archive."""
    with tarfile.open(target, "w:gz") as archive:
        for history in histories:
            states = [
                {"snapshot": snapshot, "table": history.definition(state), "rows": state.rows}
                for snapshot, state in [(0, history.now), *history.past.items()]
            ]
            described = history.folder.with_suffix(".json")
            described.write_text(json.dumps(states))
            for path in (history.folder, described):
                archive.add(path, path.name, filter=anonymous)


def main(target: Path) -> None:
    """Writes both."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        with delta_histories.delta_session() as spark:
            tables = [write(spark, root / write.__name__) for write in delta_histories.BY_SPARK]
        tables.append(random_by_deltalake(root / "deltalake", seed=1, steps=4))
        pack(tables, target / "delta.tar.gz")
        with hudi_histories.hudi_session() as spark:
            tables = [
                write(spark, root / f"{write.__name__}_{version}", version)
                for write in hudi_histories.BY_SPARK
                for version in hudi_histories.table_versions()
            ]
        pack(tables, target / "hudi.tar.gz")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
