"""What a large output folder costs once it is graded: CPU seconds and peak memory of each command.

A few synthetic submissions are graded, and copied with their results under new names to fill the class.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import synthetic
from timing import machine, table

from grader.lesson import load_lesson

GRADED = 6
GRADE = ["grade", "class", "--out", "out"]


def run(folder: Path, *arguments: str) -> tuple[float, float]:
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "grader", *arguments], cwd=folder, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit((folder / "log").read_text()[-3000:])
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def grade_a_few(folder: Path) -> None:
    synthetic.write_class(folder / "class", GRADED, load_lesson(None))
    # A file's name is part of its submission, so its copies keep it, each in a folder.
    for file in list((folder / "class").glob("*.*")):
        file.with_suffix("").mkdir()
        file.rename(file.with_suffix("") / f"work{file.suffix}")
    run(folder, *GRADE, "--jobs", "1")


def fill(folder: Path, size: int) -> str:
    """Return the name of one student."""
    originals = sorted((folder / "class").iterdir())[:GRADED]
    for number in range(size - GRADED):
        entry, student = originals[number % GRADED], f"x{number:05}"
        shutil.copytree(entry, entry.with_stem(student))
        shutil.copytree(folder / "out/attempts" / entry.stem, folder / "out/attempts" / student)
        result = (folder / f"out/results/{entry.stem}.json").read_text()
        (folder / f"out/results/{student}.json").write_text(result.replace(entry.stem, student))
    students = [json.loads(path.read_bytes())["student"] for path in (folder / "out/results").glob("*.json")]
    rows = ['"Last Name","First Name","Username","rnn [Total Pts: 100 Score] |1"']
    (folder / "roster.csv").write_text("\n".join(rows + [f'"","","{name}",""' for name in students]))
    return students[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--work", type=Path, help="a new folder, which is kept")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.work or Path(temporary)
        print(machine())
        grade_a_few(folder)
        student = fill(folder, options.size)
        runs = {"first report": [run(folder, "report", "out")]}
        run(folder, *GRADE)  # the copies' entries are read once, as a first grading would have done
        for repeat in range(options.repeats):
            runs.setdefault("grade, nothing changed", []).append(run(folder, *GRADE))
            assert "0 to grade" in (folder / "log").read_text()
            export = ["export", "out", "--to", "blackboard", "--roster", "roster.csv"]
            runs.setdefault("export", []).append(run(folder, *export))
            (folder / "out/overrides.csv").write_text(f"student,score\n{student},{repeat}\n")
            runs.setdefault("report, one override changed", []).append(run(folder, "report", "out"))
    rows = [
        (name, ", ".join(f"{seconds:.1f}" for seconds, _ in each), f"{max(peak for _, peak in each):.0f}")
        for name, each in runs.items()
    ]
    print(table((f"{options.size} students", "CPU seconds", "peak MB"), *rows))


if __name__ == "__main__":
    main()
