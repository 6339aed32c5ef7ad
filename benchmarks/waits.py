"""An instructor's waits: one submission, a class on one core, a regrade and a round of resubmissions.

Each round also times `python -c "import torch"`, so that the figures carry over to other machines.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import synthetic
from timing import CORES, GRADER, IMPORT_TORCH, publish, seconds_of, spread, table

from grader.grades.results import read_result
from grader.lesson import load_lesson

PARTS = ("check", "class", "regrade")
STRICTER = """from grader.drawing import drawn
from grader.kit.api import rule

from ..public import inputs


@rule("cells.gru_cell", drawn(inputs.gru, n_x=[5], n_h=[6]))
def test_gru_cell_works_at_larger_sizes(student, case):
    student.agrees(case)
"""


class Waits:
    """Each method runs one round, and returns its figures by name."""

    def __init__(self, folder: Path, regraded: int) -> None:
        self.folder, self.regraded = folder, regraded
        self.time([*GRADER, "new", "lesson", "--from", "rnn"])
        self.time([*GRADER, "check", "lesson/solutions", "--lesson", "lesson"])
        synthetic.write_class(folder / "forty", 40, load_lesson(), mistakes=2)
        synthetic.write_class(folder / "regraded", regraded, load_lesson())
        synthetic.write_class(folder / "revised", regraded, load_lesson(), revised=True)

    def time(self, command: list[object], cores: list[int] = CORES) -> float:
        return seconds_of(command, self.folder / "log", cores, XDG_CACHE_HOME=str(self.folder / "cache"))

    def clear(self, *names: str) -> None:
        for name in names:
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def measure_check(self) -> dict[str, float]:
        self.clear("cache")
        bare, command = self.time(IMPORT_TORCH), [*GRADER, "check", "lesson/solutions"]
        return {"import torch, s": bare} | {
            f"`grader check`, {cache} cache, in imports": self.time(command) / bare
            for cache in ("cold", "warm")
        }

    def measure_class(self) -> dict[str, float]:
        self.clear("out")
        bare = self.time(IMPORT_TORCH, CORES[:1])
        seconds = self.time([*GRADER, "grade", "forty", "--out", "out"], CORES[:1])
        return {"a class of 40 on one core, s": seconds, "each of the 40, in imports": seconds / 40 / bare}

    def grade(self, name: str, out: str) -> float:
        return self.time([*GRADER, "grade", name, "--out", out, "--lesson", "lesson"])

    def measure_regrade(self) -> dict[str, float]:
        self.clear("out", "copy")
        first = self.grade("regraded", "out")
        shutil.copytree(self.folder / "out", self.folder / "copy")
        resubmitted = self.grade("revised", "copy")
        (tests := self.folder / "lesson/tests/hidden/test_more.py").write_text(STRICTER)
        regraded = self.grade("regraded", "out")
        tests.unlink()
        results = map(read_result, self.folder.glob("out/results/*.json"))
        names = {check.name for result in results for task in result.tasks for check in task.checks}
        assert "works at larger sizes" in names
        return {
            f"grading {self.regraded}, s": first,
            "after each changed one function, as a share of that": resubmitted / first,
            "after a check is added in a new file": regraded / first,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--regraded", type=int, default=100, help="the size of the class that is regraded")
    options = parser.parse_args()
    if set(options.parts) - set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    with tempfile.TemporaryDirectory() as scratch:
        waits = Waits(Path(scratch), options.regraded)
        for part in options.parts or PARTS:
            rounds = [getattr(waits, f"measure_{part}")() for _ in range(options.rounds)]
            rows = [[name, spread([each[name] for each in rounds])] for name in rounds[0]]
            publish(f"waits-{part}", table(["", "median (range)"], *rows), rounds)


if __name__ == "__main__":
    main()
