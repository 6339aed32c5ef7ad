"""Folders, zips, notebooks and LMS downloads in; submissions out. Nothing is unpacked, run or changed."""

from .classes import looks_like_a_class, read_class, read_entry, read_submission
from .entry import Entry

__all__ = ["Entry", "looks_like_a_class", "read_class", "read_entry", "read_submission"]
