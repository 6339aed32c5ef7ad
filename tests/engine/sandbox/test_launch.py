import subprocess
import sys

import pytest

FORKS_INTO = """
import os, pathlib, sys
from grader.sandbox.launch import fork_parent
with open(sys.argv[2], "wb") as errors:
    fork_parent(pathlib.Path(sys.argv[1]), os.pipe()[0], errors.fileno()).wait()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_sandbox_whose_folder_is_taken_away_as_it_starts_says_nothing_to_the_terminal(tmp_path):
    command = [sys.executable, "-c", FORKS_INTO, tmp_path / "gone", tmp_path / "errors"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert ran.stderr == ""
    assert "FileNotFoundError" in (tmp_path / "errors").read_text()
