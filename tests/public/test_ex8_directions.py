from grader.kit.api import check, exactly, listed, rule

from . import deeper_inputs, deeper_properties, probes, properties, protocols

READER = "ex8_directions.ReviewReader"


def readers(**sizes):
    usual = {"N": [2], "T": [3], "vocab_size": [5], "embed_dim": [3], "hidden": [2]}
    return listed(deeper_inputs.reviews, **usual | {"bidirectional": [False, True]} | sizes)


@rule(READER, readers(embed_dim=[3, 3, None], hidden=[2, 2, None]))
def test_reviewreader_has_the_layers_asked_for(student, case):
    student.agrees(case, probes.layers)


@check(READER, readers(N=[2, 2, 1, 1]))
def test_reviewreader_reads_the_final_state_of_each_direction(student, case):
    student.agrees(case, probes.forward)


@rule(READER, readers())
def test_reviewreader_keeps_no_state_between_calls(student, case):
    protocols.keeps_no_state(student, case)


@check(READER, readers())
def test_reviewreader_gives_every_layer_its_gradient(student, case):
    student.agrees(case, probes.backward)


@check(
    "ex8_directions.direction_accuracies",
    exactly({"place": "last", "seeds": [4, 1], "length": 2, "n": 45, "steps": 4}),
)
def test_direction_accuracies_follows_the_protocol(student, case):
    deeper_properties.compares_directions(student, case)


@check("ex8_directions.direction_findings")
def test_direction_findings_answers_every_question(student):
    properties.answers_every_question(student)
