"""Folders, zips, notebooks and LMS downloads in; submissions out. Nothing is unpacked, run or changed."""

from .classes import Download, looks_like_a_class, read_class, read_entry, read_submission
from .entry import Entry
from .notebooks import notebook_pieces

__all__ = [
    "Download",
    "Entry",
    "looks_like_a_class",
    "notebook_pieces",
    "read_class",
    "read_entry",
    "read_submission",
]
