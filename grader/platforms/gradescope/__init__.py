"""Gradescope: its export of submissions, and what runs inside its container."""

from enum import StrEnum

from .download import LAYOUT as LAYOUT


class Visibility(StrEnum):
    """When students see their results."""

    visible = "visible"
    after_due_date = "after_due_date"
    after_published = "after_published"
    hidden = "hidden"
