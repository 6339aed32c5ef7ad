"""Marks that people gave in nbgrader's formgrader, where the output folder belongs to a course."""

from .marks import Formgrader, link_to_course

__all__ = ["Formgrader", "link_to_course"]
