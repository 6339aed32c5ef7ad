from grader.kit.api import check

from . import properties


@check("limits.limits_findings")
def test_limits_findings_answers_every_question(student):
    properties.answers_every_question(student)
