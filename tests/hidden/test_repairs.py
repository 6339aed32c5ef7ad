"""One check for each program, so that a program with its fault still in it earns nothing."""

from grader.drawing import drawn
from grader.kit.api import check, rule

from ..public import deeper_inputs, deeper_probes
from ..public.deeper_properties import trains_as_described

SHAPES = {"n_x": [2, 1, 3], "n_h": [3, 4, 2], "lr": [0.1, None, 0.05], "examples": 0}


@check(
    "repairs.train_on_stream",
    drawn(deeper_inputs.stream, T=[11, 4, 3], chunk=[3, 1, 5], N=[4, 1, 3], n_y=[2, 1], **SHAPES),
)
def test_train_on_stream_does_what_its_docstring_says(student, case):
    trains_as_described(student, case)


@check(
    "repairs.train_tagger", drawn(deeper_inputs.tagging, N=[3, 4, 1], T=[5, 4, 2], steps=[4, 3, 1], **SHAPES)
)
def test_train_tagger_does_what_its_docstring_says(student, case):
    trains_as_described(student, case)


@check(
    "repairs.train_to_recall",
    drawn(deeper_inputs.recalling, N=[3, 4, 1], T=[9, 4, 1], steps=[4, 3, 1], n_y=[2, 1], **SHAPES),
)
def test_train_to_recall_does_what_its_docstring_says(student, case):
    trains_as_described(student, case)


@rule(
    "repairs.train_to_recall", drawn(deeper_inputs.recalling, N=[1], T=[130], steps=[1], examples=0), cost=1
)
def test_train_to_recall_follows_the_gradient_through_a_long_sequence(student, case):
    student.agrees(case, deeper_probes.steps_cut_off)


@check(
    "repairs.train_on_padded",
    drawn(
        deeper_inputs.padded_targets,
        lengths=[(2, 5, 1), (3, 1, 3), (2,)],
        spare=[0, 0, 2],
        steps=[4, 3, 1],
        n_y=[2, 1],
        **SHAPES,
    ),
)
def test_train_on_padded_does_what_its_docstring_says(student, case):
    trains_as_described(student, case)
