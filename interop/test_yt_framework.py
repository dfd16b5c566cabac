"""The production client of yt-framework, unmodified, works with tables."""

import json
import logging
from pathlib import Path
from typing import Any

import pytest
import yt.wrapper
from yt_framework.operations import table
from yt_framework.yt.clients import OperationResources
from yt_framework.yt.clients.operation_specs import (
    MapReduceSubmitSpec,
    MapSubmitSpec,
    ReduceSubmitSpec,
    VanillaSubmitSpec,
)
from yt_framework.yt.clients.yql import yql_requests as yql
from yt_framework.yt.factory import create_yt_client

from miniyt_pytest import Cluster

LOG = logging.getLogger(__name__)
SALES = [{"city": "Oslo", "sum": 3}, {"city": "Bern", "sum": 5}, {"city": "Oslo", "sum": 4}]
TOTALS = [{"city": "Bern", "sum": 5}, {"city": "Oslo", "sum": 7}]
ADD_UP = """
import itertools, json, sys
rows = (row for row in map(json.loads, sys.stdin) if "city" in row)
for city, group in itertools.groupby(rows, lambda row: row["city"]):
    print(json.dumps({"city": city, "sum": sum(row["sum"] for row in group)}))
"""


@pytest.fixture
def miniyt_flags() -> list[str]:
    return ["--shell-jobs"]


@pytest.fixture
def framework(miniyt: Cluster) -> Any:
    client = create_yt_client(LOG, mode="prod", secrets={"YT_PROXY": miniyt.url, "YT_TOKEN": "any"})
    client.write_table("//home/shop/sales", SALES)
    return client


@pytest.fixture
def job(framework: Any, tmp_path: Path) -> dict[str, Any]:
    """What the specs of all operations have in common, with the reducer's script as a file."""
    script = tmp_path / "add_up.py"
    script.write_text(ADD_UP)
    framework.upload_file(script, "//home/shop/code/add_up.py", create_parent_dir=True)
    return {
        "files": (("//home/shop/code/add_up.py", "add_up.py"),),
        "resources": OperationResources(),
        "env": (("API_TOKEN", "hidden"),),
    }


def test_tables_are_written_appended_counted_and_downloaded(framework: Any, tmp_path: Path) -> None:
    framework.write_table("//home/shop/sales", SALES[:1], append=True)
    assert table.get_row_count(framework, "//home/shop/sales", LOG) == 4
    framework.write_table("//home/shop/sales", TOTALS)
    assert table.read_table(framework, "//home/shop/sales", LOG) == TOTALS
    table.download_table(framework, "//home/shop/sales", tmp_path / "rows.jsonl", LOG)
    assert [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()] == TOTALS
    assert not framework.exists("//home/shop/other")


def test_a_directory_is_uploaded(framework: Any, yt_client: yt.wrapper.YtClient, tmp_path: Path) -> None:
    (tmp_path / "build/lib").mkdir(parents=True)
    (tmp_path / "build/lib/a.txt").write_text("alpha")
    framework.upload_directory(tmp_path / "build", "//home/shop/build")
    assert yt_client.read_file("//home/shop/build/lib/a.txt").read() == b"alpha"


def test_a_map_gets_its_secret(framework: Any, job: dict[str, Any]) -> None:
    command = 'sed "s/Oslo/$API_TOKEN/"'
    spec = MapSubmitSpec(command=command, input_table="//home/shop/sales", output_table="//home/shop/out", **job)
    assert framework.wait_for_operation(framework.run_map_submit(spec))
    assert [row["city"] for row in framework.read_table("//home/shop/out")] == ["hidden", "Bern", "hidden"]


def test_a_sort_feeds_a_reduce(framework: Any, job: dict[str, Any]) -> None:
    framework.run_sort("//home/shop/sales", ["city"], pool="default")
    tables = {"input_table": "//home/shop/sales", "output_table": "//home/shop/out"}
    spec = ReduceSubmitSpec(reducer="python3 add_up.py", reduce_by=("city",), **tables, **job)
    assert framework.wait_for_operation(framework.run_reduce_submit(spec))
    assert framework.read_table("//home/shop/out") == TOTALS


def test_a_map_reduce_adds_up(framework: Any, job: dict[str, Any]) -> None:
    tables = {"input_table": "//home/shop/sales", "output_table": "//home/shop/out"}
    spec = MapReduceSubmitSpec(mapper="cat", reducer="python3 add_up.py", reduce_by=("city",), **tables, **job)
    assert framework.wait_for_operation(framework.run_map_reduce_submit(spec))
    assert sorted(framework.read_table("//home/shop/out"), key=lambda row: row["city"]) == TOTALS


@pytest.mark.parametrize(("command", "completes"), [("test -f add_up.py", True), ("exit 3", False)])
def test_a_vanilla_task_reports_its_end(framework: Any, job: dict[str, Any], command: str, completes: bool) -> None:
    spec = VanillaSubmitSpec(command=command, task_name="probe", **job)
    assert framework.wait_for_operation(framework.run_vanilla_submit(spec)) is completes


IN, OUT, LANDS = "//home/shop/sales", "//home/shop/out", "//home/shop/lands"
OSLO, BERN = SALES[::2], SALES[1:2]


@pytest.mark.parametrize(
    ("method", "asked", "expected"),
    [
        ("filter_table", yql.FilterTableRequest(IN, OUT, "sum > 3"), SALES[1:]),
        ("select_columns", yql.SelectColumnsRequest(IN, OUT, ["sum"]), [{"sum": 3}, {"sum": 5}, {"sum": 4}]),
        ("group_by_aggregate", yql.GroupByAggregateRequest(IN, OUT, "city", {"sum": ("sum", "sum")}), TOTALS),
        ("union_tables", yql.UnionTablesRequest((IN, IN), OUT), SALES + SALES),
        ("distinct", yql.DistinctRequest(IN, OUT, ["city"]), [{"city": "Oslo"}, {"city": "Bern"}]),
        ("sort_table", yql.SortTableRequest(IN, OUT, "sum"), OSLO + BERN),
        ("limit_table", yql.LimitTableRequest(IN, OUT, 2), SALES[:2]),
        (
            "join_tables",
            yql.JoinTablesRequest(IN, LANDS, OUT, "city", select_columns=["a.sum AS sum", "b.land AS land"]),
            [{"sum": 3, "land": "NO"}, {"sum": 4, "land": "NO"}, {"sum": 5, "land": None}],
        ),
    ],
)
def test_yql_requests(framework: Any, method: str, asked: object, expected: list[dict[str, Any]]) -> None:
    framework.write_table(LANDS, [{"city": "Oslo", "land": "NO"}])
    getattr(framework, f"{method}_request")(asked)
    rows = table.read_table(framework, OUT, LOG)
    if method != "sort_table":
        rows, expected = (sorted(side, key=lambda row: str(sorted(row.items()))) for side in (rows, expected))
    assert rows == expected
