import torch

from grader.kit.api import check, exactly, listed

from . import inputs, properties


@check("ex1_eigenpairs.characteristic_polynomial")
def test_characteristic_polynomial_has_the_eigenvalues_as_its_roots(student):
    properties.is_characteristic_polynomial(student)


@check("ex1_eigenpairs.eigenpairs")
def test_eigenpairs_satisfy_the_definition(student):
    properties.are_eigenpairs(student.run(), properties.W, tolerance=0.005)


@check(
    "ex1_eigenpairs.tenth_power",
    listed(properties.eigenvector, which=[0, 1], scale=[1, 1, -2, -0.5, 1e-5, 1e-5]),
    secret=True,
)
def test_tenth_power_stretches_either_eigenvector(student, case):
    properties.is_ten_steps_on(student, case)


@check("ex1_eigenpairs.torch_eigenpairs", listed(inputs.real_spectrum, n=[2, 3, 4, 1]))
def test_torch_eigenpairs_satisfy_the_definition(student, case):
    properties.are_eigenpairs(student.run(case), case["W"], tolerance=2e-4)


@check("ex1_eigenpairs.torch_eigenpairs", exactly({"W": torch.tensor([[0.0, 1.0], [0.0, 2.0]])}))
def test_torch_eigenpairs_include_an_eigenvalue_of_zero(student, case):
    properties.are_eigenpairs(student.run(case), case["W"], tolerance=2e-4)
