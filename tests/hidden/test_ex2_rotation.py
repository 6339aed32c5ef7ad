import torch

from grader.drawing import drawn
from grader.kit.api import check, exactly

from ..public import inputs
from .findings import question_checks

HAS_REAL = "ex2_rotation.has_real_eigenvectors"
KINDS = [(True, False), (False, True), (True, True)] * 3
# Powers of two, so that rounding cannot push a discriminant of zero to either side.
SPECIAL = [*(scale * torch.eye(2) for scale in (1, -2, 0, 0.5)), torch.tensor([[0.0, -3.0], [3.0, 0.0]])]
# A discriminant with 3 or 5 in place of its 4 gets one of these wrong.
SPECIAL += [torch.tensor([[3.0, -1.0], [1.2, 1.0]]), torch.tensor([[3.25, -1.0], [1.1, 1.0]])]
SPECIAL += [torch.tensor([[0.0, 0.02], [-0.01, 0.0]]), torch.tensor([[-1.0, 0.0], [4.0, 2.0]])]
SPECIAL += [
    torch.tensor(W)
    for W in ([[0.98, -0.17], [0.17, 0.98]], [[1.0, 2.0], [2.0, 4.0]], [[0.0, 1.0], [1.0, 0.0]])
]


def angle(numbers, degrees):
    return {"degrees": degrees}


@check("ex2_rotation.rotation", drawn(angle, degrees=[90, 30, 0, -60, 135, 180, 212.5, 300, 405], examples=0))
def test_rotation_turns_column_vectors_anticlockwise(student, case):
    # A right method in float32, the matrix exponential, is off by a few times 1e-5.
    student.agrees(case, atol=1e-4)


@check(HAS_REAL, drawn(inputs.two_by_two, kind=KINDS, size=[1] * 6 + [0.03, 0.03, 100]), weight=2)
def test_has_real_eigenvectors_tells_real_roots_from_complex_ones(student, case):
    student.agrees(case)


@check(HAS_REAL, exactly(*({"W": W} for W in SPECIAL)))
def test_has_real_eigenvectors_knows_rotations_mirrors_and_multiples_of_the_identity(student, case):
    student.agrees(case)


@check(
    "ex2_rotation.length_after", drawn(inputs.turning, degrees=[30, 90, -100, 212.5], n=[0, 1, 2, 3, 7, 50])
)
def test_length_after_is_the_length_of_the_turned_vector(student, case):
    student.agrees(case)


globals().update(question_checks("ex2_rotation.rotation_findings"))
