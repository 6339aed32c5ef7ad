"""What an author writes in prose/: Markdown with experiments and places for code, and practice questions."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ..errors import InputError
from ..lesson import Lesson, read_text
from ..lesson.hidden import without_hidden
from ..lesson.reading import read_table, read_toml

_PLACE = re.compile(r"<!--\s*(\w+)\s*-->")
_FENCE = re.compile(r"(`{3,})(.*)")
# What is asked, and each choice as its text, whether it is right, and the reply to it.
Question = tuple[str, list[tuple[str, bool, str]]]


@dataclass
class Place:
    """A line `<!-- NAME -->`: the module's code up to that definition goes here."""

    name: str


@dataclass
class Experiment:
    """A block fenced as `python [slow] [TASK ...]`. It runs once those tasks pass."""

    code: str
    needs: list[str]
    is_slow: bool


Prose = list[str | Place | Experiment]


def read_prose(path: Path, places: Collection[str], tasks: Collection[str]) -> Prose:
    """Split a file into Markdown, places and experiments, which may name only `places` and `tasks`."""
    parts: Prose = [""]
    lines = enumerate(without_hidden(read_text(path), path, blank=True).splitlines(), 1)
    for number, line in lines:
        if place := _PLACE.fullmatch(line.strip()):
            if place[1] not in places:
                raise InputError(f"{path}:{number}: solutions/{path.stem}.py does not define {place[1]}.")
            parts += [Place(place[1]), ""]
            continue
        if fence := _FENCE.fullmatch(line):
            body = []
            for _, inner in lines:
                if inner.rstrip() == fence[1]:
                    break
                body.append(inner)
            else:
                raise InputError(f"{path}:{number}: this fenced block is never closed.")
            if (words := fence[2].split())[:1] == ["python"]:
                parts += [_experiment(path, number, "\n".join(body), words[1:], tasks), ""]
                continue
            line = "\n".join([line, *body, fence[1]])
        parts[-1] = f"{parts[-1]}{line}\n"
    return [text for part in parts if (text := part.strip() if isinstance(part, str) else part)]


def _experiment(path: Path, number: int, code: str, words: list[str], tasks: Collection[str]) -> Experiment:
    needs = [word for word in words if word != "slow"]
    if unknown := [name for name in needs if name not in tasks]:
        raise InputError(f"{path}:{number}: the lesson has no task {unknown[0]}.")
    try:
        compile(code, str(path), "exec")
    except SyntaxError as error:
        raise InputError(f"{path}:{number + (error.lineno or 0)}: {error.msg}") from None
    return Experiment(code.strip() or "pass", needs, "slow" in words)


class _Practice(msgspec.Struct, forbid_unknown_fields=True):
    ask: str
    # The reply to each choice: why it is right, or a case that shows it to be wrong.
    right: dict[str, str]
    wrong: dict[str, str]


def read_practice(lesson: Lesson) -> dict[str, list[Question]]:
    """Return the practice questions of each task. Choices are sorted, to hide the right one."""
    path = lesson.root / "prose/practice.toml"
    written = read_table(path, read_toml(path), dict[str, list[_Practice]]) if path.is_file() else {}
    return {
        task.name: [(item.ask, sorted(_choices(item))) for item in written[task.name]]
        for task in lesson.tasks
        if task.name in written
    }


def _choices(item: _Practice) -> list[tuple[str, bool, str]]:
    right = [(text, True, f"Yes. {reply}") for text, reply in item.right.items()]
    return right + [(text, False, f"No. {reply}") for text, reply in item.wrong.items()]
