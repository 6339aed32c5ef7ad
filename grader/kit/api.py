"""Everything that a lesson's tests import."""

from .checks.cases import Case, Numbers, Unsuitable, exactly, listed
from .checks.check import check, rule
from .checks.compare import expect
from .checks.failure import Failure, NeedsReview, require
from .checks.same import same, script
from .checks.steps import Steps
from .checks.student import Student
from .checks.values import plain
from .probes import DIFFERENCES, Refused, Task, gradients, gradients_of

__all__ = [
    "DIFFERENCES",
    "Case",
    "Failure",
    "NeedsReview",
    "Numbers",
    "Refused",
    "Steps",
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
    "same",
    "script",
]
