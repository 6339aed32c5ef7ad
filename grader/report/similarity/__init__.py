"""Submissions that share code with each other, the reference or a known solution. No score changes."""

from .known import REFERENCE, keep_known, keep_reference, known_files, known_path
from .pair import Pair
from .search import find_similar, write_similar

__all__ = [
    "REFERENCE",
    "Pair",
    "find_similar",
    "keep_known",
    "keep_reference",
    "known_files",
    "known_path",
    "write_similar",
]
