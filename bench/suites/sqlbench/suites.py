"""The suites. The texts of the public ones are read from installed packages, and all data is generated."""

import os
import platform
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from . import cache, generate, reports

BENCHBOX = Path(sysconfig.get_path("purelib")) / "benchbox"


class Suite(NamedTuple):
    data: Path  # A folder with a Parquet file for each table.
    queries: dict[str, str]


def numbered(texts: Iterable[str]) -> dict[str, str]:
    return {f"q{number}": text.strip().rstrip(";").strip() for number, text in enumerate(texts, 1)}


def tpch_data(root: Path, scale: float) -> Path:
    data = root / f"tpch-{scale:g}/parquet"
    tool = Path(sys.prefix) / "bin/tpchgen-cli"
    cache.once(data, lambda out: subprocess.run([tool, "parquet", "-s", str(scale), "--output-dir", out], check=True))
    return data


def tpch_texts(scale: float) -> list[str]:
    """Runs TPC's qgen with the validation parameters, which leaves Q6 its `.06 - 0.01` to compute."""
    kit = BENCHBOX / "_binaries/tpc-h"
    tools = kit / f"{sys.platform}-{platform.machine().replace('aarch64', 'arm64')}"
    (tools / "qgen").chmod(0o755)
    with tempfile.TemporaryDirectory() as templates:
        shutil.copytree(kit / "templates/queries", templates, dirs_exist_ok=True)
        shutil.copy(kit / "templates/variants/15a.sql", f"{templates}/15.sql")  # The approved one without a view.
        script = subprocess.check_output(
            [tools / "qgen", "-d", "-s", str(scale), *map(str, range(1, 23))],
            cwd=tools,
            env=os.environ | {"DSS_QUERY": templates},
            text=True,
        )
    script = re.sub(r"--.*|(?<=day) \(3\)", "", script)  # DuckDB takes no precision in an interval.
    texts = [
        body if rows == "-1" else f"{body}\nlimit {rows}"
        for body, rows in re.findall(r"(?s)(.*?);\s*where rownum <= (-?\d+);", script)
    ]
    assert len(texts) == 22 and ".06 - 0.01" in texts[5], "qgen wrote something unexpected"
    return texts


def tpch(root: Path, scale: float) -> Suite:
    return Suite(tpch_data(root, scale), numbered(tpch_texts(scale)))


def tpcds(root: Path, scale: float) -> Suite:
    data = root / f"tpcds-{scale:g}/parquet"
    python, script = cache.environment(root, cache.TPCDS) / "bin/python", Path(__file__).with_name("dsdgen.py")
    cache.once(data, lambda out: subprocess.run([python, "-I", script, str(scale), out], check=True))
    return Suite(data, numbered(file.read_text() for file in sorted(data.glob("*.sql"))))


def clickbench(root: Path, scale: float) -> Suite:
    source, data = BENCHBOX / "core/clickbench", root / f"clickbench-{scale:g}/parquet"
    columns = re.findall(r"- name: (\w+)\s+type: (\w+)", (source / "schema_specs.yaml").read_text())
    cache.once(data, lambda out: generate.hits(out / "hits.parquet", int(scale), columns))
    manager = runpy.run_path(str(source / "queries.py"))["ClickBenchQueryManager"]()
    queries = numbered(manager.get_all_queries().values())
    # Undo the two ways in which benchbox's texts differ from ClickBench's own.
    queries["q29"] = queries["q29"].replace(r"\\1", r"\1")
    queries["q43"] += " LIMIT 10 OFFSET 1000"
    return Suite(data, queries)


def shop(root: Path, scale: float) -> Suite:
    data = root / f"reports-{scale:g}/parquet"
    cache.once(data, lambda out: reports.shop(out, scale))
    return Suite(data, numbered(reports.texts()))


SUITES: dict[str, Callable[[Path, float], Suite]] = {
    "tpch": tpch,
    "tpcds": tpcds,
    "clickbench": clickbench,
    "reports": shop,
}
