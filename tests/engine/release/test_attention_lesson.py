"""The attention lesson, which shows that the engine serves a lesson other than its default."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
LESSON = "examples/attention"


def succeeds(*arguments: str, cwd: Path) -> str:
    done = subprocess.run([sys.executable, "-m", *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.long
def test_the_lesson_passes_verify():
    succeeds("grader", "verify", "--lesson", LESSON, "--quick", cwd=ROOT)


def test_the_examples_in_its_docstrings_hold():
    # A process of its own, since the default lesson's package is called `solutions` too.
    output = succeeds("pytest", "--doctest-modules", "-p", "no:cacheprovider", "solutions", cwd=ROOT / LESSON)
    assert "5 passed" in output
