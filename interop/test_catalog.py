"""Runs the Go tests in which Baidu's SDK calls the catalog's routes."""

import os
import subprocess
from pathlib import Path

# Taken before a fixture gives the test a private home, since Go keeps its caches there.
ENVIRONMENT = dict(os.environ)


def test_bce_sdk():
    subprocess.run(["go", "test", "./bce"], cwd=Path(__file__).parent, env=ENVIRONMENT, check=True)
