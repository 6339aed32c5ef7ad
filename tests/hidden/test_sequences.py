from grader.drawing import drawn
from grader.kit.api import check, listed, rule

from ..public import deeper_inputs, deeper_probes, inputs, probes
from ..public.deeper_properties import WEIGHTS, converts
from . import extremes

CONVERT, LAST_STATES, AHEAD = (
    "sequences.lstm_weights",
    "sequences.lstm_last_states",
    "sequences.forecast_ahead",
)
SIZES = range(1, 5)
CELLS = drawn(deeper_inputs.torch_cell, n_x=range(1, 6), n_h=range(1, 6), examples=1)


@check("sequences.gru_parameter_count", drawn(inputs.sizes, n_x=range(1, 40), n_h=range(1, 60)))
def test_gru_parameter_count_counts_three_matrices_and_no_bias(student, case):
    student.agrees(case)


@check(CONVERT, CELLS, weight=3)
def test_lstm_weights_gives_each_gate_its_matrix_state_first(student, case):
    converts(student, case, WEIGHTS[:4])


@check(CONVERT, CELLS, weight=2)
def test_lstm_weights_gives_each_gate_its_whole_bias(student, case):
    converts(student, case, WEIGHTS[4:])


@check(LAST_STATES, drawn(deeper_inputs.padded, lengths=[(3, 3), (1,), (2,), (1, 1)], n_h=[3, 1], examples=0))
def test_lstm_last_states_runs_the_cell_over_full_rows(student, case):
    student.agrees(case)


@check(
    LAST_STATES,
    drawn(deeper_inputs.any_padded, N=range(2, 5), T=range(2, 6), n_x=SIZES, n_h=SIZES, examples=1),
    weight=2,
)
def test_lstm_last_states_stops_each_row_at_its_length(student, case):
    student.agrees(case)


@check(
    LAST_STATES,
    drawn(
        deeper_inputs.padded,
        lengths=[(2, 4, 1), (3, 1, 3), (2,)],
        spare=[2, 0, 1],
        padding=[1000, 0, 1],
        gaps=[False, True, True],
        backwards=[False, False, True],
        examples=0,
    ),
)
def test_lstm_last_states_takes_any_padding_and_any_order(student, case):
    student.agrees(case)


@check(
    LAST_STATES,
    drawn(deeper_inputs.padded, lengths=[(2, 4, 1), (2,)], padding=[1, 1000], spare=[0, 1], examples=0),
)
def test_lstm_last_states_gives_xs_and_every_weight_its_gradient(student, case):
    student.agrees(case, deeper_probes.padded_gradients)


@check(LAST_STATES, drawn(deeper_inputs.long_padded, T=[70], examples=0))
def test_lstm_last_states_lets_the_first_of_many_steps_count(student, case):
    student.agrees(case, deeper_probes.padded_gradients)


@rule(LAST_STATES, drawn(extremes.padded, examples=1))
def test_lstm_last_states_lets_the_gates_saturate(student, case):
    student.agrees(case, rtol=0, atol=2e-6)


@rule(LAST_STATES, drawn(deeper_inputs.padded, lengths=[(1,), (2, 3)], examples=0), cost=1)
def test_lstm_last_states_is_written_out(student, case):
    student.avoids(case, probes.READY_MADE)


@check(AHEAD, drawn(deeper_inputs.forecasting, T=range(1, 6), steps=[1], examples=1))
def test_forecast_ahead_makes_the_first_forecast_from_the_window(student, case):
    student.agrees(case, deeper_probes.forecast)


@check(AHEAD, drawn(deeper_inputs.forecasting, T=range(2, 7), steps=range(2, 6), examples=2), weight=2)
def test_forecast_ahead_slides_the_window_over_its_own_forecasts(student, case):
    student.agrees(case, deeper_probes.forecast)


@check(AHEAD, drawn(deeper_inputs.forecasting, T=[1, 3, 45], steps=[3, 8, 4], examples=0))
def test_forecast_ahead_takes_any_window_and_goes_beyond_it(student, case):
    student.agrees(case, deeper_probes.forecast)


@rule(AHEAD, listed(extremes.large_window, end=[1000.0, -1000.0]))
def test_forecast_ahead_feeds_large_forecasts_back_as_they_are(student, case):
    student.agrees(case, deeper_probes.forecast)
