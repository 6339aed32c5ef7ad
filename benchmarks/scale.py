"""A large synthetic class: how time and memory grow, and whether anything changes a grade.

    cores    one core against all
    growth   a small class against a large one: time for each submission, and the coordinator's memory
    kills    the large class, killed twice with kill -9
    dask     the large class on a scheduler and two workers on loopback, one killed midway
    busy     the large class, while other processes keep every core busy

The last three are checked against the class's key, and compared with the first run of the large class.
That is the unbroken one, if `growth` comes first.
"""

import argparse
import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import synthetic
from timing import CORES, finish, launch, publish, table

from grader.grades.results import read_result
from grader.lesson import load_lesson

PARTS = ("cores", "growth", "kills", "dask", "busy")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# The command itself, which on its way out notes how much memory it ever held.
COORDINATOR = """
import atexit, pathlib, re, sys
status, peak = pathlib.Path("/proc/self/status"), pathlib.Path("peak")
atexit.register(lambda: peak.write_text(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]))
from grader.cli import main
main()
"""


class Run:
    """One output folder, and the commands that grade into it."""

    def __init__(self, folder: Path, source: Path, options: Sequence[str]) -> None:
        self.folder, self.source, self.options, self.log = folder, source, options, folder / "log"

    def clear(self) -> "Run":
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        return self

    def start(self, *options: object, cores: Sequence[int] = CORES) -> subprocess.Popen[bytes]:
        command = [
            sys.executable,
            "-c",
            COORDINATOR,
            "grade",
            self.source,
            "--out",
            "out",
            *self.options,
            *options,
        ]
        return launch(command, self.log, cores)

    def results(self) -> list[Path]:
        return sorted(self.folder.glob("out/results/*.json"))

    def reach(self, count: int, process: subprocess.Popen[bytes]) -> int:
        while (done := len(self.results())) < count:
            if process.poll() is not None:
                raise SystemExit(f"The run ended at {done} results:\n{self.log.read_text()[-3000:]}")
            time.sleep(0.02 if count - done < 10 else 0.5)
        return done

    def timed(self, cores: Sequence[int] = CORES) -> dict[str, float]:
        started = time.time()
        finish(self.clear().start(cores=cores), self.log)
        ended, times = time.time(), sorted(path.stat().st_mtime for path in self.results())
        return {
            "size": len(times),
            "seconds": ended - started,
            # While every worker is warm and has work: from each one's first result to the last result.
            "steady": (times[-1] - times[len(cores) - 1]) / (len(times) - len(cores)),
            "reports": ended - times[-1],
            "megabytes": int((self.folder / "peak").read_text()) / 1024,
        }

    def differences(self, other: "Run") -> list[str]:
        """Compare every byte of the results, the feedback and grades.csv."""
        files = [
            {
                path.relative_to(run.folder)
                for pattern in ("out/results/*", "out/feedback/*", "out/grades.csv")
                for path in run.folder.glob(pattern)
            }
            for run in (self, other)
        ]
        shared = files[0] & files[1]
        unlike = {
            name for name in shared if (self.folder / name).read_bytes() != (other.folder / name).read_bytes()
        }
        return sorted(map(str, unlike | (files[0] ^ files[1])))


@contextlib.contextmanager
def running(*commands: Sequence[object], log: Path) -> Iterator[list[subprocess.Popen[bytes]]]:
    processes = [launch(command, log) for command in commands]
    try:
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


