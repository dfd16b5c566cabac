"""Every operator of ytsaurus-airflow-provider, unmodified. test_airflow.py runs this file."""

import json
from pathlib import Path
from typing import Any

import pytest
import yt.wrapper
from airflow.sdk import ObjectStoragePath
from ytsaurus_airflow_provider import operators
from ytsaurus_airflow_provider.hooks.ytsaurus import YTsaurusHook

from miniyt_pytest import Cluster

ROWS = [{"day": 3, "sky": "clear"}, {"day": 1, "sky": "rain"}, {"day": 2, "sky": "clear"}]


class TaskInstance:
    """Stands in for the one part of a running task that the operators use."""

    def __init__(self) -> None:
        self.xcom: dict[str, Any] = {}

    def xcom_push(self, key: str, value: Any) -> None:
        self.xcom[key] = value


def execute(operator: type, **arguments: Any) -> dict[str, Any]:
    """Runs an operator, and returns what it has pushed and, as "return_value", what it has returned."""
    instance = TaskInstance()
    returned = operator(task_id="task", **arguments).execute({"ti": instance})
    return {**instance.xcom, "return_value": returned}


@pytest.fixture(autouse=True)
def connection(miniyt: Cluster, monkeypatch: pytest.MonkeyPatch) -> None:
    settings = {"conn_type": "ytsaurus_cluster", "extra": {"proxy": miniyt.url, "token": "any"}}
    monkeypatch.setenv("AIRFLOW_CONN_YTSAURUS_CLUSTER_DEFAULT", json.dumps(settings))


def test_hook() -> None:
    assert YTsaurusHook().test_connection()[0]


def test_nodes(yt_client: yt.wrapper.YtClient) -> None:
    created = execute(operators.CreateOperator, node_type="map_node", path="//home/a/b", recursive=True)
    assert created["object_id"] == yt_client.get("//home/a/b/@id")
    execute(operators.SetOperator, path="//home/a/limit", value={"n": 5})
    assert execute(operators.GetOperator, path="//home/a/limit")["return_value"] == {"n": 5}
    assert sorted(execute(operators.ListOperator, path="//home/a")["return_value"]) == ["b", "limit"]
    execute(operators.RemoveOperator, path="//home/a", recursive=True)
    assert not yt_client.exists("//home/a")


def test_tables(tmp_path: Path) -> None:
    file = {"object_storage_path": ObjectStoragePath((tmp_path / "rows").as_uri()), "object_storage_format": "json"}
    execute(operators.WriteTableOperator, path="//tmp/first", input_data=ROWS)
    execute(operators.ReadTableOperator, path="//tmp/first", **file)
    execute(operators.WriteTableOperator, path="//tmp/second", **file)
    assert execute(operators.ReadTableOperator, path="//tmp/second")["return_value"] == ROWS


def test_yql_results_go_to_xcom_and_to_a_file(tmp_path: Path) -> None:
    execute(operators.WriteTableOperator, path="//tmp/weather", input_data=ROWS)
    pushed = execute(
        operators.RunQueryOperator,
        engine="yql",
        query="PRAGMA yt.InferSchema = '1'; SELECT * FROM `//tmp/weather`; SELECT day FROM `//tmp/weather`;",
        annotations={"dag": "weather"},
        object_storage_paths=[None, ObjectStoragePath((tmp_path / "days").as_uri())],
    )
    assert pushed["result_0"] == [{"_other": [], **row} for row in ROWS]
    assert (tmp_path / "days").read_text() == '{"day": 3}{"day": 1}{"day": 2}'
    assert (pushed["meta"]["state"], pushed["meta"]["annotations"]) == ("completed", {"dag": "weather"})


def test_ql(yt_client: yt.wrapper.YtClient) -> None:
    schema = [{"name": "day", "type": "int64", "sort_order": "ascending"}, {"name": "sky", "type": "string"}]
    yt_client.create("table", "//tmp/live", attributes={"dynamic": True, "schema": schema})
    yt_client.mount_table("//tmp/live", sync=True)
    yt_client.insert_rows("//tmp/live", ROWS)
    pushed = execute(operators.RunQueryOperator, engine="ql", query="sky FROM [//tmp/live] WHERE day = 1")
    assert pushed["result_0"] == [{"sky": "rain"}]


def test_failed_query_fails_its_task() -> None:
    with pytest.raises(yt.wrapper.YtError, match="absent"):
        execute(operators.RunQueryOperator, engine="yql", query="SELECT * FROM `//tmp/absent`")


def test_another_engine_takes_a_canned_answer(miniyt: Cluster, yt_client: yt.wrapper.YtClient) -> None:
    miniyt.answer_queries(engine="chyt", results=[ROWS])
    assert execute(operators.RunQueryOperator, engine="chyt", query="SELECT *")["result_0"] == ROWS

    miniyt.answer_queries(engine="spyt", hang=True)
    pushed = execute(operators.RunQueryOperator, engine="spyt", query="SELECT *", sync=False)
    assert yt_client.get_query(pushed["query_id"])["state"] == "running"
