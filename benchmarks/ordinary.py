"""Ordinary tests: the cost of a forwarded call, and an nbgrader assignment graded here and by nbgrader.

    python benchmarks/ordinary.py
    python benchmarks/ordinary.py --source COURSE/source/ps1 --work FOLDER

FOLDER holds a folder for each student, with their copy of the notebooks. Every score is compared.
"""

import argparse
import itertools
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nbgrader.api import Gradebook
from timing import CORES, GRADER, PATH, program, publish, seconds_of, table

from grader.grades.results import read_result
from grader.grading.grader import Grader
from grader.intake import read_submission
from grader.lesson import load_lesson
from grader.release.writing import write_files
from grader.sandbox.launch import ONE_THREAD
from grader.verify.adopting import adopt

CALLS = 5000
ADD = b"def add(a, b):\n    return a + b\n"
TEST = "from sums import add\ndef test_add():\n    for n in range({}):\n        assert add(n, 1) == n + 1\n"
# The automatic score of each student's test cells.
Scores = dict[tuple[str, str], float | None]


def seconds_a_call(folder: Path) -> float:
    """The difference between a test that makes one call and one that makes many, at its best of five."""
    times = []
    for calls in (1, CALLS + 1):
        home = folder / str(calls)
        write_files(home / "source", {"sums.py": ADD, "test_sums.py": TEST.format(calls).encode()})
        write_files(home / "work", {"sums.py": ADD})
        write_files(home / "lesson", adopt(home / "source", None, "sums").files)
        with Grader(lesson := load_lesson(home / "lesson")) as grader:
            rounds = []
            for _ in range(5):
                started = time.perf_counter()
                assert grader.grade(read_submission(home / "work", lesson)).score == 1
                rounds.append(time.perf_counter() - started)
        times.append(min(rounds))
    return (times[1] - times[0]) / CALLS


def by_the_kit(source: Path, students: list[Path], folder: Path) -> tuple[float, Scores]:
    log, cache = folder / "log", str(folder / "cache")
    for student in students:
        shutil.copytree(student, folder / "class" / student.name)
    seconds_of([*GRADER, "new", "lesson", "--from", source], log, XDG_CACHE_HOME=cache)
    command = [*GRADER, "grade", "class", "--lesson", "lesson", "--out", "out"]
    seconds, scores = seconds_of(command, log, XDG_CACHE_HOME=cache), Scores()
    for result in map(read_result, folder.glob("out/results/*.json")):
        for task in result.tasks:
            is_held = task.status in ("needs_review", "grader_error")
            scores |= {(result.student, c.name): None if is_held else c.score for c in task.checks}
    return seconds, scores


def by_nbgrader(source: Path, students: list[Path], folder: Path) -> tuple[float, Scores]:
    """One `nbgrader autograde` for each core, each with a course of its own."""
    name, variables = source.name, ONE_THREAD | {"PATH": PATH, "IPYTHONDIR": str(folder / "ipython")}
    shutil.copytree(source, folder / "course/source" / name)
    seconds_of([program("nbgrader"), "update", "source"], folder / "course/log", **variables)
    seconds_of([program("nbgrader"), "generate_assignment", name], folder / "course/log", **variables)
    courses = [shutil.copytree(folder / "course", folder / f"course{core}") for core in CORES]
    for student, course in zip(students, itertools.cycle(courses)):
        shutil.copytree(student, course / "submitted" / student.name / name)

    def autograde(course: Path) -> None:
        # It ends in an error if it cannot read one submission, whose scores are then not compared.
        command = ["sh", "-c", '"$0" autograde "$1" || true', program("nbgrader"), name]
        seconds_of(command, course / "log", **variables)

    started = time.perf_counter()
    with ThreadPoolExecutor(len(courses)) as threads:
        list(threads.map(autograde, courses))
    seconds, scores = time.perf_counter() - started, Scores()
    for course in (course for course in courses if (course / "autograded").is_dir()):
        with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
            for notebook in (n for each in book.assignment_submissions(name) for n in each.notebooks):
                tests = (grade for grade in notebook.grades if grade.auto_score is not None)
                scores |= {(notebook.student.id, grade.name): grade.auto_score for grade in tests}
    return seconds, scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, help="an assignment's folder in nbgrader's source/")
    parser.add_argument("--work", type=Path, help="a folder of students' folders")
    parser.add_argument("--size", type=int, default=30, help="how many of them to grade (default: 30)")
    parser.add_argument("--keep", type=Path, help="a new folder to work in, which is kept")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := (options.keep or Path(scratch)).resolve()).mkdir(parents=True, exist_ok=True)
        if not (options.source and options.work):
            seconds = seconds_a_call(folder)
            publish("forwarding", f"A forwarded call costs {1000 * seconds:.2f} ms.", seconds)
            return
        students = sorted(options.work.iterdir())[: options.size]
        ours, found = by_the_kit(options.source.resolve(), students, folder)
        theirs, wanted = by_nbgrader(options.source.resolve(), students, folder)
    differing = [
        (*key, found.get(key, 0), score) for key, score in wanted.items() if found.get(key, 0) != score
    ]
    said = (
        f"{len(students)} submissions: {ours:.1f} s here and {theirs:.1f} s by nbgrader, {theirs / ours:.1f} "
        f"times as long. {len(wanted) - len(differing)} of {len(wanted)} scores are equal.\n\n"
    )
    readings = {"kit": ours, "nbgrader": theirs, "scores": len(wanted), "differing": len(differing)}
    publish("imported", said + table(["student", "cell", "here", "nbgrader"], *differing), readings)


if __name__ == "__main__":
    main()
