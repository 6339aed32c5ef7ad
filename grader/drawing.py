"""What hidden tests import to draw their cases."""

from .lesson.drawing import drawn

__all__ = ["drawn"]
