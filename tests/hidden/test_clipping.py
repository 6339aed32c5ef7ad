from grader.drawing import drawn
from grader.kit.api import check, rule

from ..public import inputs, probes

CLIP = "clipping.clip_gradients"
SHAPES = [[(2,)], [(1,), (2,)], [(2, 3), (3,), (2, 1, 2)]]


def clips(student, case):
    # The relative tolerance leaves room for 1e-6 in the divisor.
    student.agrees(case, probes.clip, rtol=2e-4, atol=0)


@check(
    CLIP,
    drawn(inputs.gradients_to_clip, shapes=SHAPES, excess=[2, 1.01, 1e6, 3], max_norm=[1.0, 0.3, 7.0, 0.02]),
)
def test_clip_gradients_scales_all_by_one_factor_down_to_the_limit(student, case):
    clips(student, case)


@check(
    CLIP,
    drawn(inputs.gradients_to_clip, shapes=SHAPES, excess=[0.5, 0.99, 0, 1e-3], max_norm=[1.0, 7.0, 0.3]),
)
def test_clip_gradients_changes_nothing_below_the_limit(student, case):
    clips(student, case)


@check(
    CLIP,
    drawn(
        inputs.gradients_to_clip,
        shapes=SHAPES[1:],
        excess=[3],
        container=["generator", "tuple", "iterator"],
        examples=0,
    ),
)
def test_clip_gradients_reads_any_iterable(student, case):
    clips(student, case)


@check(
    CLIP,
    drawn(
        inputs.gradients_to_clip,
        shapes=[[None, (2,)], [(2,), None, (1, 2), None], [None], []],
        excess=[3],
        examples=0,
    ),
)
def test_clip_gradients_skips_parameters_without_a_gradient(student, case):
    clips(student, case)


@rule(CLIP, drawn(inputs.gradients_to_clip, shapes=SHAPES[1:2], excess=[2], max_norm=[1e-3], examples=0))
def test_clip_gradients_reaches_a_small_limit(student, case):
    # Here 1e-6 in the divisor makes a difference of 5e-4, and ten times as much must show.
    student.agrees(case, probes.clip, rtol=1.6e-3, atol=0)


@rule(CLIP, drawn(inputs.gradients_to_clip, shapes=SHAPES[1:], excess=[3, 0.5], examples=0), cost=1)
def test_clip_gradients_is_written_out(student, case):
    student.avoids(case, probes.READY_MADE, probes.clip)
