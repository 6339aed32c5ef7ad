"""The catalogue of wrong answers and unusual right ones, in tests/hidden/answers/*.toml."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

import msgspec

from .errors import InputError
from .lesson import Lesson, Task, read_text, read_toml
from .stubs import Solution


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
    lines[solution.spans[task]] = [code.strip("\n") + "\n"]
    return "".join(lines)


def read_catalogue(lesson: Lesson, solutions: dict[str, Solution]) -> list[Answer]:
    answers: list[Answer] = []
    for path in lesson.files("tests/hidden/answers"):
        for name, table in read_toml(path).items() if path.suffix == ".toml" else []:
            place = name
            try:
                task = next((task for task in lesson.tasks if task.name == name), None)
                if task is None:
                    raise ValueError("lesson.toml lists no such task")
                entries = msgspec.convert(table, _Entries)
                for kind, group in (("wrong", entries.wrong), ("right", entries.right)):
                    for id, fields in group.items():
                        place = f"{name}.{kind}.{id}"
                        entry = msgspec.convert(fields, _Entry)
                        if kind == "wrong" and not entry.says.strip():
                            raise ValueError(
                                "a wrong answer needs `says`: what it does, and why that is wrong"
                            )
                        if entry.like and (entry.like not in entries.wrong or kind == "right"):
                            raise ValueError(f"`like` must name another wrong answer to {name} in this file")
                        source = _apply(entry, solutions[task.module], name)
                        compile(source, id, "exec", dont_inherit=True)
                        says = " ".join(entry.says.split())
                        answers.append(Answer(task, id, kind == "right", says, source, entry.like))
            except (ValueError, SyntaxError) as error:
                raise InputError(f"{path}:{_line(path, place)}: {place}: {error}") from None
    return sorted(answers, key=lambda answer: lesson.tasks.index(answer.task))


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
    span = slice(regions[0].start, regions[-1].stop)
    text = "".join(lines[span])
    for old, new in entry.edit or []:
        if text.count(old) != 1:
            raise ValueError(f"{old!r} occurs {text.count(old)} times in the solution, not once")
        # Further lines are indented like the one they continue.
        line = text[: text.index(old) + 1].rpartition("\n")[2]
        text = text.replace(old, new.replace("\n", "\n" + " " * (len(line) - len(line.lstrip()))))
    lines[span] = [text]
    return "".join(lines)


def _line(path: Path, place: str) -> int:
    text = read_text(path)
    found = re.search(rf"^\[{re.escape(place)}[].]", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else 1
