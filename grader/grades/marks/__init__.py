"""Marks that people gave on the marking pages, merged into one decision for each answer."""

from .merge import Marked, Marks

__all__ = ["Marked", "Marks"]
