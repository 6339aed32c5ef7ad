"""Canvas: its downloads and gradebook, and through its API submissions in and grades and feedback out."""

from .download import LAYOUT, read_gradebook

__all__ = ["LAYOUT", "read_gradebook"]
