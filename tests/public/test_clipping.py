from grader.kit.api import check, listed, rule

from . import inputs, probes

CLIP = "clipping.clip_gradients"
PAIR = [(1,), (2,)]


@check(
    CLIP,
    listed(
        inputs.gradients_to_clip,
        shapes=[PAIR, PAIR, [(2, 3), (3,)], PAIR, PAIR, PAIR],
        excess=[2, 0.5, 3, 1.1, 0.9, 0],
        max_norm=[1.0, 1.0, 2.0, 0.5, 4.0, 1.0],
    ),
)
def test_clip_gradients_scales_only_above_the_limit(student, case):
    student.agrees(case, probes.clip)


@check(
    CLIP,
    listed(
        inputs.gradients_to_clip,
        shapes=[PAIR, [(2,), None, (1,)], [None], [], PAIR],
        excess=[2],
        container=["generator", "tuple", "list", "list", "iterator"],
    ),
)
def test_clip_gradients_takes_any_iterable_and_skips_missing_gradients(student, case):
    student.agrees(case, probes.clip)


@check(CLIP, listed(inputs.gradients_to_clip, shapes=[PAIR], excess=[2], max_norm=[1e-3]))
def test_clip_gradients_reaches_a_small_limit(student, case):
    # Here 1e-6 in the divisor makes a difference of 5e-4, and ten times as much must show.
    student.agrees(case, probes.clip, rtol=1.6e-3, atol=0)


@rule(CLIP, listed(inputs.gradients_to_clip, shapes=[PAIR], excess=[2, 0.5]), cost=1)
def test_clip_gradients_is_written_out(student, case):
    student.avoids(case, probes.READY_MADE, probes.clip)
