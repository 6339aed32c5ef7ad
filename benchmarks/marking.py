"""How `grader mark` grows with the number of distinct answers: CPU seconds, peak memory and the page's size.

Each synthetic student has the reference's code with a line of their own in each file, and four explanations
drawn from the words of the lesson's rubrics. One answer in five is an earlier one with a word added.
The command runs in a fork, so the times leave out Python's start and the imports.
"""

import argparse
import os
import random
import statistics
import tempfile
from pathlib import Path

from timing import publish, table

from grader.cli.results import mark
from grader.grades.results import Explanation, Result, TaskResult
from grader.lesson import load_lesson


def write_class(out: Path, answers: int) -> None:
    lesson, chance = load_lesson(None), random.Random(0)
    words = (lesson.root / "rubrics.toml").read_text(encoding="utf-8").split()
    files = {task.module: (lesson.root / f"solutions/{task.module}.py").read_text() for task in lesson.tasks}
    tasks = [TaskResult(id=t.id, status="passed", score=t.points, max_score=t.points) for t in lesson.tasks]
    written: dict[str, list[str]] = {item.id: [] for item in lesson.explanations}
    (out / "results").mkdir(parents=True)
    for number in range(answers // len(written)):
        for texts in written.values():
            is_copy = texts and chance.random() < 0.2
            start = chance.choice(texts) if is_copy else " ".join(chance.choices(words, k=50))
            texts.append(f"{start} {number}")
        result = Result(student=f"x{number:05}", score=100, max_score=100, tasks=tasks, lesson=lesson.name)
        result.explanations = [Explanation(id, texts[-1], 2) for id, texts in written.items()]
        result.code = {name: [(f"{name}.py", f"{text}# {name} {number}\n")] for name, text in files.items()}
        (out / f"results/{result.student}.json").write_bytes(result.to_json())


def run(out: Path) -> tuple[float, float]:
    if not (child := os.fork()):
        mark(out)
        os._exit(0)
    _, status, usage = os.wait4(child, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[1200, 12000])
    parser.add_argument("--repeats", type=int, default=1)
    options, rows, raw = parser.parse_args(), [], {}
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as temporary:
            write_class((folder := Path(temporary)) / "out", size)
            raw[size] = [run(folder / "out") for _ in range(options.repeats)]
            seconds, peak = map(statistics.median, zip(*raw[size], strict=True))
            page = (folder / "out/marking/instructor.html").stat().st_size / 2**20
            rows.append((size, f"{seconds:.1f}", f"{peak:.0f}", f"{page:.1f}"))
    publish("marking", table(("answers", "CPU seconds", "peak MB", "page MB"), *rows), raw)


if __name__ == "__main__":
    main()
