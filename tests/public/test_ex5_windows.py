from grader.kit.api import check, listed

from . import inputs, properties, protocols


@check(
    "ex5_windows.window_errors",
    listed(
        inputs.window_study,
        length=[30, 61, 185],
        windows=[(3, 1), (2, 4), (2,)],
        epochs=[1, 2, 1],
        seed=[None, 7, None],
    ),
)
def test_window_errors_follows_the_protocol(student, case):
    protocols.follows_window_protocol(student, case)


@check("ex5_windows.window_findings")
def test_window_findings_answers_every_question(student):
    properties.answers_every_question(student)
