"""What the term's report costs as the class grows: CPU seconds and peak memory of `grader report COURSE`.

A few synthetic submissions are graded, and their results are copied to every student. That assignment is
reported, as `grader grade` would leave it, and stands for all ten. One student in ten is late each time, so
the first report of the term counts their slip days, and draws their pages again.
"""

import argparse
import json
import os
import shutil
import tempfile
from pathlib import Path

from reruns import GRADED, grade_a_few, run
from timing import machine, table

ASSIGNMENTS = [f"hw{number}" for number in range(1, 11)]
SETTINGS = 'timezone = "UTC"\nlate_penalty = 10\nslip_days = 3\ndue = "2025-10-05"\n'


def write_course(course: Path, graded: Path, size: int) -> None:
    students, out = [f"x{number:05}" for number in range(size)], course / ASSIGNMENTS[0]
    originals = [
        (path.stem, path.read_text(), (graded / "attempts" / path.stem / "record.json").read_text())
        for path in sorted(graded.glob("results/*.json"))
    ]
    (out / "results").mkdir(parents=True)
    for number, student in enumerate(students):
        name, result, record = originals[number % GRADED]
        (out / f"results/{student}.json").write_text(result.replace(name, student))
        attempts = json.loads(record.replace(name, student))
        attempts["attempts"][0]["time"] = f"2025-10-0{5 if number % 10 else 6}T12:00:00Z"
        (out / "attempts" / student).mkdir(parents=True)
        (out / f"attempts/{student}/record.json").write_text(json.dumps(attempts))
    (course / "course.toml").write_text(SETTINGS + "".join(f"[assignments.{name}]\n" for name in ASSIGNMENTS))
    rows = (f"Student {student},{student},{student}@example.edu\n" for student in students)
    (course / "roster.csv").write_text("name,username,email\n" + "".join(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[300, 3000])
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        course = folder / "course"
        print(machine())
        grade_a_few(folder)
        for size in parser.parse_args().sizes:
            write_course(course, folder / "out", size)
            runs = {"one assignment, from nothing": run(folder, "report", f"course/{ASSIGNMENTS[0]}")}
            # The kit replaces a file and never writes into it, so links serve as copies.
            for name in ASSIGNMENTS[1:]:
                without_lock = shutil.ignore_patterns(".lock")
                shutil.copytree(
                    course / ASSIGNMENTS[0], course / name, ignore=without_lock, copy_function=os.link
                )
            runs |= {name: run(folder, "report", "course") for name in ("the term", "the term again")}
            assert len((course / "grades.csv").read_text().splitlines()) == size + 1
            rows = [(name, f"{seconds:.1f}", f"{peak:.0f}") for name, (seconds, peak) in runs.items()]
            print(table((f"{size} students", "CPU seconds", "peak MB"), *rows), flush=True)
            shutil.rmtree(course)


if __name__ == "__main__":
    main()
