import torch

from grader.drawing import drawn
from grader.kit.api import check, exactly

from ..public import inputs, properties

TORCH_EIGENPAIRS = "ex1_eigenpairs.torch_eigenpairs"


@check("ex1_eigenpairs.characteristic_polynomial")
def test_characteristic_polynomial_has_the_eigenvalues_as_its_roots(student):
    properties.is_characteristic_polynomial(student)


@check("ex1_eigenpairs.eigenpairs")
def test_eigenpairs_satisfy_the_definition(student):
    properties.are_eigenpairs(student.run(), properties.W, tolerance=0.005)


@check(
    "ex1_eigenpairs.tenth_power",
    drawn(
        properties.eigenvector,
        # At the last four scales a ratio comes out just below the eigenvalue, which int() or // then miss.
        which=[0, 1] * 5 + [1] * 4,
        scale=[1, 1, -3, -3, 0.707, 0.707, 1e-6, -1e-6, -200, 200, 0.1, 0.7, 2.3, -5.1],
        examples=0,
    ),
    secret=True,
)
def test_tenth_power_stretches_either_eigenvector_at_any_sign_and_scale(student, case):
    properties.is_ten_steps_on(student, case)


@check(TORCH_EIGENPAIRS, drawn(inputs.real_spectrum, n=[2, 1, 3], symmetric=[True], examples=0))
def test_torch_eigenpairs_of_a_symmetric_matrix_are_real_and_complete(student, case):
    properties.are_eigenpairs(student.run(case), case["W"], tolerance=2e-4)


@check(TORCH_EIGENPAIRS, drawn(inputs.real_spectrum, n=range(2, 6)), weight=2)
def test_torch_eigenpairs_of_any_matrix_satisfy_the_definition(student, case):
    properties.are_eigenpairs(student.run(case), case["W"], tolerance=2e-4)


@check(TORCH_EIGENPAIRS, exactly({"W": torch.tensor([[0.0, 3.0, 1.0], [0.0, -2.0, 0.0], [0.0, 1.0, 4.0]])}))
def test_torch_eigenpairs_include_an_eigenvalue_of_zero(student, case):
    properties.are_eigenpairs(student.run(case), case["W"], tolerance=2e-4)
