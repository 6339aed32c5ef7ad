import torch

from grader.kit.api import check, exactly, listed

from . import inputs, properties

MATRICES = [[[2, 1], [0, 3]], [[0, -1], [1, 0]], [[4, -1], [1, 0.5]], [[1, 2], [3, -1]], [[3, -1], [2, 2]]]
MATRICES += [[[-2, 0], [0, -2]], [[0.02, -0.01], [0.01, 0.02]], [[0, 0], [0, 0]], [[3, -1], [1.5, 1]]]


@check("ex2_rotation.rotation", exactly(*({"degrees": degrees} for degrees in (30, 90, -45, 200.5, 0))))
def test_rotation_turns_anticlockwise(student, case):
    student.agrees(case, atol=1e-4)


@check("ex2_rotation.has_real_eigenvectors", exactly(*({"W": torch.tensor(W).float()} for W in MATRICES)))
def test_has_real_eigenvectors_tells_yes_from_no(student, case):
    student.agrees(case)


@check("ex2_rotation.length_after", listed(inputs.turning, degrees=[30, 30, 100, -45], n=[1, 2, 0, 25]))
def test_length_after_is_the_length_of_the_turned_vector(student, case):
    student.agrees(case)


@check("ex2_rotation.rotation_findings")
def test_rotation_findings_answers_every_question(student):
    properties.answers_every_question(student)
