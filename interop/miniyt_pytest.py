"""pytest fixtures that give each test a private miniyt cluster.

Copy this file next to your tests and name it in conftest.py:

    pytest_plugins = ["miniyt_pytest"]

It runs the `miniyt` binary from PATH, or the one that MINIYT_BINARY names. With MINIYT_BACKEND=rpc the
clients speak RPC, for which they need the package ytsaurus-rpc-driver.
"""

import json
import os
import subprocess
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pytest
import yt.wrapper

RPC_CONFIG = {
    "backend": "rpc",
    "enable_passing_request_id_to_driver": False,  # the driver on PyPI is older than the client
    "apply_remote_patch_at_start": False,
    "driver_address_resolver_config": {"enable_ipv4": True, "localhost_fqdn": "localhost"},
}


@dataclass(frozen=True)
class Cluster:
    """A running `miniyt serve`."""

    url: str
    rpc_address: str = ""

    def client(self, **config: Any) -> yt.wrapper.YtClient:
        """Returns an official client of the cluster. The arguments go into its config."""
        if config.get("backend", os.environ.get("MINIYT_BACKEND")) == "rpc":
            driver = {"connection_type": "rpc", "proxy_addresses": [self.rpc_address]}
            config = {**RPC_CONFIG, **config, "driver_config": driver | config.get("driver_config", {})}
        return yt.wrapper.YtClient(proxy=self.url, token="any", config=config)

    def control(self, route: str, body: dict[str, Any] | None = None) -> Any:
        """Calls a route of `miniyt serve --testing`: a POST if there is a body, else a GET."""
        data = None if body is None else json.dumps(body).encode()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"{self.url}/testing/{route}", data) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            raise RuntimeError(error.read().decode()) from None

    def reset(self) -> None:
        """Returns the cluster to how it started."""
        self.control("reset", {})

    def advance(self, seconds: float) -> None:
        """Moves the cluster's clock forward."""
        self.control("time", {"advance_ms": seconds * 1000})

    def inject(self, **fault: Any) -> None:
        """Makes commands go wrong, as in inject(command="insert_rows", code=1700, times=2)."""
        self.control("faults", fault)

    def answer_queries(self, **answer: Any) -> None:
        """Gives queries of the tracker an outcome, as in answer_queries(engine="chyt", results=[[{"n": 1}]])."""
        self.control("query_answers", answer)

    def report(self) -> Any:
        """Returns the calls so far, the open transactions, and the faults that have not fired."""
        return self.control("report")


@contextmanager
def serve(*flags: str) -> Iterator[Cluster]:
    """Runs `miniyt serve` on free loopback ports, with more flags if given."""
    ports = ["--listen", "127.0.0.1:0", "--rpc-listen", "127.0.0.1:0"]
    command = [os.environ.get("MINIYT_BINARY", "miniyt"), "serve", *ports, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url, rpc_url = (process.stdout.readline().strip() if process.stdout else "" for _ in range(2))
            if not url:
                raise RuntimeError(f"miniyt exited with status {process.wait()} before it listened")
            yield Cluster(url, rpc_url.removeprefix("rpc://"))
        finally:
            process.terminate()


@pytest.fixture
def miniyt_flags() -> list[str]:
    """More flags for `miniyt serve`. Override it to add some, such as --shell-jobs."""
    return []


@pytest.fixture
def miniyt(miniyt_flags: list[str], monkeypatch: pytest.MonkeyPatch) -> Iterator[Cluster]:
    """A new cluster, which YT_PROXY points at. A fault that never fires fails the test."""
    with serve("--testing", *miniyt_flags) as cluster:
        monkeypatch.setenv("YT_PROXY", cluster.url)
        monkeypatch.setenv("YT_TOKEN", "any")
        yield cluster
        if unused := cluster.report()["unused"]:
            pytest.fail("; ".join(unused))


@pytest.fixture
def yt_client(miniyt: Cluster) -> yt.wrapper.YtClient:
    """An official client of the test's cluster."""
    return miniyt.client()
