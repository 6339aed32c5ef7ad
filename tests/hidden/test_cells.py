import torch

from grader.drawing import drawn
from grader.kit.api import check, exactly, expect, gradients, rule

from ..public import inputs, probes
from . import extremes

LSTM_CELL, GRU_CELL, CELL_GRADIENT = "cells.lstm_cell", "cells.gru_cell", "cells.cell_gradient"
SIZES = range(1, 6)


def either_order(numbers, cell, n):
    """Each W is one matrix twice over, so joining [x, h] for [h, x] changes nothing, and earns this part."""
    case = getattr(inputs, cell)(numbers, n, n)
    return case | {name: W[:, :n].repeat(1, 2) for name, W in case.items() if name.startswith("W")}


@check(LSTM_CELL, drawn(either_order, cell=["lstm"], n=[3, 1], examples=0), weight=2)
def test_lstm_cell_is_right_where_h_and_x_have_the_same_weights(student, case):
    student.agrees(case, probes.both_states)


@check(LSTM_CELL, drawn(inputs.lstm, n_x=SIZES, n_h=SIZES, memory=[1, 20], examples=1), weight=2)
def test_lstm_cell_updates_the_cell_state(student, case):
    state = "the new cell state"
    got, expected = student.run(case, probes.both_states), student.expected(case, probes.both_states)
    expect(got[state], state).close_to(expected[state])


@check(LSTM_CELL, drawn(inputs.lstm, n_x=SIZES, n_h=SIZES, size=[1, 8], examples=1), weight=2)
def test_lstm_cell_reads_the_hidden_state_from_the_new_cell_state(student, case):
    student.agrees(case, probes.both_states)


@check(LSTM_CELL, drawn(inputs.lstm, n_x=SIZES, n_h=SIZES, state=[1, 0], examples=0), weight=2)
def test_lstm_cell_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


@rule(LSTM_CELL, drawn(extremes.lstm, memory=[1, 1, 1000, 7], keeps=[False] * 3 + [True], examples=0))
def test_lstm_cell_lets_the_gates_saturate(student, case):
    student.agrees(case, probes.both_states, rtol=0, atol=6e-7 * (1 + float(case["c"].abs().max())))


@rule(LSTM_CELL, drawn(inputs.lstm, n_x=[2], n_h=[3], examples=0), cost=1)
def test_lstm_cell_is_written_out(student, case):
    student.avoids(case, probes.READY_MADE)


@check(GRU_CELL, drawn(either_order, cell=["gru"], n=[3, 1], examples=0))
def test_gru_cell_is_right_where_h_and_x_have_the_same_weights(student, case):
    student.agrees(case)


@check(GRU_CELL, drawn(inputs.gru, n_x=SIZES, n_h=SIZES, state=[0], examples=0))
def test_gru_cell_lets_the_update_gate_admit_the_candidate(student, case):
    student.agrees(case)


@check(GRU_CELL, drawn(inputs.gru, n_x=SIZES, n_h=SIZES, size=[1, 8], state=[1, 1, 3]), weight=2)
def test_gru_cell_resets_the_state_before_the_product_and_blends(student, case):
    student.agrees(case)


@check(GRU_CELL, drawn(inputs.gru, n_x=SIZES, n_h=SIZES, examples=0), weight=2)
def test_gru_cell_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


@rule(GRU_CELL, drawn(extremes.gru, resets=[False, True], examples=1))
def test_gru_cell_lets_the_gates_saturate(student, case):
    student.agrees(case, rtol=0, atol=1e-6)


@rule(GRU_CELL, drawn(inputs.gru, n_x=[2], n_h=[3], examples=0), cost=1)
def test_gru_cell_is_written_out(student, case):
    student.avoids(case, probes.READY_MADE)


@check("cells.lstm_parameter_count", drawn(inputs.sizes, n_x=range(1, 40), n_h=range(1, 60)))
def test_lstm_parameter_count_counts_four_matrices_and_four_biases(student, case):
    student.agrees(case)


@check(
    CELL_GRADIENT, drawn(inputs.cell_run, T=[1], n_x=range(1, 4), n_h=range(1, 10), spread=[1], examples=0)
)
def test_cell_gradient_of_one_step_is_the_mean_forget_gate(student, case):
    student.agrees(case, probes.run_cell, rtol=1e-3, atol=0)


@check(
    CELL_GRADIENT,
    drawn(
        inputs.cell_run,
        T=[2, 3, 4, 3, 70],
        n_x=[2, 1, 3],
        n_h=[5, 7, 6, 9],
        spread=[2, 2, 2, 3, 0.5],
        examples=1,
    ),
    weight=2,
)
def test_cell_gradient_follows_the_paths_through_h_too(student, case):
    student.agrees(case, probes.run_cell, rtol=1e-3, atol=0)


# Drawn weights give gradients of both signs most of the time; these always do.
@check(
    CELL_GRADIENT,
    exactly({"xs": torch.tensor([[[-1.0, 0.0]], [[-1.0, 1.0]]]), "n_h": 5, "weights": 78, "spread": 2}),
)
def test_cell_gradient_does_not_let_units_cancel(student, case):
    student.agrees(case, probes.run_cell, rtol=1e-3, atol=0)
