"""Read a lesson: its lesson.toml, solutions and catalogue."""
# ruff: noqa: F401

from .loading import load_lesson
from .manifest import DEFAULT_LESSON, PACKAGE_DIR, TEMPLATE, Explanation, Feedback, Lesson, Limits, Task
from .reading import read_text, suggestion
