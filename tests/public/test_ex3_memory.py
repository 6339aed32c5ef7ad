from grader.kit.api import check, exactly, listed

from . import inputs, probes, properties, protocols


@check(
    "ex3_memory.set_forget_bias",
    listed(inputs.forget_bias, n_x=[1, 2, 1], n_h=[1, 2, 5], value=[3.0, -1.5, 0.0]),
)
def test_set_forget_bias_sets_that_sum_and_nothing_else(student, case):
    student.agrees(case, probes.open_gate)


@check(
    "ex3_memory.memory_accuracies",
    exactly(
        {"kind": "lstm_open", "seeds": [2, 6], "length": 2, "n": 89, "steps": 1},
        {"kind": "lstm", "seeds": [3, 0, 8], "length": 2, "n": 151, "steps": 8},
        {"kind": "lstm_open", "seeds": [4, 1], "length": 2, "n": 203, "steps": 3},
        {"kind": "gru", "seeds": [5], "length": 2, "n": 127, "steps": 2},
        # Every row is right well before the last step.
        {"kind": "lstm", "seeds": [9], "length": 1, "n": 6, "steps": 16},
    ),
)
def test_memory_accuracies_follows_the_protocol(student, case):
    protocols.follows_memory_protocol(student, case)


@check(
    "ex3_memory.reliability",
    exactly(
        {"accuracies": [1.0, 0.5, 0.91, 0.89, 0.95]},
        {"accuracies": [0.75, 0.5, 1.0], "threshold": 0.75},
        {"accuracies": [0.6, 0.6, 0.8, 0.3], "threshold": 0.55},
        {"accuracies": [0.5]},
    ),
)
def test_reliability_is_the_share_of_good_runs(student, case):
    student.agrees(case)


@check("ex3_memory.memory_findings")
def test_memory_findings_answers_every_question(student):
    properties.answers_every_question(student)
