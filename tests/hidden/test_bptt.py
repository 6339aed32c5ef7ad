from grader.drawing import drawn
from grader.kit.api import check, gradients, rule

from ..public import deeper_inputs, inputs, probes
from ..public.deeper_properties import CELL, SEQUENCE, STEP, is_derived
from . import extremes
from .derivatives import by_autograd, by_differences, cell_problem, gives, sequence_problem, step_problem

STATES, OUTPUTS = "bptt.rnn_states", "bptt.rnn_outputs"
ONE_STEP, BACKWARD, CELL_STATE = "bptt.rnn_step_backward", "bptt.rnn_backward", "bptt.cell_state_backward"
SIZES = range(1, 6)


@check(STATES, drawn(inputs.rnn, T=[1], n_x=SIZES, n_h=SIZES, size=[1, 8], examples=0))
def test_rnn_states_takes_the_first_step_from_a_zero_state(student, case):
    student.agrees(case)


@check(STATES, drawn(inputs.rnn, T=range(2, 6), n_x=SIZES, n_h=SIZES), weight=2)
def test_rnn_states_gives_every_state_oldest_first(student, case):
    student.agrees(case)


@check(STATES, drawn(inputs.rnn, T=range(1, 5), n_x=SIZES, n_h=SIZES, examples=0))
def test_rnn_states_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


@check(STATES, drawn(inputs.long_rnn, T=[130], examples=0))
def test_rnn_states_lets_the_first_of_many_steps_count(student, case):
    student.agrees(case, gradients, rtol=1e-3, atol=1e-3)


@rule(STATES, drawn(extremes.rnn, T=[2], examples=0))
def test_rnn_states_lets_the_states_saturate(student, case):
    student.agrees(case, rtol=0, atol=6e-7)


@rule(STATES, drawn(inputs.rnn, T=[1, 4], n_x=[2], n_h=[3], examples=0), cost=1)
def test_rnn_states_is_written_out(student, case):
    student.avoids(case, probes.READY_MADE)


@check(OUTPUTS, drawn(deeper_inputs.read_out, T=SIZES, n_h=SIZES, n_y=SIZES, size=[1, 8]), weight=2)
def test_rnn_outputs_reads_out_every_state(student, case):
    student.agrees(case)


@check(OUTPUTS, drawn(deeper_inputs.read_out, T=SIZES, n_h=SIZES, n_y=SIZES, examples=0))
def test_rnn_outputs_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


STEPS = drawn(deeper_inputs.step, n_x=SIZES, n_h=SIZES, size=[1, 1e6, 1e-7], reach=[0.9, 0.99], examples=2)


@check(ONE_STEP, STEPS)
def test_rnn_step_backward_passes_through_tanh_to_the_bias(student, case):
    gives(student, case, STEP, by_autograd(*step_problem(case)), only=["db"])


@check(ONE_STEP, STEPS)
def test_rnn_step_backward_reaches_the_input_and_the_previous_state(student, case):
    gives(student, case, STEP, by_autograd(*step_problem(case)), only=["dx", "dh_prev"])


@check(ONE_STEP, STEPS)
def test_rnn_step_backward_reaches_both_matrices(student, case):
    gives(student, case, STEP, by_autograd(*step_problem(case)), only=["dW_xh", "dW_hh"])


@check(ONE_STEP, drawn(deeper_inputs.step, n_x=[2], n_h=[3], examples=1))
def test_rnn_step_backward_agrees_with_finite_differences(student, case):
    gives(student, case, STEP, by_differences(*step_problem(case)))


@rule(ONE_STEP, drawn(extremes.step, examples=0))
def test_rnn_step_backward_is_exact_for_tiny_and_saturated_values(student, case):
    student.agrees(case, rtol=2e-3, atol=1e-20)


