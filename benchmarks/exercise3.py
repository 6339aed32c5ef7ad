"""Exercise 3 at its full 400 updates: the lab against a plain script, on the CPU or a GPU.

Each side is a new process in an empty folder, timed from start to exit, so the lab pays for its
start-up and its plot and finds no kept runs. The sides take turns. Wall times are fair only on an
idle machine: other work slows torch's default threads far more than it slows the lab.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from importlib import metadata
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
PLAIN = """
import sys
from solutions.ex3_memory import memory_accuracies
for kind in ("lstm", "lstm_open", "gru"):
    print(kind, memory_accuracies(kind, range(int(sys.argv[1])), steps=int(sys.argv[2])))
"""
LAB_OPTIONS = {
    "lab": [],
    "torch-layers": ["--torch-layers"],
    "cuda": ["--device=cuda"],
    "mps": ["--device=mps"],
}
TUNING = ("OMP_", "MKL_", "MALLOC_", "GLIBC_TUNABLES", "ONEDNN_", "DNNL_")


def timed(side: str, seeds: int, steps: int) -> tuple[float, float]:
    """Return the wall time and the CPU time, in seconds."""
    if side == "plain":
        arguments = ["-c", PLAIN, str(seeds), str(steps)]
    else:
        arguments = ["-m", "solutions.ex3_memory", f"--seeds={seeds}", f"--steps={steps}", *LAB_OPTIONS[side]]
    environment = {key: value for key, value in os.environ.items() if not key.startswith(TUNING)}
    print(f"\n== {side}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        cpu, began = sum(os.times()[2:4]), time.perf_counter()
        done = subprocess.run(
            [sys.executable, *arguments], cwd=folder, env={**environment, "PYTHONPATH": str(ROOT)}
        )
    if done.returncode:
        sys.exit(f"{side} failed with status {done.returncode}.")
    return time.perf_counter() - began, sum(os.times()[2:4]) - cpu


def spread(seconds: tuple[float, ...]) -> str:
    return f"{median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sides", nargs="+", choices=["plain", *LAB_OPTIONS], default=["lab", "plain"])
    for name, default in {"steps": 400, "seeds": 5, "repeats": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    options = parser.parse_args()
    if min(options.steps, options.seeds, options.repeats) < 1:
        parser.error("--steps, --seeds and --repeats must be at least 1")
    rounds = [
        [timed(side, options.seeds, options.steps) for side in options.sides] for _ in range(options.repeats)
    ]
    print(f"\ntorch {metadata.version('torch')}, {os.cpu_count()} cores, {vars(options)}")
    for side, times in zip(options.sides, zip(*rounds, strict=True), strict=True):
        walls, cpus = zip(*times, strict=True)
        print(f"{side}: wall {spread(walls)}, CPU {spread(cpus)}")


if __name__ == "__main__":
    main()
