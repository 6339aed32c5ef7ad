from grader.kit.api import check, gradients, listed, rule

from . import deeper_inputs, deeper_properties, inputs, probes
from .deeper_properties import CELL, SEQUENCE, STEP
from .protocols import has_the_same_parts

STATES, OUTPUTS = "bptt.rnn_states", "bptt.rnn_outputs"
ONE_STEP, BACKWARD, CELL_STATE = "bptt.rnn_step_backward", "bptt.rnn_backward", "bptt.cell_state_backward"
LAYERS = listed(inputs.rnn, T=[2, 3, 4, 1, 3], n_x=[1, 2, 3, 1, 3], n_h=[2, 3, 2, 1, 3])
READ_OUTS = listed(deeper_inputs.read_out, T=[2, 2, 1, 3], n_h=[2, 3, 2, 1], n_y=[2, 1, 3, 2])


@check(STATES, LAYERS)
def test_rnn_states_gives_every_state_oldest_first(student, case):
    student.agrees(case)


@check(STATES, LAYERS)
def test_rnn_states_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


@rule(STATES, listed(inputs.rnn, T=[3], n_x=[2], n_h=[4]), cost=1)
def test_rnn_states_is_written_out(student, case):
    student.avoids(case, probes.READY_MADE)


@check(OUTPUTS, READ_OUTS)
def test_rnn_outputs_reads_out_every_state(student, case):
    student.agrees(case)


@check(OUTPUTS, READ_OUTS)
def test_rnn_outputs_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


@check(ONE_STEP, listed(deeper_inputs.step, n_x=[1, 2, 3, 1, 2], n_h=[1, 2, 2, 3, 3], size=[1, 1, 1, 1, 30]))
def test_rnn_step_backward_gives_the_five_gradients(student, case):
    has_the_same_parts(student, case, *STEP)


@rule(ONE_STEP, listed(deeper_inputs.step, n_x=[2], n_h=[3]), cost=1)
def test_rnn_step_backward_is_derived_by_hand(student, case):
    deeper_properties.is_derived(student, case)


@check(BACKWARD, listed(deeper_inputs.sequence, T=[1, 1], n_x=[1, 3], n_h=[1, 2]))
def test_rnn_backward_handles_a_single_step(student, case):
    has_the_same_parts(student, case, *SEQUENCE)


@check(
    BACKWARD,
    listed(deeper_inputs.sequence, T=[2, 2, 3, 4], n_x=[1, 2, 3, 1], n_h=[1, 2, 2, 3], size=[1, 1, 1, 20]),
)
def test_rnn_backward_carries_the_gradient_back_through_the_steps(student, case):
    has_the_same_parts(student, case, *SEQUENCE)


@check(BACKWARD, listed(deeper_inputs.long_sequence, T=[40]))
def test_rnn_backward_reaches_the_first_of_many_steps(student, case):
    has_the_same_parts(student, case, *SEQUENCE)


@rule(BACKWARD, listed(deeper_inputs.sequence, T=[3], n_x=[2], n_h=[4]), cost=1)
def test_rnn_backward_is_derived_by_hand(student, case):
    deeper_properties.is_derived(student, case)


@check(CELL_STATE, listed(deeper_inputs.cell_update, n_h=[1, 2], dh=[0]))
def test_cell_state_backward_follows_the_cell_path(student, case):
    has_the_same_parts(student, case, *CELL)


@check(CELL_STATE, listed(deeper_inputs.cell_update, n_h=[1, 2, 3], dc=[0, 1, 1], memory=[1, 1, 3]))
def test_cell_state_backward_adds_the_path_through_h_new(student, case):
    has_the_same_parts(student, case, *CELL)


@rule(CELL_STATE, listed(deeper_inputs.cell_update, n_h=[3]), cost=1)
def test_cell_state_backward_is_derived_by_hand(student, case):
    deeper_properties.is_derived(student, case)
