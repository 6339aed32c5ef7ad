"""The same synthetic notebooks and the same hidden checks, graded by this kit, nbgrader and Otter.

Every run starts new processes in new folders. docs/figures.md says what differs between the three.
"""

import argparse
import itertools
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import synthetic
from nbformat.v4 import new_code_cell, new_notebook
from timing import (
    CORES,
    GRADER,
    PATH,
    finish,
    launch,
    program,
    publish,
    seconds_of,
    spread,
    table,
    watching_memory,
)

from grader.grades.results import read_result
from grader.lesson import PACKAGE_DIR, Lesson, Task, load_lesson
from grader.release.stubs import stub_files
from grader.sandbox.launch import ONE_THREAD

HERE = Path(__file__).resolve().parent
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
# Points, by student and task.
Scores = dict[str, dict[str, float]]


class Bench:
    """What all three are given, made once and not timed."""

    def __init__(self, folder: Path, lesson: Lesson, size: int, seed: int) -> None:
        self.folder, self.lesson, self.notebooks = folder, lesson, folder / "class"
        for name, content in stub_files(lesson).items():
            (path := folder / "given/exercises" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        self.variables = ONE_THREAD | {
            "PYTHONPATH": f"{folder / 'given'}:{HERE}:{PACKAGE_DIR.parent}",
            # nbgrader runs alembic, which lies beside it.
            "PATH": PATH,
            "PEER_CHECKS": str(folder / "checks.pickle"),
            "IPYTHONDIR": str(folder / "ipython"),
            # As in the kit's sandbox.
            "TORCHDYNAMO_DISABLE": "1",
        }
        self.run([sys.executable, HERE / "peer_checks.py", self.variables["PEER_CHECKS"]], folder)
        self.notebooks.mkdir()
        work = list(itertools.islice(synthetic.students(lesson, seed), size))
        self.students, self.faulty = [each.student for each in work], sum(bool(each.faulty) for each in work)
        for each in work:
            nbformat.write(self.notebook(synthetic.cells(each)), self.notebooks / f"{each.student}.ipynb")

    def notebook(self, answers: list[str], with_tests: bool = False) -> nbformat.NotebookNode:
        """A notebook as nbgrader releases it: the test cells are there, but empty."""

        def cell(name: str, source: str, **fields: object) -> nbformat.NotebookNode:
            marks = {
                "schema_version": 3,
                "grade_id": name,
                "grade": False,
                "solution": False,
                "locked": False,
            }
            return new_code_cell(source, metadata={"nbgrader": marks | fields})

        cells = [cell(f"answers{n}", source, solution=True) for n, source in enumerate(answers)]
        for task in self.lesson.tasks:
            test = f"import peer_checks\npeer_checks.points(globals(), {task.id!r})"
            source = f"### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS" if with_tests else ""
            cells.append(cell(task.name, source, grade=True, locked=True, points=task.points))
        return new_notebook(cells=cells, metadata=KERNEL)

    def run(self, command: Sequence[object], folder: Path, cores: Sequence[int] = CORES) -> None:
        finish(launch(command, folder / "log", cores, **self.variables), folder / "log")


class Kit:
    """With the lesson's cache as the run before left it."""

    name = "this kit"

    def __init__(self, bench: Bench, folder: Path, cores: list[int]) -> None:
        self.bench, self.folder, self.cores = bench, folder, cores
        self.cache = bench.folder / "cache"

    def grade(self) -> None:
        command = [*GRADER, "grade", self.bench.notebooks, "--out", "out"]
        seconds_of(command, self.folder / "log", self.cores, XDG_CACHE_HOME=str(self.cache))

    def outputs(self) -> list[Path]:
        return list(self.folder.glob("out/results/*.json"))

    def scores(self) -> Scores:
        results = map(read_result, self.outputs())
        return {result.student: {task.id: task.score for task in result.tasks} for result in results}


class ColdKit(Kit):
    name = "this kit, with an empty cache"

    def grade(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)
        super().grade()


class Nbgrader:
    """One `nbgrader autograde` for each core, each with a course of its own, so none waits for a database."""

    name = "nbgrader"

    def __init__(self, bench: Bench, folder: Path, cores: list[int]) -> None:
        self.bench, self.cores = bench, cores
        course = bench.folder / "course"
        if not course.exists():
            (course / "source/lab").mkdir(parents=True)
            source = bench.notebook(["pass"] * len(bench.lesson.modules), with_tests=True)
            nbformat.write(source, course / "source/lab/lab.ipynb")
            bench.run([program("nbgrader"), "generate_assignment", "lab"], course)
        self.courses = [shutil.copytree(course, folder / str(core)) for core in cores[: len(bench.students)]]
        for student, home in zip(bench.students, itertools.cycle(self.courses)):
            (place := home / "submitted" / student / "lab").mkdir(parents=True)
            shutil.copy(bench.notebooks / f"{student}.ipynb", place / "lab.ipynb")

    def grade(self) -> None:
        command = [program("nbgrader"), "autograde", "lab"]
        with ThreadPoolExecutor(len(self.cores)) as threads:
            list(threads.map(lambda course: self.bench.run(command, course, self.cores), self.courses))

    def outputs(self) -> list[Path]:
        return [path for course in self.courses for path in course.glob("autograded/*/lab/lab.ipynb")]

    def scores(self) -> Scores:
        from nbgrader.api import Gradebook

        scores = {}
        for course in self.courses:
            with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
                for handed_in in book.assignment_submissions("lab"):
                    grades = handed_in.notebooks[0].grades
                    scores[handed_in.student.id] = {
                        self.bench.lesson.task(g.name).id: g.score for g in grades
                    }
        return scores


class Otter:
    """One `otter run` for each submission, as many at once as there are cores. No Docker."""

    name = "Otter"

    def __init__(self, bench: Bench, folder: Path, cores: list[int]) -> None:
        self.bench, self.folder, self.cores = bench, folder, cores
        source = bench.folder / "otter"
        self.archive = source / "autograder.zip"
        if not source.exists():
            (source / "tests").mkdir(parents=True)
            for task in bench.lesson.tasks:
                (source / "tests" / f"{task.name}.py").write_text(self._test_file(task))
            bench.run([program("otter"), "generate", "--output-path", self.archive], source)
        for student in bench.students:
            (folder / student).mkdir()

    @staticmethod
    def _test_file(task: Task) -> str:
        """Otter's cases pass or fail whole, so partial credit is paid out in cases of 1, 2, 4, ... cents."""
        total = round(task.points * 100)
        bits = total.bit_length() - 1
        rest = total - (2**bits - 1)
        text = (
            f"import peer_checks\nfrom otter.test_files import test_case\n"
            f"OK_FORMAT = False\nname = {task.name!r}\n"
            f"def cents(env):\n    return round(100 * peer_checks.points(env, {task.id!r}))\n"
            f"@test_case(points={rest / 100})\ndef rest(env):\n    assert cents(env) >= {2**bits}\n"
        )
        for bit in range(bits):
            text += f"@test_case(points={2**bit / 100})\ndef bit{bit}(env):\n"
            text += f"    assert (cents(env) - {rest} * (cents(env) >= {2**bits})) & {2**bit}\n"
        return text

    def grade(self) -> None:
        def one(student: str) -> None:
            notebook = self.bench.notebooks / f"{student}.ipynb"
            command = [program("otter"), "run", "--no-logo", "-a", self.archive, notebook]
            self.bench.run(command, self.folder / student, self.cores)

        with ThreadPoolExecutor(len(self.cores)) as threads:
            list(threads.map(one, self.bench.students))

    def outputs(self) -> list[Path]:
        return list(self.folder.glob("*/results.json"))

    def scores(self) -> Scores:
        return {
            path.parent.name: {
                self.bench.lesson.task(test["name"]).id: test["score"]
                for test in json.loads(path.read_text())["tests"]
                if "score" in test
            }
            for path in self.outputs()
        }


WAYS = {"cold": ColdKit, "kit": Kit, "nbgrader": Nbgrader, "otter": Otter}


def require_agreement(name: str, found: Scores, wanted: Scores) -> None:
    differences = [
        f"{student} {task}: {found.get(student, {}).get(task)}, not {points}"
        for student, tasks in wanted.items()
        for task, points in tasks.items()
        if abs(found.get(student, {}).get(task, -1) - points) > 1e-6
    ]
    if differences:
        raise SystemExit("\n".join([f"{name} disagrees with the kit's first run:", *differences[:20]]))


def measure(bench: Bench, name: str, cores: list[int], wanted: Scores) -> dict[str, float]:
    way = WAYS[name](bench, Path(tempfile.mkdtemp(prefix=name, dir=bench.folder)), cores)
    with watching_memory() as megabytes:
        started = time.time()
        way.grade()
        ended = time.time()
    wanted.update(wanted or way.scores())
    assert sorted(wanted) == bench.students
    require_agreement(way.name, way.scores(), wanted)
    # From the first result to the exit, so the kit's reports count too.
    one_more = (ended - min(path.stat().st_mtime for path in way.outputs())) / (len(bench.students) - 1)
    reading = {"class": ended - started, "one more": one_more, "megabytes": max(megabytes)}
    print(way.name, reading, file=sys.stderr, flush=True)
    return reading


def summary(rounds: list[dict[str, dict[str, float]]]) -> str:
    def row(name: str) -> list[str]:
        cells = [WAYS[name].name]
        for key, digits in (("class", 1), ("one more", 2)):
            cells.append(spread([each[name][key] for each in rounds], digits))
            cells.append(spread([each[name][key] / each["kit"][key] for each in rounds], 1))
        return [*cells, spread([each[name]["megabytes"] for each in rounds], 0)]

    heading = ["", "the class, s", "times the kit's", "one more submission, s", "times the kit's", "peak MB"]
    return table(heading, *map(row, rounds[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=30, help="how many submissions (default: 30)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peers", nargs="*", choices=["nbgrader", "otter"], default=["nbgrader"])
    parser.add_argument("--cores", type=int, default=len(CORES))
    parser.add_argument("--rounds", type=int, default=3, help="how often each runs, in turn (default: 3)")
    parser.add_argument("--work", type=Path, help="a new folder to work in, which is kept")
    options = parser.parse_args()
    if options.size < 2:
        parser.error("--size must be at least 2")
    for peer in options.peers:
        program(peer)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.work or Path(scratch) / "peers").resolve()
        folder.mkdir(parents=True)
        bench = Bench(folder, load_lesson(), options.size, options.seed)
        cores, wanted = CORES[: options.cores], Scores()
        rounds = [
            {name: measure(bench, name, cores, wanted) for name in ["cold", "kit", *options.peers]}
            for _ in range(options.rounds)
        ]
    said = (
        f"{options.size} synthetic notebooks, {bench.faulty} with mistakes. Every run gave the same scores."
    )
    publish(f"peers-on-{len(cores)}", f"{summary(rounds)}\n\n{said}", rounds)


if __name__ == "__main__":
    main()
