from grader.kit.api import check, gradients, listed, rule

from . import inputs, probes

RNN_FORWARD = "recurrence.rnn_forward"
LAYERS = listed(inputs.rnn, T=[2, 3, 4, 1, 3], n_x=[1, 2, 3, 1, 3], n_h=[2, 3, 2, 1, 3], size=[1, 1, 3])


@check(RNN_FORWARD, listed(inputs.rnn, T=[2, 3, 4], n_x=[1, 2, 3], n_h=[2, 3, 2]))
def test_rnn_forward_follows_the_recurrence_step_by_step(student, case):
    student.agrees(case, probes.step_by_step)


@check(RNN_FORWARD, LAYERS)
def test_rnn_forward_works_for_any_sizes(student, case):
    student.agrees(case)


@check(RNN_FORWARD, listed(inputs.long_rnn, T=[120]))
def test_rnn_forward_lets_gradients_through_a_long_sequence(student, case):
    student.agrees(case, gradients, rtol=1e-3, atol=1e-3)


@check(RNN_FORWARD, LAYERS)
def test_rnn_forward_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


@rule(RNN_FORWARD, listed(inputs.rnn, T=[3], n_x=[2], n_h=[4]), cost=1)
def test_rnn_forward_is_written_out(student, case):
    student.avoids(case, probes.READY_MADE)


@check("recurrence.bptt_jacobian", listed(inputs.states, steps=[1, 2, 3, 4, 2], n_h=[2, 2, 3, 2, 1]))
def test_bptt_jacobian_chains_the_steps(student, case):
    student.agrees(case)


@check("recurrence.bptt_jacobian", listed(inputs.fading_states, steps=[50]))
def test_bptt_jacobian_keeps_a_vanishing_product(student, case):
    student.agrees(case, atol=0)


@check("recurrence.rnn_parameter_count", listed(inputs.sizes, n_x=[2, 5, 1, 7], n_h=[3, 2, 1, 11]))
def test_rnn_parameter_count_counts_every_number(student, case):
    student.agrees(case)
