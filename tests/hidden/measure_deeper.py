"""The arms of the second homework's experiments: the reference solutions on the full protocol."""

from pathlib import Path

from solutions import ex7_temperature, ex8_directions
from solutions.deeper_lab import direction_runs, temperature_runs
from solutions.lab.runs import Results, Stopped, collect

PROTOCOL = {"writer_steps": 300, "sentences": 40, "review_length": 15, "reviews": 1024, "reader_steps": 100}
SEEDS = range(20)


def measure(folder: Path, jobs: int | None) -> Results:
    writing = [PROTOCOL[key] for key in ("writer_steps", "sentences")]
    reading = [PROTOCOL[key] for key in ("review_length", "reviews", "reader_steps")]
    runs = temperature_runs(vars(ex7_temperature), SEEDS, *writing)
    runs += direction_runs(vars(ex8_directions), SEEDS, *reading)
    try:
        return collect(runs, folder, jobs)
    except Stopped:
        raise KeyboardInterrupt from None
