from grader.kit.api import check, expect, gradients, listed, require, rule

from . import inputs, probes


@check("weights.softmax", listed(inputs.logits, n=[1, 2, 2], m=[2, 2, 3], dim=[-1, 1, 0]))
def test_softmax_normalises_along_dim(student, case):
    student.agrees(case)


@check("weights.softmax", listed(inputs.vector, m=[3]))
def test_softmax_takes_a_single_vector(student, case):
    student.agrees(case)


@check("weights.softmax", listed(inputs.far_logits, n=[1, 3], m=[2, 3], offset=[1000]))
def test_softmax_handles_slices_far_from_zero(student, case):
    student.agrees(case)


@check("weights.softmax", listed(inputs.spread_logits, n=[2], m=[3]))
def test_softmax_handles_entries_far_apart(student, case):
    student.agrees(case)


@check("weights.softmax", listed(inputs.masked_logits, n=[1, 2], m=[2, 3]))
def test_softmax_gives_minus_infinity_no_weight(student, case):
    weights = expect(student.run(case)).tensor(*case["x"].shape)
    require((weights[case["x"].isinf()] == 0).all(), "An entry of -inf does not get a weight of exactly 0.")
    student.agrees(case)


@check("weights.softmax", listed(inputs.masked_logits, n=[2], m=[3]))
def test_softmax_lets_the_gradient_through(student, case):
    student.agrees(case, gradients)


@rule("weights.softmax", listed(inputs.logits, n=[2], m=[3]), cost=1)
def test_softmax_is_written_out(student, case):
    student.avoids(case, inputs.SOFTMAXES)


@check("weights.scaled_scores", listed(inputs.queries_and_keys, n=[1, 2, 2], m=[1, 2, 3], d=[4, 3, 5]))
def test_scaled_scores_compares_every_query_with_every_key(student, case):
    student.agrees(case)


@check("weights.scaled_scores", listed(inputs.queries_and_keys, n=[2], m=[3], d=[4], leading=[[2], [2, 3]]))
def test_scaled_scores_keeps_the_leading_axes(student, case):
    student.agrees(case)


@check("weights.scaled_scores", listed(inputs.queries_and_keys, n=[2], m=[3], d=[4]))
def test_scaled_scores_gives_queries_and_keys_their_gradients(student, case):
    student.agrees(case, gradients)


@check("weights.causal_mask", listed(inputs.scores, n=[2, 3]))
def test_causal_mask_hides_the_later_keys(student, case):
    student.agrees(case)


@check("weights.causal_mask", listed(inputs.scores, n=[2, 4], leading=[[3], [2, 3]]))
def test_causal_mask_keeps_the_leading_axes(student, case):
    student.agrees(case)


@check("weights.causal_mask", listed(inputs.scores_with_zeros, n=[2]))
def test_causal_mask_keeps_a_score_of_zero(student, case):
    student.agrees(case)


@check("weights.causal_mask", listed(inputs.scores, n=[3]))
def test_causal_mask_lets_the_gradient_through(student, case):
    student.agrees(case, probes.gradients_through_exp)
