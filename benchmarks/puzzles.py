"""Do the puzzles' checks tell work from luck? Run it as: python -m benchmarks.puzzles

It counts the random and constant weights that earn anything, and the weights near the reference's on
which the public and the hidden checks disagree.
"""

import argparse
from collections.abc import Iterator

import numpy as np

from grader.kit.api import Failure
from grader.lesson import load_lesson
from solutions import gate_puzzles, rnn_puzzles
from tests.public import puzzle_jobs
from tests.public.puzzle_judge import Weights, check_surge, does, long, short

NAMES = [task.name for task in load_lesson(None, "puzzles").tasks]
SCALES = (0.1, 1, 3, 10, 30)


def reference(name: str) -> Weights:
    weights = (vars(rnn_puzzles) | vars(gate_puzzles))[name]()
    return {key: np.array(value, dtype=float) for key, value in weights.items()}


def earns(name: str, w: Weights) -> bool:
    if name != "surge":
        job = getattr(puzzle_jobs, name)
        return does(job, w, short(job))
    try:
        check_surge(w["W_hh"])
    except Failure:
        return False
    return True


def constant(name: str) -> Iterator[Weights]:
    for size in [*np.arange(0, 10.01, 0.05), 20, 50, 100, 1000]:
        for value in (size, -size):
            yield {key: np.full(array.shape, value) for key, array in reference(name).items()}


def drawn(name: str, count: int, random: np.random.Generator) -> Iterator[Weights]:
    """Normal and uniform weights in turn, at each of the scales."""
    for k in range(count):
        draw = random.standard_normal if k % 2 else lambda shape: random.uniform(-1, 1, shape)
        yield {key: SCALES[k % 5] * draw(array.shape) for key, array in reference(name).items()}


def disagreements(name: str, count: int, random: np.random.Generator) -> str:
    """Of disturbed weights that pass the public checks, how many fail the hidden ones?"""
    job, passed, failed = getattr(puzzle_jobs, name), 0, 0
    for _ in range(count):
        shrink, blur = random.choice([1, random.uniform(0.2, 1)]), 10 ** random.uniform(-3, 0)
        w = {
            key: array * np.where(abs(array) > 1, shrink, 1) + blur * random.standard_normal(array.shape)
            for key, array in reference(name).items()
        }
        if does(job, w, short(job), long(job, 0)):
            passed += 1
            failed += not does(job, w, long(job, 1, 0))
    return f"{failed} of {passed}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    print(f"{'puzzle':16}{'constant':>10}{'random':>10}  pass in public and fail in grading")
    for name in NAMES:
        sets = constant(name), drawn(name, options.draws, random)
        counts = "".join(f"{sum(earns(name, w) for w in weights):10}" for weights in sets)
        disagreeing = "-" if name == "surge" else disagreements(name, options.draws // 10, random)
        print(f"{name:16}{counts}  {disagreeing}")


if __name__ == "__main__":
    main()
