"""What a student is told: a whole page, or the same content for another system's page."""

from .page import feedback_page, fragment_style, task_fragments

__all__ = ["feedback_page", "fragment_style", "task_fragments"]
