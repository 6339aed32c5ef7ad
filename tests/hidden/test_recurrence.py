from grader.drawing import drawn
from grader.kit.api import check, gradients, rule

from ..public import inputs, probes
from . import extremes

RNN_FORWARD, JACOBIAN = "recurrence.rnn_forward", "recurrence.bptt_jacobian"
SIZES = range(1, 6)


@check(RNN_FORWARD, drawn(inputs.rnn, T=[1], n_x=SIZES, n_h=SIZES, size=[1, 8], examples=0))
def test_rnn_forward_takes_the_first_step_from_a_zero_state(student, case):
    student.agrees(case)


@check(RNN_FORWARD, drawn(inputs.rnn, T=range(2, 5), n_x=SIZES, n_h=SIZES), weight=2)
def test_rnn_forward_carries_the_state_from_step_to_step(student, case):
    student.agrees(case, probes.step_by_step)


@check(RNN_FORWARD, drawn(inputs.rnn, T=range(1, 5), n_x=SIZES, n_h=SIZES, examples=0))
def test_rnn_forward_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


@check(RNN_FORWARD, drawn(inputs.long_rnn, T=[210], examples=0))
def test_rnn_forward_lets_the_first_of_many_steps_count(student, case):
    student.agrees(case, gradients, rtol=1e-3, atol=1e-3)


@rule(RNN_FORWARD, drawn(extremes.rnn, T=[2], examples=0))
def test_rnn_forward_lets_the_state_saturate(student, case):
    student.agrees(case, rtol=0, atol=6e-7)


@rule(RNN_FORWARD, drawn(inputs.rnn, T=[1, 4], n_x=[2], n_h=[3], examples=0), cost=1)
def test_rnn_forward_is_written_out(student, case):
    student.avoids(case, probes.READY_MADE)


@check(JACOBIAN, drawn(inputs.states, steps=[1], n_h=SIZES))
def test_bptt_jacobian_of_one_step_scales_the_rows(student, case):
    student.agrees(case)


@check(JACOBIAN, drawn(inputs.states, steps=range(2, 6), n_h=SIZES), weight=2)
def test_bptt_jacobian_puts_the_newest_factor_on_the_left(student, case):
    student.agrees(case)


@check(JACOBIAN, drawn(inputs.fading_states, steps=[60], examples=0))
def test_bptt_jacobian_keeps_a_vanishing_product(student, case):
    student.agrees(case, atol=0)


@rule(JACOBIAN, drawn(extremes.states, examples=0))
def test_bptt_jacobian_lets_nothing_through_a_saturated_unit(student, case):
    student.agrees(case, rtol=2e-3, atol=0)


@check("recurrence.rnn_parameter_count", drawn(inputs.sizes, n_x=range(1, 40), n_h=range(1, 60)))
def test_rnn_parameter_count_counts_two_matrices_and_one_bias(student, case):
    student.agrees(case)
