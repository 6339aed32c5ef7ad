from grader.kit.api import check, exactly, listed, rule

from . import inputs, properties, protocols


@check(
    "ex4_clipping.train_clipped",
    listed(
        inputs.reader_training,
        N=[4, 5, 70, 4],
        T=[2],
        steps=[3],
        lr=[0.1, None, 0.05, 0.1],
        size=[6, 6, 50, 1],
        max_norm=[0.1, 0.2, None, 50.0],
    ),
)
def test_train_clipped_clips_before_each_update(student, case):
    protocols.takes_the_same_steps(student, case)


@rule("ex4_clipping.train_clipped", listed(inputs.nothing_to_learn, steps=[25]))
def test_train_clipped_does_not_stop_early_or_go_back(student, case):
    protocols.runs_to_the_end(student, case)


@check(
    "ex4_clipping.compare_clipping",
    exactly(
        {"seeds": [2], "length": 2, "n": 89, "steps": 1, "max_norm": 0.05},
        {"seeds": [3, 0], "length": 2, "n": 151, "steps": 6, "max_norm": 1e-10},
        {"seeds": [4], "length": 3, "n": 203, "steps": 3, "max_norm": 0.25},
    ),
)
def test_compare_clipping_follows_the_protocol(student, case):
    protocols.follows_clipping_protocol(student, case)


@check("ex4_clipping.clipping_findings")
def test_clipping_findings_answers_every_question(student):
    properties.answers_every_question(student)
