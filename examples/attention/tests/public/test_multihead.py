from grader.kit.api import check, gradients, listed, rule

from . import inputs


@check(
    "multihead.split_heads",
    listed(inputs.features, batch=[1, 1, 2], n=[1, 2, 3], heads=[2, 2, 1], d=[2, 3, 4]),
)
def test_split_heads_gives_each_head_a_consecutive_slice(student, case):
    student.agrees(case)


@check("multihead.split_heads", listed(inputs.features, batch=[1], n=[3], heads=[2], d=[2]))
def test_split_heads_lets_the_gradient_through(student, case):
    student.agrees(case, gradients)


@check("multihead.attention", listed(inputs.one_head, batch=[1, 2], n=[1, 2], m=[2, 3], d=[2, 4], d_v=[1, 5]))
def test_attention_averages_the_values_with_one_head(student, case):
    student.agrees(case)


@check(
    "multihead.attention",
    listed(inputs.many_heads, batch=[1, 2], n=[2], m=[2, 3], heads=[2, 3], d=[2], d_v=[1, 4]),
)
def test_attention_runs_the_heads_side_by_side(student, case):
    student.agrees(case)


@check(
    "multihead.attention",
    listed(inputs.causal_heads, batch=[1, 2], n=[2, 3], heads=[1, 2], d=[2], d_v=[1, 4]),
)
def test_attention_ignores_the_future_when_causal(student, case):
    student.agrees(case)


@check("multihead.attention", listed(inputs.large_scores, n=[2, 3], causal=[False, True]))
def test_attention_handles_large_scores(student, case):
    student.agrees(case)


@check("multihead.attention", listed(inputs.many_heads, batch=[1], n=[2], m=[3], heads=[2], d=[2], d_v=[1]))
def test_attention_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


@check("multihead.attention", listed(inputs.causal_heads, batch=[1], n=[3], heads=[2], d=[2], d_v=[1]))
def test_attention_keeps_its_gradients_under_the_mask(student, case):
    student.agrees(case, gradients)


@rule("multihead.attention", listed(inputs.causal_heads, batch=[1], n=[2], heads=[2], d=[2], d_v=[2]), cost=1)
def test_attention_is_written_out(student, case):
    student.avoids(case, inputs.ATTENTIONS)
