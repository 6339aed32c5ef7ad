from grader.drawing import drawn
from grader.kit.api import check, expect, gradients, require, rule

from ..public import inputs, probes

SIZES = range(1, 6)
SEVERAL = range(2, 6)
LEADING = [[], [3], [2, 3]]


@check("weights.softmax", drawn(inputs.logits, n=SIZES, m=SIZES, leading=LEADING, dim=[-1, 0, 1]), weight=2)
def test_softmax_normalises_along_dim(student, case):
    student.agrees(case)


@check("weights.softmax", drawn(inputs.vector, m=SIZES, examples=0))
def test_softmax_takes_a_single_vector(student, case):
    student.agrees(case)


@check(
    "weights.softmax",
    drawn(inputs.far_logits, n=SIZES, m=SEVERAL, offset=[200, -9000], dim=[-1, 0]),
    weight=2,
)
def test_softmax_handles_slices_far_from_zero(student, case):
    student.agrees(case)


@check("weights.softmax", drawn(inputs.spread_logits, n=SIZES, m=SEVERAL))
def test_softmax_handles_entries_far_apart(student, case):
    student.agrees(case)


@check("weights.softmax", drawn(inputs.masked_logits, n=SIZES, m=SEVERAL))
def test_softmax_gives_minus_infinity_no_weight(student, case):
    weights = expect(student.run(case)).tensor(*case["x"].shape)
    require((weights[case["x"].isinf()] == 0).all(), "An entry of -inf does not get a weight of exactly 0.")
    student.agrees(case)


@check("weights.softmax", drawn(inputs.masked_logits, n=SIZES, m=range(3, 6), examples=0))
def test_softmax_lets_the_gradient_through(student, case):
    student.agrees(case, gradients)


@rule("weights.softmax", drawn(inputs.logits, n=[2], m=[3], examples=0), cost=1)
def test_softmax_is_written_out(student, case):
    student.avoids(case, inputs.SOFTMAXES)


@check("weights.scaled_scores", drawn(inputs.queries_and_keys, n=SIZES, m=SIZES, d=SIZES), weight=2)
def test_scaled_scores_compares_every_query_with_every_key(student, case):
    student.agrees(case)


@check(
    "weights.scaled_scores", drawn(inputs.queries_and_keys, n=SIZES, m=SIZES, d=SIZES, leading=LEADING[1:])
)
def test_scaled_scores_keeps_the_leading_axes(student, case):
    student.agrees(case)


@check("weights.scaled_scores", drawn(inputs.queries_and_keys, n=SIZES, m=SIZES, d=SIZES, examples=0))
def test_scaled_scores_gives_queries_and_keys_their_gradients(student, case):
    student.agrees(case, gradients)


@check("weights.causal_mask", drawn(inputs.scores, n=SIZES), weight=2)
def test_causal_mask_hides_the_later_keys(student, case):
    student.agrees(case)


@check("weights.causal_mask", drawn(inputs.scores, n=SIZES, leading=LEADING[1:]))
def test_causal_mask_keeps_the_leading_axes(student, case):
    student.agrees(case)


@check("weights.causal_mask", drawn(inputs.scores_with_zeros, n=SEVERAL, examples=0))
def test_causal_mask_keeps_a_score_of_zero(student, case):
    student.agrees(case)


@check("weights.causal_mask", drawn(inputs.scores, n=SEVERAL, examples=0))
def test_causal_mask_lets_the_gradient_through(student, case):
    student.agrees(case, probes.gradients_through_exp)
