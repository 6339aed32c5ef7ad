from grader.drawing import drawn
from grader.kit.api import check, expect, require, rule

from ..public import inputs

SIZES = range(1, 6)


@check("vectors.row_lengths", drawn(inputs.rows, n=SIZES, d=SIZES))
def test_row_lengths_measures_each_row(student, case):
    student.agrees(case)


@rule("vectors.row_lengths", drawn(inputs.rows, n=[2], d=[3], examples=0), cost=1)
def test_row_lengths_is_written_out(student, case):
    student.avoids(case, inputs.NORMS)


@check("vectors.unit_rows", drawn(inputs.nonzero_rows, n=SIZES, d=SIZES))
def test_unit_rows_gives_rows_of_length_one(student, case):
    result = expect(student.run(case)).tensor(*case["x"].shape)
    require((result.norm(dim=1) - 1).abs().max() < 1e-4, "A row of the result does not have length 1.")


@check("vectors.unit_rows", drawn(inputs.nonzero_rows, n=SIZES, d=SIZES))
def test_unit_rows_keeps_each_direction(student, case):
    student.agrees(case)
