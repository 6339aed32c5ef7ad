from .deeper_findings import question_checks

globals().update(question_checks("limits.limits_findings"))
