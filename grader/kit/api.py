"""Everything that a lesson's tests import."""

from .cases import Case, Numbers, Unsuitable, exactly, listed
from .checks import check, rule
from .compare import expect
from .failure import Failure, NeedsReview, require
from .probes import Refused, Task, gradients, gradients_of
from .student import Student
from .values import plain

__all__ = [
    "Case",
    "Failure",
    "NeedsReview",
    "Numbers",
    "Refused",
    "Student",
    "Task",
    "Unsuitable",
    "check",
    "exactly",
    "expect",
    "gradients",
    "gradients_of",
    "listed",
    "plain",
    "require",
    "rule",
]
