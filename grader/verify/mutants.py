"""Grading mechanical mutants of the solutions. Each must lose points, or be recorded as equivalent."""

import ast
import json
from collections import Counter
from collections.abc import Mapping, Sequence

import msgspec
from rich.console import Console

from ..errors import InputError
from ..grades.results import Status
from ..grading.workers import Pool
from ..kit.diagnosis.mutator import Tree
from ..kit.loader.text import printable
from ..lesson import Lesson, Task
from ..lesson.catalogue import Answer, tables_by_task, with_definition
from ..lesson.selection import select
from ..lesson.solutions import Solution
from .run import run_trials, task_table
from .trials import Trial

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
    lines = {n + 1 for r in solution.regions_of(task) for n in range(r.start, r.stop)}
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
    records, selection = Records(), select(lesson)
    for path in sorted((lesson.root / "tests/hidden").glob("equivalent*.toml")):
        try:
            found = msgspec.convert(tables_by_task(path, lesson, selection), Records)
        except msgspec.ValidationError:
            raise InputError(f'{path}: under each [task], every line must be "mutant" = "reason".') from None
        for name, reasons in found.items():
            for key in (key for key, reason in reasons.items() if not reason.strip()):
                raise InputError(f"{path}: {name}: say why {key!r} is equivalent.")
            records.setdefault(name, {}).update(reasons)
    return records


def _quoted(key: str) -> str:
    """As in TOML, ready to be pasted into the records."""
    return json.dumps(key, ensure_ascii=False)


def misses_of(statuses: Mapping[str, Status], reasons: Mapping[str, str], strict: bool = True) -> list[str]:
    """Hold what became of one task's mutants against its records."""
    misses = []
    for key, status in statuses.items():
        if key == _UNCHANGED:
            misses += [] if status == "passed" else [f"the solution itself is {status}."]
        elif status == "grader_error":
            misses.append(f"{_quoted(key)} makes the grader fail.")
        elif status == "passed" and key not in reasons:
            misses += [f"{_quoted(key)} survives."] * strict
        elif status != "passed" and key in reasons:
            misses.append(f"{_quoted(key)} is recorded as equivalent, but the tests kill it.")
    gone = (_quoted(key) for key in reasons if key not in statuses)
    return misses + [f"{key} is recorded as equivalent, but there is no such mutant." for key in gone]


def verify_mutants(
    lesson: Lesson, pool: Pool, tasks: Sequence[Task], records: Records, verbose: bool, strict: bool = True
) -> bool:
    """Print the report, and return whether there was no miss. Unless `strict`, a survivor is only a doubt."""
    solutions, trials = select(lesson).solutions, []
    for task in tasks:
        sources = {_UNCHANGED: solutions[task.module].text, **mutants_of(solutions[task.module], task.name)}
        trials += [Trial("mutant", Answer(task, key, False, "", text)) for key, text in sources.items()]
    trials = run_trials(pool, trials, "Mutating")

    table = task_table(["mutants", "killed", "equivalent", "unexplained"])
    rows, misses, explained, doubts = [], [], [], []
    for name in (task.name for task in tasks):
        statuses = {t.answer.id: t.status for t in trials if t.answer and t.answer.task.name == name}
        count, reasons = len(statuses) - 1, records.get(name, {})
        alive = [key for key, status in statuses.items() if status == "passed" and key != _UNCHANGED]
        survivors = [_quoted(key) for key in alive if key not in reasons]
        rows.append((count, count - len(alive), len(alive) - len(survivors), len(survivors)))
        own = [f"MISS {name}: {miss}" for miss in misses_of(statuses, reasons, strict)]
        table.add_row(name, *map(str, rows[-1]), style="red" if own else None)
        misses += own
        doubts += [f"UNPROVEN {name}: the mutant {key} earns full marks." for key in survivors if not strict]
        doubts += [f"UNPROVEN {name}: no mutant can be made of it."] * (not count)
        explained += [f"Equivalent in {name}: {key}\n  {reasons[key]}" for key in alive if key in reasons]
    table.add_row("all", *(str(sum(column)) for column in zip(*rows, strict=True)), style="bold")
    print()
    Console(markup=False, highlight=False).print(table)
    lines = [*(explained if verbose else []), *doubts, *misses]
    if any(row[-1] for row in rows):
        lines.append(f"Kill each survivor with a better test, or say in {RECORDS} why it is equivalent.")
    elif not misses:
        lines.append("No mutant survives unexplained.")
    print(printable("\n" + "\n".join(lines)))
    return not misses
