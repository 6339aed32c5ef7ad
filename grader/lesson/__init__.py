"""Read a lesson: its lesson.toml, solutions and catalogue."""

from .loading import load_lesson
from .manifest import DEFAULT_LESSON, PACKAGE_DIR, TEMPLATE, Explanation, Feedback, Lesson, Limits, Task
from .reading import read_text, suggestion

__all__ = [
    "DEFAULT_LESSON",
    "Explanation",
    "Feedback",
    "Lesson",
    "Limits",
    "PACKAGE_DIR",
    "TEMPLATE",
    "Task",
    "load_lesson",
    "read_text",
    "suggestion",
]
