"""How far right answers stay from the bounds of the short real runs, and how often they would fail.

A right answer fails only if it misses on every try. The tries have seeds of their own, so that
chance is the chance of one miss to the power of the number of tries.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, TensorDataset

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from solutions.ex4_clipping import train_clipped
from solutions.forecasting import train_forecaster
from solutions.memory import train_reader
from tests.hidden import short_runs

TARGET = 1e-5
CONFIDENCE = 0.99


def with_a_data_loader(model, X, y, epochs=30, batch_size=32, lr=0.01):
    optimiser = torch.optim.Adam(model.parameters(), lr=lr)
    loader = DataLoader(TensorDataset(X, y), batch_size, shuffle=True)
    for _ in range(epochs):
        for inputs, targets in loader:
            model.zero_grad()
            torch.nn.functional.mse_loss(model(inputs), targets).backward()
            optimiser.step()


def standing_still(train):
    """The same loop with a rate of 0: what the bounds must refuse."""
    return lambda **arguments: train(**arguments | {"lr": 0})


class InProcess:
    """Stands where the sandbox does when grading."""

    def __init__(self, train):
        self.train = train

    def run(self, case, probe):
        return probe(self.train, **case)


def upper_bound(misses: int, runs: int) -> float:
    """The Clopper-Pearson upper limit on the chance of a miss, by bisection."""
    low, high, counts = 0.0, 1.0, torch.arange(misses + 1, dtype=torch.float64)
    for _ in range(50):
        middle = (low + high) / 2
        law = torch.distributions.Binomial(runs, torch.tensor(middle, dtype=torch.float64))
        low, high = (middle, high) if law.log_prob(counts).exp().sum() > 1 - CONFIDENCE else (low, middle)
    return high


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=500)
    seeds = range(parser.parse_args().seeds)
    torch.set_num_threads(1)
    forecast = (short_runs.forecast_error, np.less, short_runs.LARGEST_ERROR)
    memory = (short_runs.memory_accuracy, np.greater, short_runs.LOWEST_ACCURACY)
    clipped = (partial(short_runs.memory_accuracy, max_norm=short_runs.MAX_NORM), *memory[1:])
    chances = []
    print(f"{'answer':<20}{'bound':>7}{'lowest':>9}{'median':>9}{'highest':>9}{'misses':>9}", end="")
    print(f"{'fails at most':>15}{'untrained passes':>18}")
    for name, train, (measure, passes, bound) in [
        ("train_forecaster", train_forecaster, forecast),
        ("  with a DataLoader", with_a_data_loader, forecast),
        ("train_reader", train_reader, memory),
        ("train_clipped", train_clipped, clipped),
    ]:
        scores = np.array([measure(InProcess(train), seed) for seed in seeds])
        idle = np.array([measure(InProcess(standing_still(train)), seed) for seed in seeds[::5]])
        misses = int((~passes(scores, bound)).sum())
        chances.append(upper_bound(misses, len(seeds)) ** short_runs.TRIES)
        spread = "".join(f"{value:9.4f}" for value in np.quantile(scores, [0, 0.5, 1]))
        lucky = f"{passes(idle, bound).sum()}/{len(idle)}"
        print(f"{name:<20}{bound:7}{spread}{f'{misses}/{len(seeds)}':>9}{chances[-1]:15.1e}{lucky:>18}")
    print(f"Chances are for {short_runs.TRIES} tries, at {CONFIDENCE:.0%} confidence. Target: {TARGET:g}.")
    return int(max(chances) >= TARGET)


if __name__ == "__main__":
    sys.exit(main())
