"""Fixtures of the interop tests, on top of the ones that users copy."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
import yt.wrapper

from miniyt_pytest import Cluster, miniyt, miniyt_flags, yt_client  # noqa: F401

OVER_RPC = os.environ.get("MINIYT_BACKEND") == "rpc"

# What the client or its driver refuses or does otherwise, before any request is sent.
HTTP_ONLY = {
    "test_access_control": "get_user_name and impersonation exist only over HTTP",
    "test_a_consumer_reads_what_a_producer_pushed": "the driver demands an offset",
    "test_python_client": "the driver refuses to abort a transaction whose commit has failed",
    "test_time_spares_a_transaction_that_pings": "the driver pings every transaction that it starts",
    "test_scalars_go_out_and_come_back": "the driver's own Arrow lacks json",
    "test_composites_are_yson_or_arrow_types": "the driver's own Arrow lacks nested types",
    "test_every_layout_of_a_stream_is_read": "the driver's own Arrow lacks views",
    "test_units_and_scales_are_converted_or_refused": "the driver's own Arrow lacks timestamps",
    "test_upload_of_nested_types_and_dump_of_no_rows": "the driver's own Arrow lacks decimals",
    "test_a_distributed_write_shows_at_its_finish": "the driver lacks distributed writes",
    "test_a_running_operation_is_inspected_and_patched": "the driver lacks patch_operation_spec",
    "test_a_node_goes_into_maintenance_and_out": "the RPC proxy refuses the methods of maintenance",
}


def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    """Over RPC, keeps only the tests that the backend of the Python client can change."""
    if not OVER_RPC:
        return
    others = ("test_airflow", "test_catalog", "test_explorer", "test_javascript", "test_lake", "test_rpc", "test_yson")
    items[:] = [item for item in items if not item.path.name.startswith(others) and "cli" not in item.fixturenames]
    for item in items:
        if reason := HTTP_ONLY.get(item.originalname):
            item.add_marker(pytest.mark.skip(reason))


@pytest.fixture(autouse=True)
def private_home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Keeps the developer's own ~/.yt config and token away from the clients."""
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture(params=["v4"] if OVER_RPC else ["v3", "v4"])
def api_version(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def client(miniyt: Cluster, api_version: str) -> yt.wrapper.YtClient:  # noqa: F811
    """The Python client, once on each API version. It does not retry, so a fault shows at once."""
    no_retries = {"enable": False}
    return miniyt.client(api_version=api_version, proxy={"retries": no_retries}, dynamic_table_retries=no_retries)


@pytest.fixture
def rpc(miniyt: Cluster) -> yt.wrapper.YtClient:  # noqa: F811
    """The Python client over the C++ driver of RPC, with no retries."""
    off = {"enable": False}
    return miniyt.client(
        backend="rpc", proxy={"retries": off}, dynamic_table_retries=off, read_retries=off, write_retries=off
    )


@pytest.fixture
def cli(miniyt: Cluster) -> Callable[..., str]:  # noqa: F811
    """Runs the `yt` command against the test's cluster and returns its output."""

    def run(*args: str, stdin: str = "") -> str:
        done = subprocess.run(
            ["yt", "--proxy", miniyt.url, *args], input=stdin, capture_output=True, text=True, timeout=120, check=False
        )
        if done.returncode != 0:
            raise RuntimeError(f"yt {' '.join(args)} failed: {done.stderr}")
        return done.stdout

    return run
