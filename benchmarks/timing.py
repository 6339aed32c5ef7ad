"""What the benchmarks of grading share: running commands on chosen cores, and printing tables. Linux only."""

import contextlib
import json
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import psutil

CORES = sorted(os.sched_getaffinity(0))
RECORDS = Path(__file__).resolve().parent / "records"
IMPORT_TORCH = [sys.executable, "-c", "import torch"]
GRADER = [sys.executable, "-m", "grader"]
# As if this interpreter's environment were activated.
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])


def launch(
    command: Sequence[object], log: Path, cores: Sequence[int] = CORES, **variables: str
) -> subprocess.Popen[bytes]:
    """Start a command in the folder of its log, kept to these cores."""
    with log.open("ab") as file:
        return subprocess.Popen(
            ["taskset", "-c", ",".join(map(str, cores)), *map(str, command)],
            cwd=log.parent,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
        )


def finish(process: subprocess.Popen[bytes], log: Path) -> None:
    if process.wait():
        raise SystemExit(f"{process.args!r} failed with {process.returncode}:\n{log.read_text()[-3000:]}")


def program(name: str) -> str:
    return shutil.which(name, path=PATH) or sys.exit(f"There is no `{name}`. Run: pip install '.[bench]'")


@contextlib.contextmanager
def watching_memory() -> Iterator[list[float]]:
    """Sample the megabytes that all processes below this one hold. A page that they share counts once."""
    samples, over = [0.0], threading.Event()

    def watch() -> None:
        # Off the core that is being timed.
        os.sched_setaffinity(0, CORES[-1:])
        while not over.wait(0.5):
            total = 0
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(OSError):
                    found = re.search(r"Pss: +(\d+)", Path(f"/proc/{process.pid}/smaps_rollup").read_text())
                    total += int(found[1]) if found else 0
            samples.append(total / 1024)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield samples
    finally:
        over.set()
        thread.join()


def machine() -> str:
    """Describe the machine, and how busy it is before anything is started."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(CORES)} cores of {model[1] if model else platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, Python {platform.python_version()}, "
        f"torch {version('torch')}; {psutil.cpu_percent(1):.0f}% busy at the start."
    )


def table(*rows: Sequence[object]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def spread(values: Sequence[float], digits: int = 2) -> str:
    """The median, with the lowest and the highest."""
    median, low, high = (
        f"{value:.{digits}f}" for value in (statistics.median(values), min(values), max(values))
    )
    return f"{median} ({low} to {high})"


def seconds_of(command: Sequence[object], log: Path, cores: Sequence[int] = CORES, **variables: str) -> float:
    started = time.perf_counter()
    finish(launch(command, log, cores, **variables), log)
    return time.perf_counter() - started


def publish(name: str, text: str, raw: object) -> None:
    """Print a benchmark's table, and keep every reading behind it in records/."""
    print(text, end="\n\n", flush=True)
    record = {"command": " ".join(["python", *sys.argv]), "machine": MACHINE, "readings": raw}
    RECORDS.mkdir(exist_ok=True)
    (RECORDS / f"{name}.json").write_text(json.dumps(record, indent=1) + "\n")


MACHINE = machine()
