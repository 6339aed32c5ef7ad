"""What a lesson's tests/hidden/conftest.py imports."""

from .grading.fixtures import grader, student

__all__ = ["grader", "student"]
