"""The exporter of `nbgrader autograde`."""

from ..grading.nbgrader.autograde import KitExporter

__all__ = ["KitExporter"]
