"""`pytest tests/hidden` runs these tests on the solutions, or on the work that $SUBMISSION names."""

from grader.fixtures import grader, student  # noqa: F401
