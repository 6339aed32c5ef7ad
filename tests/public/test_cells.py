from grader.kit.api import check, gradients, listed, rule

from . import inputs, probes

LSTM_CELL, GRU_CELL = "cells.lstm_cell", "cells.gru_cell"
LSTMS = listed(inputs.lstm, n_x=[1, 1, 3, 2], n_h=[1, 2, 2, 2], memory=[1, 1, 8], size=[1, 1, 1, 6])
GRUS = listed(inputs.gru, n_x=[1, 1, 3, 2], n_h=[1, 2, 2, 2], size=[1, 1, 1, 6], state=[1, 1, 4])


@check(LSTM_CELL, LSTMS)
def test_lstm_cell_gives_the_new_states(student, case):
    student.agrees(case, probes.both_states)


@check(LSTM_CELL, LSTMS)
def test_lstm_cell_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


@rule(LSTM_CELL, listed(inputs.lstm, n_x=[2], n_h=[3]), cost=1)
def test_lstm_cell_is_written_out(student, case):
    student.avoids(case, probes.READY_MADE)


@check(GRU_CELL, GRUS)
def test_gru_cell_gives_the_new_state(student, case):
    student.agrees(case)


@check(GRU_CELL, GRUS)
def test_gru_cell_gives_every_argument_its_gradient(student, case):
    student.agrees(case, gradients)


@rule(GRU_CELL, listed(inputs.gru, n_x=[2], n_h=[3]), cost=1)
def test_gru_cell_is_written_out(student, case):
    student.avoids(case, probes.READY_MADE)


@check("cells.lstm_parameter_count", listed(inputs.sizes, n_x=[2, 5, 1, 7], n_h=[3, 2, 1, 11]))
def test_lstm_parameter_count_counts_every_number(student, case):
    student.agrees(case)


@check(
    "cells.cell_gradient",
    listed(
        inputs.cell_run, T=[1, 2, 3, 4, 3], n_x=[1, 2, 1, 3, 2], n_h=[2, 1, 5, 8, 6], spread=[1, 1, 2, 2, 3]
    ),
)
def test_cell_gradient_follows_every_path(student, case):
    student.agrees(case, probes.run_cell, rtol=1e-3, atol=0)
