"""pytest fixtures that give each test a private miniyt cluster.

Copy this file next to your tests and name it in conftest.py:

    pytest_plugins = ["miniyt_pytest"]

It runs the `miniyt` binary from PATH, or the one that MINIYT_BINARY names.
"""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pytest
import yt.wrapper


@dataclass(frozen=True)
class Cluster:
    """A running `miniyt serve`."""

    url: str

    def client(self, **config: Any) -> yt.wrapper.YtClient:
        """Returns an official client of the cluster. The arguments go into its config."""
        return yt.wrapper.YtClient(proxy=self.url, token="any", config=config)


@contextmanager
def serve(*flags: str) -> Iterator[Cluster]:
    """Runs `miniyt serve` on a free loopback port, with more flags if given."""
    command = [os.environ.get("MINIYT_BINARY", "miniyt"), "serve", "--listen", "127.0.0.1:0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip() if process.stdout else ""
            if not url:
                raise RuntimeError(f"miniyt exited with status {process.wait()} before it listened")
            yield Cluster(url)
        finally:
            process.terminate()


@pytest.fixture
def miniyt_flags() -> list[str]:
    """More flags for `miniyt serve`. Override it to add some, such as --shell-jobs."""
    return []


@pytest.fixture
def miniyt(miniyt_flags: list[str], monkeypatch: pytest.MonkeyPatch) -> Iterator[Cluster]:
    """A new cluster. YT_PROXY points at it, for the `yt` command and other subprocesses."""
    with serve(*miniyt_flags) as cluster:
        monkeypatch.setenv("YT_PROXY", cluster.url)
        monkeypatch.setenv("YT_TOKEN", "any")
        yield cluster


@pytest.fixture
def yt_client(miniyt: Cluster) -> yt.wrapper.YtClient:
    """An official client of the test's cluster."""
    return miniyt.client()
