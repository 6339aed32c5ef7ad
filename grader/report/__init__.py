"""From an output folder to feedback pages, the class report, grades.csv and gradebook imports.

Only the output folder is read: never the lesson, and never a submission. The code listings and the
similarity search use a result's `code` field, a copy of `Submission.modules`.
"""

from ..grades.policy import Policy, update_policy
from .build import check_inputs, write_reports
from .summary import Summary
from .terminal import print_result, print_summary

__all__ = [
    "Policy",
    "Summary",
    "check_inputs",
    "print_result",
    "print_summary",
    "update_policy",
    "write_reports",
]
