"""The record of marks, and what they mean for a grade. A mark belongs to the words that were marked."""

from .weighing import Marks

__all__ = ["Marks"]
