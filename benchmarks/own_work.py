"""The search for copies, and the quiz.

python benchmarks/own_work.py planted CLASS --lesson DIR   # how many planted copies are listed
python benchmarks/own_work.py scale                        # CPU seconds of the search, by class size
python benchmarks/own_work.py quiz GRADED                  # CPU seconds of `grader quiz`
"""

import argparse
import ast
import itertools
import json
import random
import resource
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from timing import GRADER, publish, table

from grader.cli.known import keep_fingerprints
from grader.intake import read_class
from grader.integrity.copies.classmates import Group
from grader.integrity.copies.fingerprints import Work, fingerprint
from grader.integrity.copies.known import read_known
from grader.integrity.copies.search import find_pairs
from grader.integrity.planting import bare_lines, slips
from grader.kit.loader.definitions import Code, Definition, find_definition, pieces, split_lines
from grader.lesson import Lesson, load_lesson
from grader.lesson.catalogue import read_catalogue

TRIALS = 100


def renamed(definition: Definition) -> str:
    """With other names for its variables, another layout and no comments."""
    tree = ast.parse(ast.unparse(definition.node))
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    own = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    for node in names:
        node.id = f"my_{node.id}" if node.id in own else node.id
    return ast.unparse(tree)


def planted(lesson: Lesson, out: Path, path: Path) -> None:
    """One student takes another's functions. Any written ones may be drawn, however short."""
    given, chance = read_known(out)[0].handed_out, random.Random(0)
    work, disguised = dict[str, Work](), dict[str, Work]()
    for entry in read_class(path, lesson):
        code = pieces(entry.read().modules)
        found = {
            t.id: own for t in lesson.tasks if (own := find_definition(code, t.id)) and not own.is_blank()
        }
        if len(found) >= 4:
            work[entry.student] = fingerprint(code, found, given)
            disguised[entry.student] = fingerprint(
                [("", "\n".join(map(renamed, found.values())))], found, given
            )

    def listed(members: dict[str, Work]) -> set[frozenset[str]]:
        group = Group()
        for name, each in members.items():
            group.add(name, each)
        return {frozenset([pair.first, pair.second]) for pair in group.pairs(len(members))}

    others, counts = listed(work), Counter[str]()
    strangers = [pair for pair in itertools.permutations(work, 2) if frozenset(pair) not in others]
    for (name, source), is_whole in itertools.product([("", work), (", renamed", disguised)], [True, False]):
        for author, copier in chance.choices(strangers, k=TRIALS):
            two = {task: source[author][task] for task in chance.sample(sorted(source[author]), 2)}
            copy = source[author] if is_whole else work[copier] | two
            is_found = frozenset([author, copier]) in listed(work | {copier: copy})
            counts[("whole" if is_whole else "two functions") + name] += is_found
    readings = {kind: [number, TRIALS] for kind, number in counts.items()}
    readings["other pairs"] = [len(others), len(work) * (len(work) - 1) // 2]
    publish("copies", table(["copy", "listed", "of"], *([k, *v] for k, v in readings.items())), readings)


def scale(lesson: Lesson, out: Path) -> None:
    """A third of the tasks. Answers are the catalogue's with a line changed, so much is rare yet shared."""
    chance, forms = random.Random(0), {task.id: list[str]() for task in lesson.tasks[::3]}
    for answer in read_catalogue(lesson):
        if answer.task.id in forms and (own := find_definition([("", answer.source)], answer.task.id)):
            lines = bare_lines(split_lines(answer.source), own.node)
            changes = [{}, *({line: text} for line, text in itertools.islice(slips(lines, lines, chance), 8))]
            forms[answer.task.id] += ["\n".join((lines | change).values()) for change in changes]

    def students(size: int) -> Iterator[tuple[str, Code, dict[str, str]]]:
        for number in range(size):
            code = "\n".join(chance.choice(each) for each in forms.values() if each)
            yield f"s{number}", [("all.py", code)], dict.fromkeys(forms, "")

    rows = []
    for size in (300, 1000, 3000):
        started = time.process_time()
        pairs = find_pairs(out, students(size))
        seconds = time.process_time() - started
        rows.append([size, round(seconds, 1), round(1000 * seconds / size, 1), len(pairs)])
        print(rows[-1], flush=True)
    publish("copies-scale", table(["students", "CPU seconds", "ms each", "pairs"], *rows), rows)


def quiz(graded: Path, lesson: Path | None) -> None:
    """All processes count, and so does starting them."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    options = ["--lesson", str(lesson)] if lesson else []
    subprocess.run([*GRADER, "quiz", str(graded), "--jobs", "1", *options], check=True)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    key = json.loads((graded / "quiz" / "key.json").read_bytes())
    size = len({each["student"] for each in key})
    readings = {
        "students": size,
        "CPU seconds each": round(seconds / size, 2),
        **Counter(q["kind"] for q in key),
    }
    publish(
        f"quiz-{lesson.name if lesson else 'rnn'}", table(list(readings), list(readings.values())), readings
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["planted", "scale", "quiz"])
    parser.add_argument("path", type=Path, nargs="?")
    parser.add_argument("--lesson", type=Path)
    arguments = parser.parse_args()
    if arguments.what == "quiz":
        quiz(arguments.path, arguments.lesson)
    else:
        with tempfile.TemporaryDirectory() as folder:
            keep_fingerprints(Path(folder), loaded := load_lesson(arguments.lesson), None)
            planted(loaded, Path(folder), arguments.path) if arguments.what == "planted" else scale(
                loaded, Path(folder)
            )
