"""DuckDB in this process and miniyt behind HTTP, as things that load tables and time queries."""

import http.client
import json
import os
import subprocess
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import duckdb

from . import answers

THREADS = 2
CAP = 10.0  # Seconds that miniyt has for a timed query.
PATIENCE = 60.0  # Seconds for a query that only checks, and for DuckDB.


class Failure(Exception):
    """An engine refused a query, crashed or ran out of time."""


class Run(NamedTuple):
    seconds: float
    rows: answers.Rows


def connect(file: Path | str = ":memory:", read_only: bool = False, memory: str = "8GiB") -> duckdb.DuckDBPyConnection:
    config: dict[str, Any] = {"threads": THREADS, "memory_limit": memory, "autoinstall_known_extensions": False}
    db = duckdb.connect(file, read_only=read_only, config=config)
    db.execute("SET enable_progress_bar = false")
    return db


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def miniyt_environment() -> dict[str, str]:
    return os.environ | {"GOMAXPROCS": str(THREADS)}


def command(binary: Path, *args: str | Path, limit: float | None = None) -> str:
    """Runs miniyt's command line and returns its output."""
    try:
        done = subprocess.run([binary, *args], capture_output=True, timeout=limit, env=miniyt_environment())
    except subprocess.TimeoutExpired:
        raise Failure(f"no answer in {limit:g} s") from None
    if done.returncode:
        raise Failure(done.stderr.decode(errors="replace").strip())
    return done.stdout.decode()


class Duck:
    @staticmethod
    def load(files: Iterable[Path], folder: Path) -> None:
        with connect(folder / "db") as db:
            for file in files:
                db.execute(f"CREATE TABLE {file.stem} AS FROM {quoted(file)}")

    def __init__(self, folder: Path, memory: str) -> None:
        self.db = connect(folder / "db", read_only=True, memory=memory)
        self.db.execute(answers.DIALECT + "; SET error_on_division_by_zero = false")

    def query(self, sql: str) -> Run:
        timer = threading.Timer(PATIENCE, self.db.interrupt)
        timer.start()
        try:
            start = time.perf_counter()
            rows = self.db.execute(sql).fetchall()
            return Run(time.perf_counter() - start, rows)
        finally:
            timer.cancel()

    def close(self) -> None:
        self.db.close()


class Miniyt:
    """A server on loopback. It is killed when a query runs out of time, and started again for the next."""

    HEADERS: ClassVar[dict[str, str]] = {
        "Content-Type": "application/json",
        "X-YT-Header-Format": "<format=text>yson",
        "X-YT-Output-Format": "<decimal_mode=text;support_infinity=%true>json",
    }

    @staticmethod
    def load(binary: Path, files: Iterable[Path], folder: Path) -> None:
        for file in files:
            command(binary, "import", "--data", folder, file, f"//home/{file.stem}")

    def __init__(self, binary: Path, folder: Path, memory: str) -> None:
        self.binary, self.folder, self.memory = binary, folder, memory
        self.running: tuple[subprocess.Popen[bytes], http.client.HTTPConnection] | None = None

    def start(self) -> tuple[subprocess.Popen[bytes], http.client.HTTPConnection]:
        server = subprocess.Popen(
            [
                self.binary,
                "serve",
                "--listen",
                "127.0.0.1:0",
                "--data",
                self.folder,
                "--memory-budget",
                self.memory,
                "--log-level",
                "error",
            ],
            stdout=subprocess.PIPE,
            env=miniyt_environment(),
        )
        assert server.stdout
        line = server.stdout.readline()
        if not line.startswith(b"http://127.0.0.1:"):
            server.kill()
            server.communicate()
            raise Failure(f"serve printed {line!r}, not its address")
        return server, http.client.HTTPConnection("127.0.0.1", int(line.split(b":")[-1]))

    def close(self) -> None:
        if self.running:
            server, link = self.running
            self.running = None
            link.close()
            server.kill()
            server.communicate()

    def query(self, sql: str, limit: float = CAP, prefix: str = "") -> Run:
        # In YT's JSON, both ways, each character of a string stands for one byte.
        text = (prefix + sql).encode().decode("latin-1")
        body = json.dumps({"query": text, "threads": THREADS}).encode()
        server, link = self.running = self.running or self.start()
        timer = threading.Timer(limit, server.kill)
        start = time.perf_counter()
        timer.start()
        try:
            sent = time.perf_counter()
            link.request("POST", "/api/v4/execute_sql", body, self.HEADERS)
            reply = link.getresponse()
            output = reply.read()
            seconds = time.perf_counter() - sent
        except (OSError, http.client.HTTPException) as error:
            late = time.perf_counter() - start >= limit
            self.close()
            raise Failure(f"no answer in {limit:g} s" if late else f"the connection broke: {error!r}") from error
        finally:
            timer.cancel()
        try:
            if reply.status != 200:
                raise Failure(json.loads(output)["message"])
            rows = answers.parse(output.decode())
            return Run(seconds, [[v.encode("latin-1") if isinstance(v, str) else v for v in row] for row in rows])
        except (ValueError, KeyError, AttributeError) as error:
            raise Failure(f"cannot read the reply, which ends in {output[-100:]!r}") from error
