"""The cache folder: pinned virtual environments, and other folders that are built once."""

import fcntl
import hashlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

# Nothing is installed but what is pinned here. Of benchbox only query texts and TPC's qgen are used.
PEER = ("duckdb==2.0.1", "tpchgen-cli==4.0.0", "benchbox==0.4.2")
TPCDS = ("duckdb==1.5.5", "duckdb-extension-tpcds==1.5.5")  # The extension fits only this DuckDB.


def default(name: str) -> Path:
    return Path(tempfile.gettempdir()) / f"{name}-{os.getuid()}"


def once(folder: Path, build: Callable[[Path], object], version: str | None = None) -> float:
    """Builds a folder unless it is complete, and of this version if one is given. Returns the build's seconds."""
    stamp = folder.with_name(folder.name + ".done")
    if folder.is_dir() and stamp.exists():
        seconds, _, built = stamp.read_text().partition(" ")
        if version in (None, built):
            return float(seconds)
    print(f"# making {folder}", flush=True)
    stamp.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    start = time.perf_counter()
    build(folder)
    took = time.perf_counter() - start
    stamp.write_text(f"{took} {version}")
    return took


def environment(root: Path, pins: tuple[str, ...]) -> Path:
    """Returns a virtual environment that holds these packages."""

    def install(folder: Path) -> None:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        pip = [str(folder / "bin/python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        if subprocess.run([*pip, "--no-deps", "--no-compile", "--only-binary", ":all:", *pins]).returncode:
            sys.exit(f"cannot install {' '.join(pins)}")

    folder = root / ("venv-" + hashlib.sha256(repr((pins, sys.version_info[:2])).encode()).hexdigest()[:8])
    once(folder, install)
    return folder


def enter(root: Path) -> Path:
    """Locks the cache until this program ends, and starts the program again in PEER if it is not there."""
    root = root.resolve()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    if root.stat().st_uid != os.getuid():
        sys.exit(f"{root} belongs to another user, and programs in it would be run; choose another --cache")
    lock = os.open(root / "lock", os.O_CREAT | os.O_RDWR)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print(f"# waiting for another run that uses {root}", flush=True)
        fcntl.flock(lock, fcntl.LOCK_EX)
    venv = environment(root, PEER)
    if Path(sys.prefix).resolve() != venv.resolve():
        python = str(venv / "bin/python")
        os.execv(python, [python, *sys.argv])
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Unwind, so that no server is left.
    return root
