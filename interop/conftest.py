"""Fixtures of the interop tests, on top of the ones that users copy."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
import yt.wrapper

from miniyt_pytest import Cluster, miniyt, miniyt_flags, yt_client  # noqa: F401


@pytest.fixture(autouse=True)
def private_home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Keeps the developer's own ~/.yt config and token away from the clients."""
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture(params=["v3", "v4"])
def api_version(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def client(miniyt: Cluster, api_version: str) -> yt.wrapper.YtClient:  # noqa: F811
    """The Python client, once on each API version. It does not retry, so a fault shows at once."""
    no_retries = {"enable": False}
    return miniyt.client(api_version=api_version, proxy={"retries": no_retries}, dynamic_table_retries=no_retries)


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
