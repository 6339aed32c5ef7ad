"""The catalogue of wrong answers and unusual right ones, in tests/hidden/answers/*.toml."""

import ast
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ..errors import InputError
from ..kit.loader.methods import definition_in
from .manifest import Lesson, Task
from .reading import read_text, read_toml, suggestion
from .selection import select
from .solutions import Solution, edited
from .uses import binds


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    says: str = ""
    # Exactly one of these three: replacements in the solution, a new body, or a new definition.
    edit: list[tuple[str, str]] | None = None
    body: str | None = None
    code: str | None = None
    # Another wrong entry that behaves alike, and whose words are true of this one too.
    like: str | None = None


class _Entries(msgspec.Struct, forbid_unknown_fields=True):
    wrong: dict[str, object] = {}
    right: dict[str, object] = {}


@dataclass
class Answer:
    """The solutions with one task answered differently."""

    task: Task
    id: str
    is_right: bool
    says: str
    # The whole of the task's module.
    source: str
    like: str | None = None


def with_definition(solution: Solution, task: str, code: str) -> str:
    """Return a module with a task's definition replaced by `code`."""
    lines = list(solution.lines)
    if "." in task:
        code = textwrap.indent(textwrap.dedent(code), " " * solution.definitions(task)[0].col_offset)
    lines[solution.spans[task]] = [code.strip("\n") + "\n"]
    return "".join(lines)


def by_task(tables: dict[str, object], lesson: Lesson) -> dict[str, object]:
    """TOML reads a heading [Class.method] as one table within another. Join the two names again."""
    classes = {task.owner for task in lesson.all_tasks if task.owner != task.name}
    joined: dict[str, object] = {}
    for name, table in tables.items():
        if name in classes and isinstance(table, dict):
            joined |= {f"{name}.{method}": item for method, item in table.items()}
        else:
            joined[name] = table
    return joined


def read_catalogue(lesson: Lesson, solutions: dict[str, Solution]) -> list[Answer]:
    """Return the answers to the listed tasks, but for those that use code which is not handed out."""
    selection, tasks = select(lesson), {task.name: task for task in lesson.tasks}
    left_out = [task_id.partition(".")[2] for task_id in selection.left_out]
    answers: dict[tuple[str, bool, str], Answer] = {}
    for path in lesson.files("tests/hidden/answers"):
        for name, table in by_task(read_toml(path), lesson).items() if path.suffix == ".toml" else []:
            if name in tasks:
                for answer in _read_answers(path, tasks[name], table, solutions[tasks[name].module]):
                    if answers.setdefault((name, answer.is_right, answer.id), answer) is not answer:
                        place = f"{name}.{'right' if answer.is_right else 'wrong'}.{answer.id}"
                        raise _refusal(path, place, "another file has an entry of this name")
            elif name in (solutions.keys() - left_out):
                raise _refusal(
                    path, name, "this is a module. Start with the task's bare name: [TASK.wrong.ID]"
                )
            elif not {name, name.partition(".")[0]} & set(left_out):
                raise _refusal(path, name, f"lesson.toml lists no such task.{suggestion(name, tasks)}")
    usable = {
        key: item for key, item in answers.items() if not selection.lacks(item.task.module, item.source)
    }
    kept = (item for item in usable.values() if not item.like or (item.task.name, False, item.like) in usable)
    return sorted(kept, key=lambda answer: lesson.tasks.index(answer.task))


def _read_answers(path: Path, task: Task, table: object, solution: Solution) -> list[Answer]:
    answers, place = [], task.name
    try:
        for kind in table.keys() - {"wrong", "right"} if isinstance(table, dict) else []:
            raise _refusal(path, f"{place}.{kind}", f"write [{place}.wrong.ID] or [{place}.right.ID]")
        entries = msgspec.convert(table, _Entries)
        for kind, group in (("wrong", entries.wrong), ("right", entries.right)):
            for id, fields in group.items():
                place = f"{task.name}.{kind}.{id}"
                entry = msgspec.convert(fields, _Entry)
                if kind == "wrong" and not entry.says.strip():
                    raise ValueError("a wrong answer needs `says`: what it does, and why that is wrong")
                twin = entries.wrong.get(entry.like or "")
                if entry.like and (kind == "right" or not isinstance(twin, dict) or "like" in twin):
                    raise ValueError("`like` must name another wrong answer in this file, one with no `like`")
                source = _apply(entry, solution, task.name)
                compile(source, id, "exec", dont_inherit=True)
                if entry.code is not None and not any(
                    task.name in binds(node) or definition_in(node, task.name)
                    for node in ast.parse(source).body
                ):
                    raise ValueError(f"`code` must define {task.name}")
                says = " ".join(entry.says.split())
                answers.append(Answer(task, id, kind == "right", says, source, entry.like))
    except SyntaxError as error:
        raise _refusal(path, place, f"{error.msg}: {(error.text or '').strip()}".rstrip(": ")) from None
    except ValueError as error:
        raise _refusal(path, place, str(error)) from None
    return answers


def _apply(entry: _Entry, solution: Solution, task: str) -> str:
    if [entry.edit, entry.body, entry.code].count(None) != 2:
        raise ValueError("give exactly one of `edit`, `body` and `code`")
    if entry.code is not None:
        return with_definition(solution, task, entry.code)
    lines = list(solution.lines)
    regions = [region for region in solution.regions if region.task == task]
    if entry.body is not None:
        # In a class, the last region is the one that computes.
        region = regions[-1]
        lines[region.start : region.stop] = [
            textwrap.indent(textwrap.dedent(entry.body), region.indent) + "\n"
        ]
        return "".join(lines)
    span = solution.marked(task)
    lines[span] = [edited("".join(lines[span]), entry.edit or [])]
    return "".join(lines)


def _refusal(path: Path, place: str, cause: str) -> InputError:
    headers = [re.sub(r"[\s\"']", "", line) for line in read_text(path).split("\n")]
    starts = (f"[{place}]", f"[{place}.", f"[[{place}")
    line = next((number for number, header in enumerate(headers, 1) if header.startswith(starts)), 1)
    return InputError(f"{path}:{line}: {place}: {cause}")
