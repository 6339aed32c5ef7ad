from grader.kit.api import check, listed, rule

from . import inputs, probes, properties, protocols

FORECASTER, TRAIN = "forecasting.Forecaster", "forecasting.train_forecaster"
MODELS = listed(inputs.forecaster, N=[2, 1, 3, 2], T=[3, 2, 3, 1], hidden=[2, 3, 4, 1])


@check("forecasting.sliding_windows", listed(inputs.series, window=[2, 3, 1, 4], N=[3, 1, 4, 4]))
def test_sliding_windows_pairs_each_window_with_the_next_value(student, case):
    protocols.has_the_same_parts(student, case, "X", "y")


@check(
    "forecasting.chronological_split", listed(inputs.split, cut=[(8, 0.5), (6, 0.3), (12, None), (9, 0.7)])
)
def test_chronological_split_trains_on_the_first_rows(student, case):
    protocols.splits_in_order(student, case)


@check("forecasting.naive_mse", listed(inputs.windows, N=[2, 3, 1, 4], T=[2, 4, 3, 1]))
def test_naive_mse_repeats_the_last_value(student, case):
    student.agrees(case)


@rule(FORECASTER, listed(inputs.forecaster, N=[1], T=[1], hidden=[3, None]))
def test_forecaster_has_the_layers_asked_for(student, case):
    student.agrees(case, probes.layers)


@check(FORECASTER, MODELS)
def test_forecaster_forecasts_from_the_last_hidden_state(student, case):
    student.agrees(case, probes.forward)


@rule(FORECASTER, listed(inputs.forecaster, N=[2, 3], T=[3, 2], hidden=[2]))
def test_forecaster_keeps_no_state_between_calls(student, case):
    protocols.keeps_no_state(student, case)


@check(FORECASTER, listed(inputs.forecaster, N=[2], T=[3], hidden=[2]))
def test_forecaster_gives_every_layer_its_gradient(student, case):
    student.agrees(case, probes.backward)


@check(
    TRAIN, listed(inputs.forecaster_training, N=[19, 8, 35], T=[2], epochs=[3, 2, 1], batch_size=[5, 4, None])
)
def test_train_forecaster_shuffles_and_visits_every_row(student, case):
    properties.trains_in_batches(student, case)


@check(
    TRAIN,
    listed(
        inputs.forecaster_training,
        N=[8, 9, 8],
        T=[2],
        epochs=[3],
        batch_size=[8, 9, 12],
        lr=[0.1, None],
        size=[1, 1, 9],
    ),
)
def test_train_forecaster_takes_adam_steps_on_the_mean_squared_error(student, case):
    protocols.takes_the_same_steps(student, case)


@check(TRAIN, listed(inputs.same_rows, N=[5], epochs=[2], batch_size=[2]))
def test_train_forecaster_learns_from_one_batch_at_a_time(student, case):
    protocols.takes_the_same_steps(student, case)


@rule(TRAIN, listed(inputs.nothing_to_learn, epochs=[12]))
def test_train_forecaster_does_not_stop_early_or_go_back(student, case):
    protocols.runs_to_the_end(student, case)
