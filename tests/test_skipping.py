import os
import subprocess
import sys
from pathlib import Path


def test_in_ci_a_skip_fails_unless_it_is_for_third_party_data(tmp_path):
    (tmp_path / "test_two.py").write_text(
        "import pytest, conftest\n"
        "@pytest.mark.skipif(True, reason='needs Xvfb')\n"
        "def test_window(): pass\n"
        "def test_data(): pytest.skip(conftest.NO_DATA)\n"
    )
    command = [sys.executable, "-m", "pytest", "-p", "conftest", tmp_path]
    variables = os.environ | {"CI": "true", "PYTHONPATH": str(Path(__file__).parent)}
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == 1 and "1 skipped" in done.stdout
    assert "Skipped in CI" in done.stdout and "needs Xvfb" in done.stdout
