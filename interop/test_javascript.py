"""Runs javascript.test.js, the tests of the official JavaScript wrapper."""

import subprocess
from pathlib import Path


def test_javascript_wrapper(miniyt):
    script = Path(__file__).with_name("javascript.test.js")
    done = subprocess.run(["node", "--test", script], capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
