"""Grading mechanical mutants of the solutions. Each must lose points, or be recorded as equivalent."""

import ast
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec
from rich.console import Console
from rich.table import Table

from ..errors import InputError
from ..grades.results import Status
from ..grading.workers import Pool
from ..intake.submission import Submission
from ..kit.diagnosis.mutator import Tree
from ..kit.loader.text import printable
from ..lesson import Lesson, Task, read_toml
from ..lesson.catalogue import Answer, by_task, with_definition
from ..lesson.selection import select
from ..lesson.solutions import Solution
from ..release.stubs import read_solutions
from .run import run_all

if TYPE_CHECKING:
    from ..grading.grader import Grader

# Why each equivalent mutant is so, by task name and key.
Records = dict[str, dict[str, str]]
RECORDS = "tests/hidden/equivalent.toml"
# The key of the solution itself. Were it to fail, every mutant would count as killed.
_UNCHANGED = ""
# A key shows at least this much of the code around a change, and cuts each side off at the longer length.
_CONTEXT, _LONGEST = 12, 100


def mutants_of(solution: Solution, task: str) -> dict[str, str]:
    """Return the module's source for every distinct mutant of a task, in the order of its code.

    A key is "before -> after". It names no line, so it survives edits elsewhere in the solution.
    """
    tree = Tree(solution.definitions(task)[0])
    lines = {n + 1 for r in solution.regions if r.task == task for n in range(r.start, r.stop)}
    aliases = (node for node in ast.walk(solution.tree) if isinstance(node, ast.alias))
    imported = {(alias.asname or alias.name).partition(".")[0] for alias in aliases}
    seen, keys, mutants = {ast.unparse(tree.top)}, Counter[str](), {}
    for node, new in tree.mutations(imported):
        code = ast.unparse(tree.rewritten({node: new}))
        if node.lineno in lines and code not in seen and _parses(code):
            seen.add(code)
            context = next(filter(_is_context, tree.around(node)))
            keys[key := f"{_brief(context)} -> {_brief(tree.rewritten({node: new}, context))}"] += 1
            mutants[key + f" #{keys[key]}" * (keys[key] > 1)] = with_definition(solution, task, code)
    return mutants


def _is_context(node: ast.AST) -> bool:
    return isinstance(node, ast.stmt) or (isinstance(node, ast.expr) and len(_brief(node)) >= _CONTEXT)


def _brief(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."


def _parses(code: str) -> bool:
    try:
        # To a tree only, which is enough here and gives no warnings about odd code.
        ast.parse(code)
    except SyntaxError:
        return False
    return True


def read_records(lesson: Lesson) -> Records:
    """Read equivalent.toml, and any other file whose name starts like it."""
    known = [task.name for task in lesson.tasks]
    left_out = {task_id.partition(".")[2] for task_id in select(lesson).left_out}
    records: Records = {}
    for path in sorted((lesson.root / "tests/hidden").glob("equivalent*.toml")):
        tables = by_task(read_toml(path), lesson)
        tables = {
            name: table
            for name, table in tables.items()
            if left_out.isdisjoint([name, name.partition(".")[0]])
        }
        try:
            found = msgspec.convert(tables, Records)
        except msgspec.ValidationError:
            raise InputError(f'{path}: under each [task], every line must be "mutant" = "reason".') from None
        for name, reasons in found.items():
            if name not in known:
                raise InputError(f"{path}: lesson.toml lists no task {name}.")
            for key, reason in reasons.items():
                if not reason.strip():
                    raise InputError(f"{path}: {name}: say why {key!r} is equivalent.")
            records.setdefault(name, {}).update(reasons)
    return records


def grade_mutant(grader: "Grader", mutant: Answer) -> Status:
    submission = Submission(student="mutant", modules=grader.suite.sources_with(mutant))
    return grader.grade(submission, [mutant.task.id], explain=False).tasks[0].status


def misses_of(statuses: Mapping[str, Status], reasons: Mapping[str, str], strict: bool = True) -> list[str]:
    """Hold what became of one task's mutants against its records."""
    misses = []
    for key, status in statuses.items():
        # Quoted as in TOML, ready to be pasted into the records.
        quoted = json.dumps(key, ensure_ascii=False)
        if key == _UNCHANGED:
            misses += [] if status == "passed" else [f"the solution itself is {status}."]
        elif status == "grader_error":
            misses.append(f"{quoted} makes the grader fail.")
        elif status == "passed" and key not in reasons:
            misses += [f"{quoted} survives."] * strict
        elif status != "passed" and key in reasons:
            misses.append(f"{quoted} is recorded as equivalent, but the tests kill it.")
    gone = (json.dumps(key, ensure_ascii=False) for key in reasons if key not in statuses)
    return misses + [f"{quoted} is recorded as equivalent, but there is no such mutant." for quoted in gone]


def verify_mutants(
    lesson: Lesson, pool: Pool, tasks: Sequence[Task], records: Records, verbose: bool, strict: bool = True
) -> bool:
    """Print the report, and return whether there was no miss. Unless `strict`, a survivor is only a doubt."""
    solutions = read_solutions(lesson)
    answers = []
    for task in tasks:
        solution = solutions[task.module]
        answers.append(Answer(task, _UNCHANGED, True, "", solution.text))
        answers += [
            Answer(task, key, False, "", text) for key, text in mutants_of(solution, task.name).items()
        ]
    statuses: dict[str, dict[str, Status]] = {task.name: {} for task in tasks}
    for answer, status in run_all(pool, grade_mutant, answers, "Mutating"):
        statuses[answer.task.name][answer.id] = status

    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))
    table.add_column("task", no_wrap=True)
    for title in ("mutants", "killed", "equivalent", "unexplained"):
        table.add_column(title, justify="right")
    rows, misses, explained, doubts = [], [], [], []
    for name, found in statuses.items():
        reasons = records.get(name, {})
        alive = [key for key, status in found.items() if status == "passed" and key != _UNCHANGED]
        equivalent = [key for key in alive if key in reasons]
        count = len(found) - 1
        rows.append((count, count - len(alive), len(equivalent), len(alive) - len(equivalent)))
        own = [f"MISS {name}: {miss}" for miss in misses_of(found, reasons, strict)]
        table.add_row(name, *map(str, rows[-1]), style="red" if own else None)
        misses += own
        if not strict:
            survivors = (json.dumps(key, ensure_ascii=False) for key in alive if key not in reasons)
            doubts += [f"UNPROVEN {name}: the mutant {key} earns full marks." for key in survivors]
        if not count:
            doubts.append(f"UNPROVEN {name}: no mutant can be made of it.")
        explained += [f"Equivalent in {name}: {key}\n  {reasons[key]}" for key in equivalent]
    table.add_row("all", *(str(sum(column)) for column in zip(*rows, strict=True)), style="bold")
    print()
    Console(markup=False, highlight=False).print(table)
    advice = f"Kill each survivor with a better test, or say in {RECORDS} why it is equivalent."
    lines = [*(explained if verbose else []), *doubts, *misses]
    lines += (
        [advice] if any(row[-1] for row in rows) else [] if misses else ["No mutant survives unexplained."]
    )
    print(printable("\n" + "\n".join(lines)))
    return not misses
