"""Check a written proof link by link. The notation is in the docstring of `ex6_bound.proof`."""

from .check import check_proof
from .theorem import CELL_PATH, Theorem
from .verdict import FAULTS, Verdict

__all__ = ["CELL_PATH", "FAULTS", "Theorem", "Verdict", "check_proof"]
