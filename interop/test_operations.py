"""Operations through the official Python client: shell commands, Python functions and failures."""

import os
import signal
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path

import pytest
import yt.wrapper

LINES = [{"text": "rain on rain"}, {"text": "sun on snow on"}]
COUNTS = {"on": 3, "rain": 2, "snow": 1, "sun": 1}
WORDS = [{"word": word} for line in LINES for word in line["text"].split()]
SPLIT = """tr ' ' '\\n' | sed 's/^/word=/'"""
COUNT = """uniq -c | awk '{print "{word=" $2 ";count=" $1 "};"}'"""


@pytest.fixture
def miniyt_flags():
    return ["--shell-jobs"]


def columns(*names):
    return yt.wrapper.SchemafulDsvFormat(columns=list(names))


def counts(client, path):
    return {row["word"]: row["count"] for row in client.read_table(path)}


def split(row):
    for word in row["text"].split():
        yield {"word": word}


def count(key, rows):
    yield {"word": key["word"], "count": sum(1 for _ in rows)}


def test_sort_and_merge(client):
    client.write_table("//tmp/a", [{"k": 3}, {"k": 1}])
    client.write_table("//tmp/b", [{"k": 2}, {"k": 0}])
    client.run_sort("//tmp/a", sort_by=["k"])
    client.run_sort("//tmp/b", "//tmp/c", sort_by=["k"])
    client.run_merge(["//tmp/a", "//tmp/c"], "//tmp/out", mode="sorted")
    assert [row["k"] for row in client.read_table("//tmp/out")] == [0, 1, 2, 3]
    assert client.get("//tmp/out/@sorted_by") == ["k"]
    client.run_erase("//tmp/out[1:3]")
    assert [row["k"] for row in client.read_table("//tmp/out")] == [0, 3]


def test_shell_commands(client):
    client.write_table("//tmp/in", LINES)
    client.run_map(SPLIT, "//tmp/in", "//tmp/words", input_format=columns("text"), output_format="dsv")
    assert list(client.read_table("//tmp/words")) == WORDS
    client.run_sort("//tmp/words", sort_by=["word"])
    formats = {"input_format": columns("word"), "output_format": "yson"}
    client.run_reduce(COUNT, "//tmp/words", "//tmp/reduced", reduce_by=["word"], **formats)
    assert counts(client, "//tmp/reduced") == COUNTS
    client.run_map_reduce(
        SPLIT,
        COUNT,
        "//tmp/in",
        "//tmp/both",
        reduce_by=["word"],
        map_input_format=columns("text"),
        map_output_format="dsv",
        reduce_input_format=columns("word"),
        reduce_output_format="yson",
    )
    assert counts(client, "//tmp/both") == COUNTS


def upload_only_this_module(client):
    """By default the client packs every loaded module, pyarrow and DuckDB too. The jobs have the same interpreter."""
    client.config["pickling"]["module_filter"] = lambda module: module.__name__ in (__name__, "miniyt_pytest")


def test_python_functions(yt_client):
    upload_only_this_module(yt_client)
    yt_client.write_table("//tmp/in", LINES)
    yt_client.run_map(split, "//tmp/in", "//tmp/words")
    assert list(yt_client.read_table("//tmp/words")) == WORDS
    yt_client.run_sort("//tmp/words", sort_by=["word"])
    yt_client.run_reduce(count, "//tmp/words", "//tmp/reduced", reduce_by=["word"])
    assert counts(yt_client, "//tmp/reduced") == COUNTS
    yt_client.run_map_reduce(split, count, "//tmp/in", "//tmp/both", reduce_by=["word"])
    assert counts(yt_client, "//tmp/both") == COUNTS


@yt.wrapper.yt_dataclass
class Line:
    text: str


@yt.wrapper.yt_dataclass
class Count:
    word: str
    count: int


class Split(yt.wrapper.TypedJob):
    def __call__(self, row: Line) -> Iterable[Count]:
        for word in row.text.split():
            yield Count(word, 1)


class Sum(yt.wrapper.TypedJob):
    def __call__(self, rows: yt.wrapper.schema.RowIterator[Count]) -> Iterable[Count]:
        group = list(rows)
        yield Count(group[0].word, sum(row.count for row in group))


def test_typed_jobs_speak_skiff(yt_client):
    upload_only_this_module(yt_client)
    yt_client.write_table_structured("//tmp/in", Line, [Line(line["text"]) for line in LINES])
    yt_client.run_map_reduce(Split(), Sum(), "//tmp/in", "//tmp/out", reduce_by=["word"])
    assert counts(yt_client, "//tmp/out") == COUNTS


