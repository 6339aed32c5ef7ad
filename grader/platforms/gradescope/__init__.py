"""What runs inside Gradescope's container."""

from enum import StrEnum


class Visibility(StrEnum):
    """When students see their results."""

    visible = "visible"
    after_due_date = "after_due_date"
    after_published = "after_published"
    hidden = "hidden"
