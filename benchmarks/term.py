"""What the term's report costs as the class grows: CPU seconds and peak memory of `grader report COURSE`.

A few synthetic submissions are graded, and their results are copied to every student in every assignment.
One hand-in in five is late, so slip days are counted across the term. The first report also draws every
feedback page, and compares all the work for copying.
"""

import argparse
import json
import random
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from reruns import GRADED, grade_a_few, run
from timing import machine, table

ASSIGNMENTS = 10


def write_course(course: Path, graded: Path, size: int) -> None:
    students, chance = [f"x{number:05}" for number in range(size)], random.Random(0)
    originals = [
        (path.stem, path.read_text(), (graded / "attempts" / path.stem / "record.json").read_text())
        for path in sorted(graded.glob("results/*.json"))
    ]
    settings = 'timezone = "UTC"\nlate_penalty = 10\nslip_days = 3\n'
    for week in range(ASSIGNMENTS):
        out, due = course / f"hw{week + 1}", datetime(2025, 9, 7, 23, 59, tzinfo=UTC) + timedelta(weeks=week)
        settings += f'[assignments.{out.name}]\ndue = "{due:%Y-%m-%d %H:%M}"\n'
        (out / "results").mkdir(parents=True)
        for number, student in enumerate(students):
            name, result, record = originals[(number + week) % GRADED]
            (out / f"results/{student}.json").write_text(result.replace(name, student))
            attempts = json.loads(record.replace(name, student))
            days = chance.choice([1, 2]) if chance.random() < 0.2 else 0
            attempts["attempts"][0]["time"] = (due + timedelta(days=days, hours=-1)).isoformat()
            (out / "attempts" / student).mkdir(parents=True)
            (out / f"attempts/{student}/record.json").write_text(json.dumps(attempts))
    (course / "course.toml").write_text(settings)
    rows = (f"{student},{student}@example.edu\n" for student in students)
    (course / "roster.csv").write_text("username,email\n" + "".join(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[300, 3000])
    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        print(machine())
        grade_a_few(folder)
        for size in parser.parse_args().sizes:
            write_course(folder / "course", folder / "out", size)
            for name in ("first", "again"):
                seconds, peak = run(folder, "report", "course")
                each = 1000 * seconds / size / ASSIGNMENTS
                rows.append((size, name, f"{seconds:.1f}", f"{each:.1f}", f"{peak:.0f}"))
            assert len((folder / "course/grades.csv").read_text().splitlines()) == size + 1
            shutil.rmtree(folder / "course")
    print(table(("students", "report", "CPU seconds", "ms a grade", "peak MB"), *rows))


if __name__ == "__main__":
    main()
