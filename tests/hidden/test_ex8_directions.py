from grader.drawing import drawn
from grader.kit.api import check, exactly, rule

from ..public import deeper_inputs, probes, protocols
from ..public.deeper_properties import compares_directions
from .deeper_findings import question_checks

READER, ACCURACIES = "ex8_directions.ReviewReader", "ex8_directions.direction_accuracies"


def readers(**sizes):
    usual = {"N": [3], "T": [4], "vocab_size": [7], "embed_dim": [5], "hidden": [2]}
    return drawn(deeper_inputs.reviews, 0, **usual | {"bidirectional": [False, True]} | sizes)


@rule(READER, readers(embed_dim=[3, 3, None], hidden=[4, 4, None]))
def test_reviewreader_has_an_embedding_an_lstm_and_a_linear_head(student, case):
    student.agrees(case, probes.layers)


@check(READER, readers(N=range(1, 5), T=range(1, 6), bidirectional=[False]))
def test_reviewreader_reads_one_direction_to_the_end(student, case):
    student.agrees(case, probes.forward)


@check(READER, readers(N=range(1, 5), T=range(1, 6), bidirectional=[True]), weight=2)
def test_reviewreader_joins_the_final_states_of_two_directions(student, case):
    student.agrees(case, probes.forward)


@rule(READER, readers())
def test_reviewreader_keeps_no_state_between_calls(student, case):
    protocols.keeps_no_state(student, case)


@rule(READER, readers())
def test_reviewreader_puts_no_cap_on_what_its_head_gives(student, case):
    protocols.has_no_cap(student, case)


@check(READER, readers())
def test_reviewreader_gives_every_layer_its_gradient(student, case):
    student.agrees(case, probes.backward)


@check(
    ACCURACIES,
    exactly(
        {"place": "last", "seeds": [7], "length": 2, "n": 75, "steps": 5},
        {"place": "first", "seeds": [3], "length": 2, "n": 11, "steps": 1},
    ),
)
def test_direction_accuracies_trains_on_one_set_and_tests_on_another(student, case):
    compares_directions(student, case)


@check(ACCURACIES, exactly({"place": "middle", "seeds": [12, 0, 5], "length": 3, "n": 29, "steps": 1}))
def test_direction_accuracies_seeds_a_new_model_for_each_run(student, case):
    compares_directions(student, case)


@rule(ACCURACIES, exactly({"place": "last", "seeds": [1], "length": 1, "n": 2, "steps": 1}))
def test_direction_accuracies_has_the_right_defaults(student, case):
    for full in protocols.hidden_defaults(student, case):
        compares_directions(student, full)


globals().update(question_checks("ex8_directions.direction_findings"))
