"""What a command imports before it can begin."""

import subprocess
import sys


def test_no_command_waits_for_a_slow_library_that_it_may_not_need():
    slow = {"torch", "nbformat", "nbgrader", "distributed", "canvasapi", "dateparser"}
    code = f"import sys, grader.cli; grader.cli.make_app(); print(sorted({slow} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
