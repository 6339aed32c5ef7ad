"""Exercise 3 with five seeds: the lab, against a plain serial script with torch's defaults.

Each side is a new process in an empty folder, timed from start to exit, so the lab pays for its
start-up and its plot and finds no kept runs. Other work on the machine slows torch's default
threads far more than it slows the lab, so only a run on an idle machine is fair.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from importlib import metadata
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
TARGET = 3
PLAIN = """
import sys
from solutions.ex3_memory import memory_accuracies
for kind in ("lstm", "lstm_open", "gru"):
    print(kind, [round(a, 3) for a in memory_accuracies(kind, range(5), steps=int(sys.argv[1]))])
"""
TUNING = ("OMP_", "MKL_", "MALLOC_", "GLIBC_TUNABLES", "ONEDNN_", "DNNL_")


def busy_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.system + getattr(times, "nice", 0)


def timed(name: str, arguments: list[str]) -> float:
    environment = {key: value for key, value in os.environ.items() if not key.startswith(TUNING)}
    print(f"\n== {name}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        busy, ours, began = busy_seconds(), sum(os.times()[2:4]), time.perf_counter()
        done = subprocess.run(
            [sys.executable, *arguments], cwd=folder, env={**environment, "PYTHONPATH": str(ROOT)}
        )
        wall, ours = time.perf_counter() - began, sum(os.times()[2:4]) - ours
    if done.returncode:
        sys.exit(f"{name} failed with status {done.returncode}.")
    others = max(0, busy_seconds() - busy - ours) / wall
    print(f"== {name}: {wall:.1f} s, {ours:.1f} CPU s; other processes used {others:.2f} cores")
    return wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--steps", type=int, default=400, help="updates a model (default: the exercise's 400)"
    )
    steps = parser.parse_args().steps
    if steps < 1:
        parser.error("--steps must be at least 1")
    print(f"torch {metadata.version('torch')}, {os.cpu_count()} cores, {steps} updates a model, 15 models")
    print(f"Load average before: {psutil.getloadavg()[0]:.2f}")
    lab = timed("the lab", ["-m", "solutions.ex3_memory", "--steps", str(steps)])
    plain = timed("the plain script", ["-c", PLAIN, str(steps)])
    print(f"\nLoad average after: {psutil.getloadavg()[0]:.2f}")
    print(f"The lab is {plain / lab:.2f} times as fast; the target is {TARGET}.")


if __name__ == "__main__":
    main()
