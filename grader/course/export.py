"""The plugin of `nbgrader export`."""

from ..grading.nbgrader.export import KitExport

__all__ = ["KitExport"]
