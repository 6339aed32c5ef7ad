from grader.drawing import drawn
from grader.kit.api import check, gradients

from ..public import inputs

SIZES = range(1, 6)


@check("layers.affine", drawn(inputs.layer, n=SIZES, d_in=SIZES, d_out=SIZES), weight=2)
def test_affine_maps_each_row(student, case):
    student.agrees(case)


@check("layers.affine", drawn(inputs.layer, n=SIZES, d_in=SIZES, d_out=SIZES, examples=0))
def test_affine_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


@check("layers.cosines", drawn(inputs.two_sets, n=SIZES, m=SIZES, d=SIZES))
def test_cosines_compares_every_pair_of_rows(student, case):
    student.agrees(case)
