"""What `--full` accepts as being like the measured table, without the minutes of training."""

import pytest
import torch

from grader.kit.api import Failure
from tests.hidden import full_runs, table
from tests.hidden.full_runs import SEEDS, TRIES

ACCURACY_ARMS = ["lstm", "lstm_open", "gru", "plain", "clipped"]


def runs(learned):
    return [1.0] * learned + [0.5] * (SEEDS - learned)


@pytest.mark.parametrize("arm", ACCURACY_ARMS)
def test_chances_are_those_of_a_rate_that_is_known_only_from_the_table(arm):
    learned = table.learned(arm)
    rates = torch.linspace(0, 1, 20_001, dtype=torch.float64)
    belief = rates**learned * (1 - rates) ** (len(table.values(arm)) - learned)
    for count in range(SEEDS + 1):
        chances = torch.distributions.Binomial(SEEDS, rates).log_prob(torch.tensor(float(count))).exp()
        mean = float((chances * belief).sum() / belief.sum())
        assert full_runs.chance_of(count, arm) == pytest.approx(mean, rel=2e-3)


@pytest.mark.parametrize("arm", ACCURACY_ARMS)
def test_the_measured_runs_fit_their_own_arm(arm):
    values = table.values(arm)
    assert all(full_runs.accuracies_fit(values[k : k + SEEDS], arm) for k in range(len(values) - SEEDS + 1))


@pytest.mark.parametrize("arm", ACCURACY_ARMS)
def test_an_honest_experiment_hardly_ever_misses_on_every_try(arm):
    refused = [count for count in range(SEEDS + 1) if not full_runs.accuracies_fit(runs(count), arm)]
    assert sum(full_runs.chance_of(count, arm) for count in refused) ** TRIES < 1e-5


@pytest.mark.parametrize(
    ("arm", "accuracies"),
    [
        ("lstm", runs(5)),
        ("gru", runs(5)),
        ("plain", runs(0)),
        ("clipped", [100.0] * SEEDS),
        ("gru", [0.0] * SEEDS),
        ("gru", [float("nan")] * SEEDS),
    ],
)
def test_accuracies_unlike_the_table_are_refused(arm, accuracies):
    assert not full_runs.accuracies_fit(accuracies, arm)


@pytest.mark.parametrize("arm", ["window_5", "window_30", "window_100"])
def test_errors_fit_near_the_measured_ones_only(arm):
    values = table.values(arm)
    assert all(full_runs.error_fits(value, arm) for value in values)
    assert not any(full_runs.error_fits(value, arm) for value in (0, min(values) ** 0.5, float("nan")))


@pytest.mark.parametrize("misses", range(TRIES))
def test_tries_take_new_seeds_and_end_at_the_first_fit(misses):
    asked = []

    def fits(seeds):
        asked.extend(seeds)
        return len(asked) > SEEDS * misses

    full_runs.fits_the_table(fits, "the errors")
    assert asked == list(range(SEEDS * (misses + 1)))


def test_missing_on_every_try_fails():
    with pytest.raises(Failure, match="the errors never came out like the measured results"):
        full_runs.fits_the_table(lambda seeds: False, "the errors")
