from grader.kit.api import check, gradients, listed

from . import inputs


@check("layers.affine", listed(inputs.layer, n=[1, 2, 2], d_in=[2, 2, 3], d_out=[2, 2, 4]))
def test_affine_maps_each_row(student, case):
    student.agrees(case)


@check("layers.affine", listed(inputs.layer, n=[1], d_in=[2], d_out=[3]))
def test_affine_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


@check("layers.cosines", listed(inputs.two_sets, n=[1, 2, 2], m=[1, 2, 3], d=[2, 2, 4]))
def test_cosines_compares_every_pair_of_rows(student, case):
    student.agrees(case)
