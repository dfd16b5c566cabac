"""Runs the tests under providers/, in the environment that has Airflow."""

import os
import subprocess
from pathlib import Path


def test_airflow_provider(tmp_path: Path) -> None:
    tests = Path(__file__).with_name("providers") / "test_airflow_operators.py"
    env = {**os.environ, "AIRFLOW_HOME": str(tmp_path), "AWS_EC2_METADATA_DISABLED": "true"}
    command = [os.environ["MINIYT_AIRFLOW_PYTHON"], "-m", "pytest", "-p", "no:cacheprovider", str(tests)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
