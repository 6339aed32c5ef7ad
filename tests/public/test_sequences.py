from grader.kit.api import check, listed, rule

from . import deeper_inputs, deeper_probes, deeper_properties, inputs, probes

LAST_STATES = "sequences.lstm_last_states"


@check("sequences.gru_parameter_count", listed(inputs.sizes, n_x=[2, 5, 1, 7], n_h=[3, 2, 1, 11]))
def test_gru_parameter_count_counts_every_number(student, case):
    student.agrees(case)


@check("sequences.lstm_weights", listed(deeper_inputs.torch_cell, n_x=[1, 2, 3], n_h=[1, 3, 2]))
def test_lstm_weights_make_lstm_cell_agree_with_torch(student, case):
    deeper_properties.converts(student, case)


@check(LAST_STATES, listed(deeper_inputs.padded, lengths=[(1,), (2, 2)], n_x=[1, 2], n_h=[1, 3]))
def test_lstm_last_states_runs_the_cell_over_full_rows(student, case):
    student.agrees(case)


@check(
    LAST_STATES,
    listed(
        deeper_inputs.padded,
        lengths=[(1, 2), (2, 3, 1), (3, 2)],
        spare=[0, 0, 1],
        n_h=[2],
        gaps=[False, False, True],
        backwards=[False, False, True],
    ),
)
def test_lstm_last_states_stops_each_row_at_its_length(student, case):
    student.agrees(case)


@check(LAST_STATES, listed(deeper_inputs.padded, lengths=[(2, 3)], n_h=[2]))
def test_lstm_last_states_gives_xs_and_every_weight_its_gradient(student, case):
    student.agrees(case, deeper_probes.padded_gradients)


@rule(LAST_STATES, listed(deeper_inputs.padded, lengths=[(2, 1)]), cost=1)
def test_lstm_last_states_is_written_out(student, case):
    student.avoids(case, probes.READY_MADE)


@check("sequences.forecast_ahead", listed(deeper_inputs.forecasting, T=[2, 3, 3, 1], steps=[2, 1, 5, 3]))
def test_forecast_ahead_feeds_each_forecast_back_in(student, case):
    student.agrees(case, deeper_probes.forecast)
