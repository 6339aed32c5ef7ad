"""The marking pages: one file for each marker, who needs nothing but a browser."""

from .page import Written, write_marking_pages

__all__ = ["Written", "write_marking_pages"]