class Study:
    def __init__(self, folder: Path, small: int, large: int, seed: int, part: str | None) -> None:
        self.small, self.large, self.seed, self.lesson = small, large, seed, load_lesson(None, part)
        self.options = ["--part", str(self.lesson.part_file or part)] if part else []
        # Nothing is carried over from another version of the lesson or the engine.
        self.folder = folder / f"{self.lesson.digest()[:12]}-{seed}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.failed = False
        self.first: Run | None = None

    def run(self, name: str, size: int) -> Run:
        source, key = self.folder / f"class-{size}", self.folder / f"class-{size}.json"
        if not key.exists():
            shutil.rmtree(source, ignore_errors=True)
            key.write_text(json.dumps(synthetic.write_class(source, size, self.lesson, self.seed)))
        return Run(self.folder / f"{name}-{size}", source, self.options)

    def unbroken(self, size: int) -> tuple[Run, dict[str, float]]:
        run = self.run("unbroken", size)
        kept = run.folder / "figures.json"
        if not kept.exists():
            figures = run.timed()
            kept.write_text(json.dumps(figures))
        return run, json.loads(kept.read_text())

    def cores(self) -> str:
        run = self.run("one-core", self.small)
        one, (other, every) = run.timed(CORES[:1]), self.unbroken(self.small)
        rows = [
            [cores, f"{row['seconds']:.1f}", f"{one['seconds'] / row['seconds']:.2f}"]
            + [f"{row['steady']:.3f}", f"{one['steady'] / row['steady']:.2f}"]
            for cores, row in ((1, one), (len(CORES), every))
        ]
        heading = ["cores", f"{self.small} submissions, s", "speed-up", "each once warm, s", "speed-up"]
        return f"{table(heading, *rows)}\n\nFiles that differ: {self.verdict(run, other)}."

    def growth(self) -> str:
        def figures(row: dict[str, float]) -> list[float]:
            return [
                row["seconds"],
                row["seconds"] / row["size"],
                row["steady"],
                row["reports"],
                row["megabytes"],
            ]

        small, large = (figures(self.unbroken(size)[1]) for size in (self.small, self.large))
        heading = ["submissions", "class, s", "each, s", "each once warm, s", "reports, s", "coordinator, MB"]
        rows: list[list[Any]] = [
            [size, *(f"{value:.{digits}f}" for value, digits in zip(row, (1, 3, 3, 1, 1), strict=True))]
            for size, row in ((self.small, small), (self.large, large))
        ]
        change = [f"{large[at] / small[at] - 1:+.0%}" if at in (1, 2, 4) else "" for at in range(5)]
        run = self.unbroken(self.large)[0]
        self.first = self.first or run
        return f"{table(heading, *rows, ['change', *change])}\n\n{self.against_the_key(run)}"

    def against_the_key(self, run: Run) -> str:
        assert len(run.results()) == self.large
        key = json.loads((self.folder / f"class-{self.large}.json").read_text())
        odd = []
        for result in map(read_result, run.results()):
            lost = {task.id for task in result.tasks if task.status != "passed"}
            odd += [f"{result.student} {task}" for task in sorted(lost ^ set(key[result.student]))]
        self.failed |= bool(odd)
        return (
            f"{sum(map(bool, key.values()))} of the {self.large} have mistakes. Tasks that passed with a "
            f"mistake, or failed without one: {len(odd)}{''.join(f'; {item}' for item in odd[:10])}."
        )

    def kills(self) -> str:
        run, stops = self.run("kills", self.large).clear(), []
        started = time.time()
        for share in (1, 2):
            process = run.start()
            try:
                stops.append(run.reach(max(share * self.large // 3, len(run.results()) + 1), process))
            finally:
                process.kill()
            if process.wait() != -9:
                raise SystemExit("The run ended before it could be killed. Use a larger class.")
        finish(run.start(), run.log)
        return self._row(f"killed at {stops[0]} and at {stops[1]} results", run, started)

    def dask(self) -> str:
        run, dask = self.run("dask", self.large).clear(), [sys.executable, "-m", "dask"]
        file, log = run.folder / "scheduler.json", run.folder / "dask.log"
        with running([*dask, "scheduler", "--port", 0, "--scheduler-file", file, *LOOPBACK], log=log) as (
            first,
        ):
            while not (file.exists() and file.read_text().rstrip().endswith("}")):
                if first.poll() is not None:
                    raise SystemExit(log.read_text())
                time.sleep(0.1)
            address = json.loads(file.read_text())["address"]
            worker = [*dask, "worker", address, "--nthreads", 1, "--no-nanny", *LOOPBACK]
            with running(worker, worker, log=log) as pair:
                started, process = time.time(), run.start("--scheduler", address)
                stop = run.reach(self.large // 2, process)
                pair[0].kill()
                finish(process, run.log)
        return self._row(f"on Dask, one of two workers killed at {stop} results", run, started)

    def busy(self) -> str:
        run = self.run("busy", self.large).clear()
        # Each ends by itself if this process is killed.
        spin = [sys.executable, "-c", "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"]
        started = time.time()
        # Linux shares a core between sessions, so each loop gets one of its own, as each worker does.
        with running(*(["setsid", "taskset", "-c", core, *spin] for core in CORES), log=run.log):
            finish(run.start(), run.log)
        return self._row("with a busy loop on every core", run, started)

    def verdict(self, run: Run, other: Run) -> str:
        unlike = run.differences(other)
        self.failed |= bool(unlike)
        return f"{len(unlike)} ({', '.join(unlike[:5])})" if unlike else "none"

    def _row(self, what: str, run: Run, started: float) -> str:
        heading = [f"{self.large} submissions", "seconds", "files that differ from the first run's"]
        row = [what, f"{time.time() - started:.0f}", self.verdict(run, self.first) if self.first else "-"]
        self.first = self.first or run
        return f"{table(heading, row)}\n\n{self.against_the_key(run)}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument("--small", type=int, default=100)
    parser.add_argument("--large", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", type=Path, help="a folder to work in, which is kept")
    parser.add_argument("--part", help="a part of the lesson, as for `grader grade`")
    options = parser.parse_args()
    if set(options.parts) - set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    if min(options.small, options.large) <= len(CORES):
        parser.error("a class must have more submissions than there are cores")
    with tempfile.TemporaryDirectory() as scratch:
        study = Study(
            (options.work or Path(scratch)).resolve(),
            options.small,
            options.large,
            options.seed,
            options.part,
        )
        for part in options.parts or PARTS:
            text = getattr(study, part)()
            publish(f"scale-{part}", text, text.splitlines())
    if study.failed:
        raise SystemExit("Some results differ. Run again with --work to keep them.")


if __name__ == "__main__":
    main()
