"""Short real runs: the student's code trains, and this side scores the weights on data of its own.

benchmarks/short_runs.py measures, over many seeds, how far right answers stay from these bounds.
"""

import torch

from grader.kit.api import require

from ..public import training_probes
from ..public.protocols import is_as_asked
from .replay import loaded

TRIES = 3
WIDTH = 8
MAX_NORM = 0.5
# Forecasting the mean would give 0.5.
LARGEST_ERROR = 0.25
LOWEST_ACCURACY = 0.85


def _train(student, case, updates):
    seen = student.run(case | {"width": WIDTH}, training_probes.outcome)
    is_as_asked("the number of updates", seen["updates"], updates)
    X = case.get("X", case.get("x"))
    return loaded(training_probes.Small(X.shape[1], 0, "target" in case, width=WIDTH), seen["final"])


def forecast_error(student, seed):
    generator = torch.Generator().manual_seed(seed)
    series = torch.sin(torch.arange(330) / 5 + seed) + 0.1 * torch.randn(330, generator=generator)
    X, y = series.unfold(0, 12, 1)[:-1, :, None].clone(), series[12:, None]
    model = _train(student, {"X": X[:128], "y": y[:128], "weights": seed, "epochs": 6, "lr": 0.02}, 24)
    with torch.no_grad():
        return float((model(X[128:]) - y[128:]).square().mean())


def memory_accuracy(student, seed, **options):
    generator = torch.Generator().manual_seed(seed)
    x = torch.randn(628, 5, 1, generator=generator)
    x[:, 0] = x[:, 0].sign()
    target = (x[:, 0, 0] > 0).float()
    case = {"x": x[:128], "target": target[:128], "weights": seed, "steps": 24, "lr": 0.2}
    model = _train(student, case | options, 24)
    with torch.no_grad():
        return float(((model(x[128:]) > 0) == target[128:].bool()).float().mean())


def _seeds(student):
    return range(TRIES * student.seed, TRIES * (student.seed + 1))


def learns_to_forecast(student):
    is_good = any(forecast_error(student, seed) < LARGEST_ERROR for seed in _seeds(student))
    require(
        is_good, f"In {TRIES} tries, a small model's error on a sine wave never fell below {LARGEST_ERROR}."
    )


def learns_to_remember(student, **options):
    is_good = any(memory_accuracy(student, seed, **options) > LOWEST_ACCURACY for seed in _seeds(student))
    require(
        is_good,
        f"In {TRIES} tries, a small model never got {LOWEST_ACCURACY:.0%} of a 5-step memory task right.",
    )
