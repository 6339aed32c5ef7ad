from grader.kit.api import check, listed

from . import deeper_inputs
from .deeper_properties import trains_as_described


@check("repairs.train_on_stream", listed(deeper_inputs.stream, T=[4, 7], chunk=[2, 3], lr=[0.1, None]))
def test_train_on_stream_does_what_its_docstring_says(student, case):
    trains_as_described(student, case)


@check("repairs.train_tagger", listed(deeper_inputs.tagging, N=[2, 3], T=[3], steps=[2, 3], lr=[0.1, None]))
def test_train_tagger_does_what_its_docstring_says(student, case):
    trains_as_described(student, case)


@check(
    "repairs.train_to_recall", listed(deeper_inputs.recalling, N=[2, 3], T=[3, 7], steps=[3], lr=[0.1, None])
)
def test_train_to_recall_does_what_its_docstring_says(student, case):
    trains_as_described(student, case)


@check(
    "repairs.train_on_padded",
    listed(
        deeper_inputs.padded_targets, lengths=[(1, 3), (2, 4, 1)], steps=[2, 3], n_y=[1, 2], lr=[0.1, None]
    ),
)
def test_train_on_padded_does_what_its_docstring_says(student, case):
    trains_as_described(student, case)
