from torch import nn

from grader.drawing import drawn
from grader.kit.api import check, exactly, expect, rule

from ..public import experiment_probes, inputs, probes, protocols
from . import full_runs, replay
from .findings import question_checks

ACCURACIES, RELIABILITY = "ex3_memory.memory_accuracies", "ex3_memory.reliability"
# Every row is right well before the last step, which tempts a loop to stop.
SOON_LEARNED = {"kind": "lstm", "seeds": [9], "length": 1, "n": 6, "steps": 16}


@check(
    "ex3_memory.set_forget_bias",
    drawn(inputs.forget_bias, n_x=range(1, 4), n_h=range(1, 8), value=[3.0, -1.25, 0.0, 1], examples=0),
)
def test_set_forget_bias_makes_the_two_biases_add_up_and_touches_nothing_else(student, case):
    student.agrees(case, probes.open_gate)


def follows_the_protocol(student, case, *probe):
    runs, seen = protocols.follows_memory_protocol(student, case, *probe)
    replay.memory_run_is_real(runs[-1], seen, nn.GRU if case["kind"] == "gru" else nn.LSTM)


@check(
    ACCURACIES, exactly({"kind": "lstm", "seeds": [6, 0], "length": 3, "n": 173, "steps": 3}, SOON_LEARNED)
)
def test_memory_accuracies_trains_and_tests_a_default_lstm_for_each_seed(student, case):
    # Only the last weights count, so a model that has learned is made to forget.
    follows_the_protocol(student, case, *[experiment_probes.memory_setback] * (case["length"] == 1))


@check(ACCURACIES, exactly({"kind": "lstm_open", "seeds": [41, 12], "length": 2, "n": 109, "steps": 3}))
def test_memory_accuracies_opens_the_forget_gate_before_training(student, case):
    follows_the_protocol(student, case)


# Enough steps that the models stop giving one answer for every row, so that their accuracies differ.
@check(ACCURACIES, exactly({"kind": "gru", "seeds": [7, 20, 2], "length": 2, "n": 229, "steps": 8}))
def test_memory_accuracies_trains_and_tests_a_gru_for_each_seed(student, case):
    follows_the_protocol(student, case)


@rule(ACCURACIES, exactly({"kind": "gru", "seeds": [1], "length": 1, "n": 2, "steps": 1}))
def test_memory_accuracies_has_the_right_defaults(student, case):
    for full in protocols.hidden_defaults(student, case):
        protocols.trains_for_memory(student, full)


@rule(ACCURACIES, exactly({"kind": "lstm"}, {"kind": "lstm_open"}, {"kind": "gru"}), full=True)
def test_memory_accuracies_on_the_full_protocol_fit_the_measured_table(student, case):
    def fits(seeds):
        result = student.run(case | {"seeds": seeds}, experiment_probes.at_full_speed)
        return full_runs.accuracies_fit(expect(result).vector(len(seeds)).tolist(), case["kind"])

    full_runs.fits_the_table(fits, f"the accuracies of {case['kind']!r}")


@check(RELIABILITY, drawn(inputs.runs, count=[1, 3, 7, 30], threshold=[None, 0.6, 0.8]), weight=2)
def test_reliability_is_the_share_of_runs_that_reach_the_threshold(student, case):
    student.agrees(case)


@check(
    RELIABILITY,
    exactly(
        {"accuracies": [0.75, 0.5, 1.0, 0.75, 0.25], "threshold": 0.75},
        {"accuracies": [1.0, 0.999, 0.5], "threshold": 1.0},
        {"accuracies": [0.899, 0.901, 0.5, 0.5]},
        {"accuracies": [0.0, 0.5], "threshold": 0.0},
    ),
)
def test_reliability_counts_a_run_exactly_at_the_threshold(student, case):
    student.agrees(case)


globals().update(question_checks("ex3_memory.memory_findings"))
