"""The exporter of `nbgrader generate_feedback`."""

from ..grading.nbgrader.feedback import KitFeedback

__all__ = ["KitFeedback"]
