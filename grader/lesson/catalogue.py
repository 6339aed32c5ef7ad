"""The catalogue of wrong answers and unusual right ones, in tests/hidden/answers/*.toml."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ..errors import InputError
from ..kit.loader.methods import definition_in
from .manifest import Lesson, Task
from .reading import read_text, read_toml, suggestion
from .selection import Selection, select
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


def tables_by_task(path: Path, lesson: Lesson, selection: Selection) -> dict[str, object]:
    """Read a file that has a table for each task. Those of tasks that are left out are passed over."""
    classes = {task.owner for task in lesson.all_tasks if task.owner != task.name}
    tables: dict[str, object] = {}
    for name, table in read_toml(path).items():
        # TOML reads a heading [Class.method] as one table within another.
        methods = table if name in classes and isinstance(table, dict) else {}
        tables |= {f"{name}.{method}": item for method, item in methods.items()} or {name: table}
    tasks = [task.name for task in lesson.tasks]
    left_out = {task_id.partition(".")[2] for task_id in selection.left_out}
    for name in tables:
        if name not in tasks and left_out.isdisjoint([name, name.partition(".")[0]]):
            if name in selection.solutions:
                raise _refusal(path, name, "this is a module. Start the heading with the task's bare name")
            raise _refusal(path, name, f"lesson.toml lists no such task.{suggestion(name, tasks)}")
    return {name: table for name, table in tables.items() if name in tasks}


def read_catalogue(lesson: Lesson) -> list[Answer]:
    """Return the answers to the listed tasks, but for those that use code which is not handed out."""
    selection, answers = select(lesson), dict[str, Answer]()
    for path in (path for path in lesson.files("tests/hidden/answers") if path.suffix == ".toml"):
        for name, table in tables_by_task(path, lesson, selection).items():
            task = lesson.task(name)
            for place, answer in _read_answers(path, task, table, selection.solutions[task.module]):
                if answers.setdefault(place, answer) is not answer:
                    raise _refusal(path, place, "another file has an entry of this name")
    usable = {place: a for place, a in answers.items() if not selection.lacks(a.task.module, a.source)}
    kept = (a for a in usable.values() if not a.like or f"{a.task.name}.wrong.{a.like}" in usable)
    return sorted(kept, key=lambda answer: lesson.tasks.index(answer.task))


def _read_answers(path: Path, task: Task, table: object, solution: Solution) -> Iterator[tuple[str, Answer]]:
    """Yield each answer with its heading, the wrong ones first."""
    place = task.name
    try:
        groups = msgspec.convert(table, dict[str, dict[str, object]])
        for kind in groups.keys() - {"wrong", "right"}:
            raise _refusal(path, f"{place}.{kind}", f"write [{place}.wrong.ID] or [{place}.right.ID]")
        for kind in ("wrong", "right"):
            for id, fields in groups.get(kind, {}).items():
                place = f"{task.name}.{kind}.{id}"
                entry = msgspec.convert(fields, _Entry)
                if kind == "wrong" and not entry.says.strip():
                    raise ValueError("a wrong answer needs `says`: what it does, and why that is wrong")
                twin = groups[kind].get(entry.like or "")
                if entry.like and (kind == "right" or not isinstance(twin, dict) or "like" in twin):
                    raise ValueError("`like` must name another wrong answer in this file, one with no `like`")
                source = _apply(entry, solution, task.name)
                compile(source, id, "exec", dont_inherit=True)
                says = " ".join(entry.says.split())
                yield place, Answer(task, id, kind == "right", says, source, entry.like)
    except SyntaxError as error:
        raise _refusal(path, place, f"{error.msg}: {(error.text or '').strip()}".rstrip(": ")) from None
    except ValueError as error:
        raise _refusal(path, place, str(error)) from None


def _apply(entry: _Entry, solution: Solution, task: str) -> str:
    if [entry.edit, entry.body, entry.code].count(None) != 2:
        raise ValueError("give exactly one of `edit`, `body` and `code`")
    if entry.code is not None:
        source = with_definition(solution, task, entry.code)
        if not any(task in binds(node) or definition_in(node, task) for node in ast.parse(source).body):
            raise ValueError(f"`code` must define {task}")
        return source
    lines = list(solution.lines)
    if entry.body is not None:
        # In a class, the last region is the one that computes.
        last = solution.regions_of(task)[-1]
        lines[last.start : last.stop] = [textwrap.indent(textwrap.dedent(entry.body), last.indent) + "\n"]
        return "".join(lines)
    span = solution.marked(task)
    lines[span] = [edited("".join(lines[span]), entry.edit or [])]
    return "".join(lines)


def _refusal(path: Path, place: str, cause: str) -> InputError:
    headers = [re.sub(r"[\s\"']", "", line) for line in read_text(path).split("\n")]
    starts = (f"[{place}]", f"[{place}.", f"[[{place}")
    line = next((number for number, header in enumerate(headers, 1) if header.startswith(starts)), 1)
    return InputError(f"{path}:{line}: {place}: {cause}")