def test_a_failure_reports_the_stderr(client):
    client.write_table("//tmp/in", LINES)
    with pytest.raises(yt.wrapper.YtOperationFailedError) as failure:
        client.run_map("echo cannot $((6 * 7)) >&2; exit 3", "//tmp/in", "//tmp/out", format="dsv")
    assert failure.value.contains_code(1205)
    assert failure.value.attributes["stderrs"][0]["stderr"] == "cannot 42\n"


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True, check=False).stdout.strip()
    return state != "" and not state.startswith("Z")


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_killed_server_leaves_no_job(tmp_path):
    report = tmp_path / "report"
    command = [os.environ.get("MINIYT_BINARY", "miniyt"), "serve", "--listen", "127.0.0.1:0", "--shell-jobs"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = yt.wrapper.YtClient(proxy=server.stdout.readline().strip(), token="any")
            job = f'sleep 600 & echo "$PWD" $$ $! >{report}.new; mv {report}.new {report}; wait'
            spec = yt.wrapper.VanillaSpecBuilder().task("main", {"command": job, "job_count": 1})
            client.run_operation(spec, sync=False)
            eventually(report.exists)
        finally:
            server.send_signal(signal.SIGKILL)
    sandbox, *pids = report.read_text().split()
    eventually(lambda: not any(map(is_running, pids)) and not Path(sandbox).parent.exists())


def test_sampling(client: yt.wrapper.YtClient) -> None:
    client.write_table("//tmp/numbers", [{"n": n} for n in range(2000)])
    reader = {"sampling_rate": 0.1, "sampling_seed": 1}
    sample = list(client.read_table("//tmp/numbers", table_reader=reader))
    assert 130 < len(sample) < 270
    assert sample == list(client.read_table("//tmp/numbers", table_reader=reader))
    client.run_map("cat", "//tmp/numbers", "//tmp/sample", format="json", spec={"job_io": {"table_reader": reader}})
    assert 130 < client.row_count("//tmp/sample") < 270


def counting(row):
    yt.wrapper.write_statistics({"words": {"seen": len(row["text"].split())}})
    yield row


def test_statistics_of_a_python_job(client):
    upload_only_this_module(client)
    client.write_table("//tmp/in", LINES)
    statistics = client.run_map(counting, "//tmp/in", "//tmp/out").get_job_statistics()
    assert statistics["custom"]["words"]["seen"]["$"] == {
        "completed": {"map": {"count": 2, "sum": 7, "min": 3, "max": 4}}
    }
    assert statistics["data"]["output"]["0"]["row_count"]["$"]["completed"]["map"]["sum"] == 2


def test_sample_rows_from_table(client):
    client.write_table("//tmp/in", [{"n": n} for n in range(5000)])
    client.sample_rows_from_table("//tmp/in", "//tmp/out", 200)
    numbers = {row["n"] for row in client.read_table("//tmp/out")}
    assert len(numbers) == 200
    assert max(numbers) > 1000


@yt.wrapper.yt_dataclass
class Sentence:
    text: str


@yt.wrapper.yt_dataclass
class Position:
    word: str
    position: int


@yt.wrapper.yt_dataclass
class Mention:
    word: str
    line: str


class SplitTwoWays(yt.wrapper.TypedJob):
    def get_intermediate_stream_count(self):
        return 2

    def prepare_operation(self, context, preparer):
        preparer.input(0, type=Sentence).output(0, type=Position).output(1, type=Mention)

    def __call__(self, row):
        for position, word in enumerate(row.text.split()):
            yield yt.wrapper.OutputRow(Position(word, position), table_index=0)
            yield yt.wrapper.OutputRow(Mention(word, row.text), table_index=1)


class Describe(yt.wrapper.TypedJob):
    def prepare_operation(self, context, preparer):
        preparer.input(0, type=Position).input(1, type=Mention).output(0, type=Sentence)

    def __call__(self, rows):
        rows = list(rows)
        positions = sum(row.position for row in rows if isinstance(row, Position))
        lines = {row.line for row in rows if isinstance(row, Mention)}
        yield Sentence(f"{rows[0].word} {positions} {len(lines)}")


def test_typed_jobs_with_two_intermediate_streams(client):
    upload_only_this_module(client)
    client.write_table_structured("//tmp/in", Sentence, [Sentence(**line) for line in LINES])
    client.run_map_reduce(
        SplitTwoWays(), Describe(), "//tmp/in", "//tmp/out", reduce_by=["word"], spec={"partition_count": 3}
    )
    assert sorted(row["text"] for row in client.read_table("//tmp/out")) == [
        "on 5 2",
        "rain 2 1",
        "snow 2 1",
        "sun 0 1",
    ]


def test_a_typed_reducer_takes_its_inputs_as_streams(client):
    upload_only_this_module(client)
    client.write_table_structured("//tmp/positions", Position, [Position("b", 4), Position("a", 1), Position("a", 2)])
    client.write_table_structured("//tmp/mentions", Mention, [Mention("a", "a line")])
    client.run_map_reduce(None, Describe(), ["//tmp/positions", "//tmp/mentions"], "//tmp/out", reduce_by=["word"])
    assert sorted(row["text"] for row in client.read_table("//tmp/out")) == ["a 3 1", "b 4 0"]
