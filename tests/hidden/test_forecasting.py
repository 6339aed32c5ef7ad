from grader.drawing import drawn
from grader.kit.api import check, rule

from ..public import inputs, probes, properties, protocols
from . import extremes, replay, short_runs

FORECASTER, TRAIN = "forecasting.Forecaster", "forecasting.train_forecaster"
SIZES = range(1, 6)
# (rows, fraction): the products 9.6, 6.3 and 1.8 tell cutting off from rounding either way.
CUTS = [(2, 0.5), (6, 0.3), (12, None), (9, 0.7), (8, 0.75), (41, 0.95)]


@check("forecasting.sliding_windows", drawn(inputs.series, window=range(1, 8), N=range(1, 9)))
def test_sliding_windows_pairs_every_window_with_its_next_value(student, case):
    protocols.has_the_same_parts(student, case, "X", "y")


@check("forecasting.chronological_split", drawn(inputs.split, cut=CUTS, T=[1, 3], examples=0))
def test_chronological_split_cuts_once_and_keeps_the_order(student, case):
    protocols.splits_in_order(student, case)


@check("forecasting.naive_mse", drawn(inputs.windows, N=SIZES, T=SIZES))
def test_naive_mse_is_the_error_of_repeating_the_last_value(student, case):
    student.agrees(case)


@rule("forecasting.naive_mse", drawn(extremes.scaled, size=[1e-6, 1e6], examples=0))
def test_naive_mse_takes_values_of_any_size(student, case):
    student.agrees(case, atol=0)


@rule(FORECASTER, drawn(inputs.forecaster, N=[1], T=[1], hidden=[5, None], examples=0))
def test_forecaster_has_one_lstm_layer_and_a_linear_head(student, case):
    student.agrees(case, probes.layers)


@check(FORECASTER, drawn(inputs.forecaster, N=range(2, 6), T=SIZES, hidden=SIZES, examples=1), weight=2)
def test_forecaster_forecasts_from_the_last_hidden_state(student, case):
    student.agrees(case, probes.forward)


@check(FORECASTER, drawn(inputs.forecaster, N=[1], T=[3, 1], hidden=[2, 4], examples=0))
def test_forecaster_takes_a_batch_of_one(student, case):
    student.agrees(case, probes.forward)


@rule(FORECASTER, drawn(inputs.forecaster, N=[3], T=[2], hidden=[4], examples=0))
def test_forecaster_keeps_no_state_between_calls(student, case):
    protocols.keeps_no_state(student, case)


@rule(FORECASTER, drawn(inputs.forecaster, N=[3], T=[2], hidden=[4], examples=0))
def test_forecaster_puts_no_cap_on_what_its_head_gives(student, case):
    protocols.has_no_cap(student, case)


@check(FORECASTER, drawn(inputs.forecaster, N=[3], T=[12], hidden=[2], examples=0))
def test_forecaster_gives_every_layer_its_gradient(student, case):
    student.agrees(case, probes.backward)


@rule(FORECASTER, drawn(inputs.forecaster, N=[1], T=[100], hidden=[1], examples=0))
def test_forecaster_lets_the_gradient_reach_every_step_of_a_long_window(student, case):
    student.agrees(case, probes.connected_steps)


@check(
    TRAIN,
    drawn(
        inputs.forecaster_training,
        N=[8, 1, 3],
        T=[3],
        epochs=[4, 2, 2],
        batch_size=[8, 11],
        lr=[0.07, None],
        size=[9, 1, 1e4],
        examples=0,
    ),
    weight=2,
)
def test_train_forecaster_takes_steps_of_one_adam_on_the_mean_squared_error(student, case):
    protocols.takes_the_same_steps(student, case)


@check(
    TRAIN,
    drawn(
        inputs.forecaster_training, N=[23, 7, 4], T=[2], epochs=[3, 1, 2], batch_size=[6, 3, 2], examples=0
    ),
    weight=2,
)
def test_train_forecaster_visits_every_row_once_an_epoch_in_a_fresh_shuffle(student, case):
    replay.each_update_descends_its_batch(properties.trains_in_batches(student, case), case)


@check(TRAIN)
def test_train_forecaster_learns_a_sine_wave(student):
    short_runs.learns_to_forecast(student)


@rule(TRAIN, drawn(inputs.nothing_to_learn, epochs=[None], rows=[14], examples=0))
def test_train_forecaster_does_not_stop_early_or_go_back(student, case):
    protocols.runs_to_the_end(student, case)
