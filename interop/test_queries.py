"""The query tracker, through the official Python client and its command line."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import pytest
import yt.wrapper

from miniyt_pytest import Cluster

Client = yt.wrapper.YtClient


def test_yql_reads_and_writes_tables(yt_client: Client) -> None:
    yt_client.write_table("//tmp/lines", [{"id": 1, "text": "to be or"}, {"id": 2, "text": "not to be"}])
    query = yt_client.run_query(
        "yql",
        """
        PRAGMA yt.InferSchema = '1';
        PRAGMA AutoCommit;
        $words = SELECT String::SplitToList(text, " ") AS words FROM `//tmp/lines`;
        INSERT INTO `//tmp/out/counts` WITH TRUNCATE
        SELECT word, COUNT(*) AS n FROM $words FLATTEN LIST BY words AS word GROUP BY word ORDER BY word;
        SELECT AGGREGATE_LIST(word) AS common FROM `//tmp/out/counts` WHERE n > 1;
        """,
        settings={"pool": "default"},
    )
    assert [list(result) for result in query.get_results()] == [[{"common": ["be", "to"]}]]
    assert yt_client.get("//tmp/out/counts/@sorted_by") == ["word"]
    assert next(iter(yt_client.read_table("//tmp/out/counts"))) == {"word": "be", "n": 2}


def test_named_query_keeps_the_rows_that_it_found(yt_client: Client) -> None:
    query = yt_client.run_query(
        "yql",
        """
        PRAGMA AutoCommit;
        INSERT INTO `//tmp/seen` SELECT 1 AS id;
        $new = SELECT id FROM (VALUES (1), (2), (3)) AS a(id) LEFT ONLY JOIN `//tmp/seen` AS b USING (id);
        INSERT INTO `//tmp/seen` SELECT * FROM $new;
        SELECT COUNT(*) AS added, MEDIAN(id) AS middle FROM $new;
        """,
    )
    assert list(query.get_result(0)) == [{"added": 2, "middle": 2.5}]


def test_result_comes_in_any_format(yt_client: Client) -> None:
    query_id = yt_client.run_query("yql", 'SELECT 1 AS n, <|s: "x"|> AS part').id
    raw = yt_client.read_query_result(query_id, format="json", raw=True).read()
    assert json.loads(raw) == {"n": 1, "part": {"s": "x"}}
    assert [column["name"] for column in yt_client.get_query_result(query_id)["schema"]] == ["n", "part"]


def test_failure_has_its_cause(yt_client: Client) -> None:
    with pytest.raises(yt.wrapper.YtError) as failure:
        yt_client.run_query("yql", "SELECT * FROM `//tmp/absent`")
    assert failure.value.contains_code(30000)
    with pytest.raises(yt.wrapper.YtError, match='"chyt" is not supported'):
        yt_client.run_query("chyt", "SELECT 1")


def test_truncated_result_says_so(yt_client: Client) -> None:
    query = yt_client.run_query("yql", "SELECT n FROM (SELECT ListFromRange(0, 10001) AS n) FLATTEN BY n")
    assert query.get_result(0).is_truncated()
    assert sum(1 for _ in yt_client.read_query_result(query.id)) == 10000


def test_list_alter_and_abort(miniyt: Cluster, yt_client: Client) -> None:
    miniyt.answer_queries(contains="forever", hang=True)
    query_id = yt_client.start_query("yql", "forever")
    yt_client.alter_query(query_id, annotations={"owner": "search"}, access_control_objects=["everyone"])
    since = datetime.now(UTC) - timedelta(hours=1)
    listed = yt_client.list_queries(filter="search", state="running", from_time=since, attributes=["id"])
    assert listed["queries"] == [{"id": query_id}]
    yt_client.abort_query(query_id, message="enough")
    assert yt_client.get_query(query_id)["state"] == "aborted"
    assert "everyone" in yt_client.get_query_tracker_info()["access_control_objects"]


def test_command_line(cli: Callable[..., str]) -> None:
    assert "42" in cli("query", "yql", "SELECT 6 * 7 AS answer", "--format", "json")
