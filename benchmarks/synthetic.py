"""A synthetic class, put together from the catalogue's right and wrong answers.

No two submissions hold the same code, and every third has mistakes. A smaller class is the start of a
larger one with the same seed.
"""

import argparse
import ast
import itertools
import json
import random
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.lesson import Lesson, load_lesson
from grader.lesson.catalogue import read_catalogue, with_definition
from grader.lesson.selection import select
from grader.lesson.solutions import Solution
from grader.release.stubs import stub_files

# How often a right answer is one of the catalogue's, rather than the reference's own words.
UNUSUAL = 0.4
# Of the students with mistakes, those who also never reached the last few tasks.
UNFINISHED = 0.2
_OWN_IMPORT = re.compile(r"^( *)from (?:exercises)?\.([\w.]*) import (\([^)]*\)|.*)$", re.MULTILINE)


@dataclass
class Work:
    student: str
    modules: dict[str, str]
    # The ids of the tasks that are wrong or left out.
    faulty: list[str]


def students(
    lesson: Lesson, seed: int = 0, mistakes: int | None = None, revised: bool = False
) -> Iterator[Work]:
    """With `revised`, each has rewritten one task: a wrong one if there is one, or else any."""
    solutions = select(lesson).solutions
    choices: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for answer in read_catalogue(lesson):
        definition = _definition(solutions[answer.task.module], answer.task.name, answer.source)
        choices[answer.task.id, answer.is_right].append(definition)
    fallible = [task.id for task in lesson.tasks if choices[task.id, False]]
    chance, seen = random.Random(seed), set[int]()
    for number in itertools.count():
        for _ in range(100):
            wrong, left_out = [], []
            if number % 3 == 1:
                wrong = chance.sample(fallible, min(mistakes or chance.randint(1, 3), len(fallible)))
                if not mistakes and chance.random() < UNFINISHED:
                    left_out = [task.id for task in lesson.tasks[-chance.randint(1, 4) :]]
            texts = {}
            for task in lesson.tasks:
                solution, options = solutions[task.module], choices[task.id, task.id not in wrong]
                if task.id in left_out:
                    others = set(solution.spans) - {task.name}
                    texts[task.name] = _definition(solution, task.name, solution.source(keep=others))
                elif options and (task.id in wrong or chance.random() < UNUSUAL):
                    texts[task.name] = chance.choice(options)
            modules = {name: _module(solution, texts) for name, solution in solutions.items()}
            if (code := hash(tuple(modules.values()))) not in seen:
                break
        else:
            raise SystemExit(f"This lesson's catalogue is too small for more than {number} students.")
        seen.add(code)
        if revised:
            own = random.Random(number)
            others = {
                task.id: [t for t in choices[task.id, True] if t != texts.get(task.name)]
                for task in lesson.tasks
            }
            mendable = [id for id in wrong if others[id]] or [id for id in others if others[id]]
            task = lesson.task(own.choice(mendable))
            texts[task.name] = own.choice(others[task.id])
            modules = {name: _module(solution, texts) for name, solution in solutions.items()}
            wrong, left_out = ([id for id in ids if id != task.id] for ids in (wrong, left_out))
        yield Work(f"s{number + 1:04}", modules, sorted({*wrong, *left_out}))


def _definition(solution: Solution, task: str, source: str) -> str:
    """Cut out of a module the part that stands where the solution has this task."""
    before, after = with_definition(solution, task, "\0").split("\0\n")
    return source[len(before) : len(source) - len(after)]


def _module(solution: Solution, texts: dict[str, str]) -> str:
    lines = list(solution.lines)
    for task, span in sorted(solution.spans.items(), key=lambda pair: -pair[1].start):
        if task in texts:
            lines[span] = [texts[task]]
    return re.sub(r"(?m)^ *# (BEGIN|END) SOLUTION\n", "", "".join(lines))


def cells(work: Work) -> list[str]:
    """The work as a notebook has it: a cell for each module, all in one namespace."""

    def absolute(found: re.Match[str]) -> str:
        indent, module, names = found.groups()
        if module not in work.modules:
            return f"{indent}from {f'exercises.{module}'.rstrip('.')} import {names}"
        aliases = [f"{new} = {old}" for old, new in re.findall(r"(\w+) as (\w+)", names)]
        return indent + ("; ".join(aliases) or "pass")

    def without_tail(source: str) -> str:
        last = ast.parse(source).body[-1]
        is_tail = isinstance(last, ast.If) and "__main__" in ast.unparse(last.test)
        return "\n".join(source.split("\n")[: last.lineno - 1]) if is_tail else source

    return [_OWN_IMPORT.sub(absolute, without_tail(source)).strip() for source in work.modules.values()]


def write_class(
    folder: Path, size: int, lesson: Lesson, seed: int = 0, mistakes: int | None = None, revised: bool = False
) -> dict[str, list[str]]:
    """Write folders, zips and notebooks, and return each student's faulty tasks."""
    folder.mkdir(parents=True)
    stubs, faulty = stub_files(lesson), {}
    given = {name: content for name, content in stubs.items() if "/" not in name}
    for number, work in enumerate(itertools.islice(students(lesson, seed, mistakes, revised), size)):
        faulty[work.student] = work.faulty
        files = given | {f"{name}.py": text.encode() for name, text in work.modules.items()}
        if number % 4 == 3:
            blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
            made = [blank | {"id": f"c{n}", "source": text} for n, text in enumerate(cells(work))]
            notebook = {"cells": made, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
            (folder / f"{work.student}.ipynb").write_text(json.dumps(notebook))
        elif number % 4 == 2:
            with zipfile.ZipFile(folder / f"{work.student}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in files.items():
                    archive.writestr(f"exercises/{name}", content)
        else:
            (package := folder / work.student / "exercises").mkdir(parents=True)
            for name, content in files.items():
                (package / name).write_bytes(content)
    return faulty


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int)
    parser.add_argument("folder", type=Path, help="a new folder")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--lesson", type=Path)
    options = parser.parse_args()
    if options.folder.exists():
        parser.error(f"{options.folder} exists already")
    faulty = write_class(options.folder, options.size, load_lesson(options.lesson), options.seed)
    print(f"Wrote {len(faulty)} synthetic submissions, {sum(map(bool, faulty.values()))} with mistakes.")


if __name__ == "__main__":
    main()
