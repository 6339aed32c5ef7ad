from grader.drawing import drawn
from grader.kit.api import check, gradients, rule

from ..public import inputs

SIZES = range(1, 6)
FEW = range(1, 4)


@check("multihead.split_heads", drawn(inputs.features, batch=FEW, n=SIZES, heads=FEW, d=SIZES), weight=3)
def test_split_heads_gives_each_head_a_consecutive_slice(student, case):
    student.agrees(case)


@check("multihead.split_heads", drawn(inputs.features, batch=[2], n=[3], heads=[2], d=[4], examples=0))
def test_split_heads_lets_the_gradient_through(student, case):
    student.agrees(case, gradients)


@check(
    "multihead.attention", drawn(inputs.one_head, batch=FEW, n=SIZES, m=SIZES, d=SIZES, d_v=SIZES), weight=2
)
def test_attention_averages_the_values_with_one_head(student, case):
    student.agrees(case)


@check(
    "multihead.attention",
    drawn(inputs.many_heads, batch=FEW, n=SIZES, m=SIZES, heads=range(2, 5), d=SIZES, d_v=SIZES),
    weight=2,
)
def test_attention_runs_the_heads_side_by_side(student, case):
    student.agrees(case)


@check(
    "multihead.attention",
    drawn(inputs.causal_heads, batch=FEW, n=SIZES, heads=FEW, d=SIZES, d_v=SIZES),
    weight=2,
)
def test_attention_ignores_the_future_when_causal(student, case):
    student.agrees(case)


@check("multihead.attention", drawn(inputs.large_scores, n=range(2, 6), causal=[False, True], examples=0))
def test_attention_handles_large_scores(student, case):
    student.agrees(case)


@check(
    "multihead.attention",
    drawn(inputs.many_heads, batch=[2], n=[3], m=[4], heads=[1, 2], d=[3], d_v=[2], examples=0),
)
def test_attention_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


@check(
    "multihead.attention", drawn(inputs.causal_heads, batch=[2], n=[4], heads=[2], d=[3], d_v=[2], examples=0)
)
def test_attention_keeps_its_gradients_under_the_mask(student, case):
    student.agrees(case, gradients)


@rule(
    "multihead.attention",
    drawn(inputs.causal_heads, batch=[2], n=[3], heads=[2], d=[2], d_v=[2], examples=0),
    cost=1,
)
def test_attention_is_written_out(student, case):
    student.avoids(case, inputs.ATTENTIONS)