@rule(ONE_STEP, drawn(deeper_inputs.step, n_x=[1, 4], n_h=[1, 5], examples=0), cost=1)
def test_rnn_step_backward_is_derived_by_hand(student, case):
    is_derived(student, case)


SEQUENCES = drawn(
    deeper_inputs.sequence,
    T=range(2, 7),
    n_x=SIZES,
    n_h=SIZES,
    size=[1, 1e6, 1e-7, 1],
    loss_at=["every step", "every step", "every other step", "the last step"],
    examples=2,
)


@check(BACKWARD, drawn(deeper_inputs.sequence, T=[1], n_x=SIZES, n_h=SIZES, examples=0))
def test_rnn_backward_starts_from_a_zero_state(student, case):
    gives(student, case, SEQUENCE, by_autograd(*sequence_problem(case)))


@check(BACKWARD, SEQUENCES, weight=2)
def test_rnn_backward_carries_the_gradient_back_to_every_input(student, case):
    gives(student, case, SEQUENCE, by_autograd(*sequence_problem(case)), only=["dxs"])


@check(BACKWARD, SEQUENCES, weight=2)
def test_rnn_backward_adds_up_the_shared_weights_gradients(student, case):
    gives(student, case, SEQUENCE, by_autograd(*sequence_problem(case)), only=SEQUENCE[1:])


@check(BACKWARD, drawn(deeper_inputs.long_sequence, T=[130], examples=0))
def test_rnn_backward_reaches_the_first_of_many_steps(student, case):
    gives(student, case, SEQUENCE, by_autograd(*sequence_problem(case)))


@check(BACKWARD, drawn(deeper_inputs.sequence, T=[4], n_x=[2], n_h=[3], examples=0))
def test_rnn_backward_agrees_with_finite_differences(student, case):
    gives(student, case, SEQUENCE, by_differences(*sequence_problem(case)))


@rule(BACKWARD, drawn(extremes.sequence, examples=0))
def test_rnn_backward_is_exact_for_tiny_and_saturated_values(student, case):
    student.agrees(case, rtol=2e-3, atol=1e-20)


@rule(BACKWARD, drawn(deeper_inputs.sequence, T=[1, 6], n_x=[2], n_h=[3], examples=0), cost=1)
def test_rnn_backward_is_derived_by_hand(student, case):
    is_derived(student, case)


@check(CELL_STATE, drawn(deeper_inputs.cell_update, n_h=SIZES, dh=[0], dc=[1, 1e6], examples=1))
def test_cell_state_backward_follows_the_cell_path(student, case):
    gives(student, case, CELL, by_autograd(*cell_problem(case)))


@check(
    CELL_STATE, drawn(deeper_inputs.cell_update, n_h=SIZES, dh=[1, 1e-7], dc=[0], memory=[1, 3], examples=1)
)
def test_cell_state_backward_follows_the_path_through_h_new(student, case):
    gives(student, case, CELL, by_autograd(*cell_problem(case)))


@check(
    CELL_STATE,
    drawn(
        deeper_inputs.cell_update, n_h=range(4, 7), memory=[1, 4, 60], shut_or_open=[False, True], examples=2
    ),
)
def test_cell_state_backward_adds_the_two_paths(student, case):
    gives(student, case, CELL, by_autograd(*cell_problem(case)))


@check(CELL_STATE, drawn(deeper_inputs.cell_update, n_h=[3], examples=0))
def test_cell_state_backward_agrees_with_finite_differences(student, case):
    gives(student, case, CELL, by_differences(*cell_problem(case)))


@rule(CELL_STATE, drawn(extremes.cell_update, examples=0))
def test_cell_state_backward_is_exact_for_tiny_and_saturated_values(student, case):
    student.agrees(case, rtol=2e-3, atol=1e-20)


@rule(CELL_STATE, drawn(deeper_inputs.cell_update, n_h=[1, 5], examples=0), cost=1)
def test_cell_state_backward_is_derived_by_hand(student, case):
    is_derived(student, case)
