"""Does each picture show what its sentence says, and what does it cost? python -m benchmarks.pictures

Each experiment tests its own sentence, and says so when a run does not bear it out. This counts those runs
for the reference solutions, at the default sizes.
"""

import argparse
import contextlib
import io
import os
import tempfile
from statistics import median

from solutions import cells, deeper_lab, lab
from solutions.lab.experiments import LENGTHS, length_runs

EXPERIMENTS = [
    lab.gates_experiment,
    lab.gradient_experiment,
    lab.eigenvalue_experiment,
    lab.spikes_experiment,
    deeper_lab.backward_experiment,
]


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--only", default="", help="the start of one experiment's name")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.seeds)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for experiment in (each for each in EXPERIMENTS if each.__name__.startswith(options.only)):
            missed, seconds = [], []
            for seed in seeds:
                began = cpu_seconds()
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    experiment(vars(cells), seed=seed)
                seconds.append(cpu_seconds() - began)
                missed += [seed] * ("does not show" in printed.getvalue())
            held = f"holds on {len(seeds) - len(missed)} of {len(seeds)} (misses: {missed})"
            print(
                f"{experiment.__name__}: {held}; CPU {median(seconds):.1f} s, at most {max(seconds):.1f}",
                flush=True,
            )
        if not "length_experiment".startswith(options.only):
            return
        began = cpu_seconds()
        with contextlib.redirect_stdout(io.StringIO()):
            results = lab.collect(length_runs(vars(cells), seeds), lab.RUNS, jobs=1)
        print(f"length_experiment: CPU {3 * (cpu_seconds() - began) / len(seeds):.1f} s for three seeds")
        for length in LENGTHS:
            scores = results[f"{length} steps"].values()
            learned, guessing = sum(score >= 0.9 for score in scores), sum(score < 0.6 for score in scores)
            print(f"  {length} steps: {learned} of {len(seeds)} learn, and {guessing} stay below 60%")


if __name__ == "__main__":
    main()
