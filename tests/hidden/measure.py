"""The arms that `grader measure` runs: the reference solutions on the lesson's full protocol."""

from pathlib import Path

import torch
from torch import nn

from solutions import ex3_memory, ex4_clipping, ex5_windows
from solutions.given import lesson_series
from solutions.lab.experiments import WINDOWS, clipping_runs, memory_runs, naive_error, window_runs
from solutions.lab.runs import Results, Run, Stopped, collect
from solutions.memory import Reader, accuracy, memory_task, train_reader

PROTOCOL = {"n": 2000, "steps": 400, "memory_length": 200, "clipping_length": 50, "epochs": 30}
RNN_LENGTHS = (20, 100, 200)
SEEDS = range(10)
# Exercises 4 and 5 take seconds a seed, so they can afford more.
CHEAP_SEEDS = range(20)


def rnn_accuracy(length: int, seed: int, n: int, steps: int) -> float:
    """The lesson's own experiment, which no exercise repeats."""
    torch.manual_seed(seed)
    model = Reader(nn.RNN)
    train_reader(model, *memory_task(length, n, seed=0), steps=steps)
    return accuracy(model, *memory_task(length, n, seed=1))


def all_runs() -> list[Run]:
    n, steps = PROTOCOL["n"], PROTOCOL["steps"]
    plain_rnn = [
        Run(
            "rnn_accuracy",
            rnn_accuracy,
            {"length": length, "seed": seed, "n": n, "steps": steps},
            seed,
            arms={f"rnn_{length}": ()},
            updates=steps,
            cost=2e-7 * length * n * steps,
        )
        for length in RNN_LENGTHS
        for seed in SEEDS
    ]
    return [
        # On torch's own layers, like the code that is compared with the table.
        *memory_runs(vars(ex3_memory), SEEDS, PROTOCOL["memory_length"], n, steps, wide=False),
        *plain_rnn,
        *clipping_runs(vars(ex4_clipping), CHEAP_SEEDS, PROTOCOL["clipping_length"], n, steps),
        *window_runs(vars(ex5_windows), CHEAP_SEEDS, lesson_series(), PROTOCOL["epochs"]),
    ]


def measure(folder: Path, jobs: int | None) -> Results:
    try:
        results = collect(all_runs(), folder, jobs)
    except Stopped:
        raise KeyboardInterrupt from None
    for window in WINDOWS:
        # The baseline draws nothing at random, so one seed stands for all.
        results[f"naive_{window}"] = {0: naive_error(vars(ex5_windows), lesson_series(), window)}
    return results
