"""Searching a release for anything that students must not get."""

import re
from collections.abc import Iterator

from ..grading.suite import Suite
from ..lesson import read_text
from ..lesson.hidden import hidden_lines, without_hidden

# Shorter stretches, such as `return x`, occur by chance.
_TELLING = 40
_TELLING_IF_WHOLE = 18


def _squeezed(text: str) -> str:
    return re.sub(r"\s+", "", text)


def _code(lines: list[str]) -> list[str]:
    return [_squeezed(line) for line in lines if line.strip() and not line.lstrip().startswith("#")]


def _stretches(lines: list[str]) -> Iterator[str]:
    """Yield the whole of some code, and every run of lines that is long enough to tell."""
    code = _code(lines)
    if len("".join(code)) >= _TELLING_IF_WHOLE:
        yield "".join(code)
    for start in range(len(code) - 2):
        if len(stretch := "".join(code[start : start + 3])) >= _TELLING:
            yield stretch


def find_leaks(suite: Suite, files: dict[str, bytes]) -> list[str]:
    lesson = suite.lesson
    released = {
        name: "".join(_code(content.decode(errors="replace").replace("\\n", "\n").splitlines()))
        for name, content in files.items()
    }
    secrets: dict[str, list[str]] = {}
    for solution in suite.solutions.values():
        for region in solution.regions:
            lines = solution.lines[region.start : region.stop]
            secrets.setdefault(f"the solution of {region.task}", []).extend(_stretches(lines))
    selection = suite.selection
    for task_id in selection.dropped:
        secrets[f"the solution of {task_id}"] = list(_stretches(selection.solution_lines(task_id)))
    # What a solution shares with code that is handed out on purpose is no secret.
    supplied = "".join(_code([line for id in selection.supplied for line in selection.solution_lines(id)]))
    supplied += "".join(_code("".join(task.starter for task in suite.tasks).splitlines()))
    secrets = {what: [item for item in found if item not in supplied] for what, found in secrets.items()}
    for path in (path for path in lesson.files("tests/public", "solutions") if path.suffix == ".py"):
        text = read_text(path)
        hidden = [text.split("\n")[number - 1] for number in sorted(hidden_lines(text, path))]
        shown = "".join(_code(without_hidden(text).split("\n")))
        secrets[f"a hidden region of {path.name}"] = [
            item for item in _stretches(hidden) if item not in shown
        ]
    for path in lesson.files("tests/hidden"):
        if (
            len(code := "".join(_code(path.read_text("utf-8-sig", errors="replace").splitlines())))
            >= _TELLING
        ):
            secrets[f"the hidden file {path.name}"] = [code]
    return [
        f"{name} holds {what}."
        for what, stretches in secrets.items()
        for name, text in released.items()
        if any(stretch in text for stretch in stretches)
    ]
