"""Searching a release for anything that students must not get."""

from collections.abc import Iterable, Iterator

from ..grading.suite import Suite
from ..lesson import read_text
from ..lesson.hidden import hidden_lines, without_hidden
from .locating import squeezed

# Shorter stretches, such as `return x`, occur by chance.
_TELLING = 40
_TELLING_IF_WHOLE = 18


def _code(lines: Iterable[str]) -> list[str]:
    return [squeezed(line) for line in lines if line.strip() and not line.lstrip().startswith("#")]


def _joined(text: str) -> str:
    return "".join(_code(text.splitlines()))


def _stretches(lines: list[str]) -> Iterator[str]:
    """Yield the whole of some code, and every run of lines that is long enough to tell."""
    code = _code(lines)
    if len("".join(code)) >= _TELLING_IF_WHOLE:
        yield "".join(code)
    for start in range(len(code) - 2):
        if len(stretch := "".join(code[start : start + 3])) >= _TELLING:
            yield stretch


def _secrets(suite: Suite) -> Iterator[tuple[str, str]]:
    """Yield each telling stretch of code, with what it is part of."""
    lesson, selection = suite.lesson, suite.selection
    solved = [(r.task, s.lines[r.start : r.stop]) for s in suite.solutions.values() for r in s.regions]
    solved += [(id, selection.solution_lines(id)) for id in selection.dropped]
    # What a solution shares with code that is handed out on purpose is no secret.
    supplied = "".join(_code(line for id in selection.supplied for line in selection.solution_lines(id)))
    supplied += _joined("".join(task.starter for task in suite.tasks))
    for task, lines in solved:
        yield from ((code, f"the solution of {task}") for code in _stretches(lines) if code not in supplied)
    for path in (path for path in lesson.files("tests/public", "solutions") if path.suffix == ".py"):
        text = read_text(path)
        hidden = [text.split("\n")[number - 1] for number in sorted(hidden_lines(text, path))]
        shown, what = _joined(without_hidden(text)), f"a hidden region of {path.name}"
        yield from ((code, what) for code in _stretches(hidden) if code not in shown)
    for path in lesson.files("tests/hidden"):
        if len(code := _joined(path.read_text("utf-8-sig", errors="replace"))) >= _TELLING:
            yield code, f"the hidden file {path.name}"


def find_leaks(suite: Suite, files: dict[str, bytes]) -> list[str]:
    texts = {n: _joined(data.decode(errors="replace").replace("\\n", "\n")) for n, data in files.items()}
    leaks = (
        f"{name} holds {what}." for code, what in _secrets(suite) for name in texts if code in texts[name]
    )
    return list(dict.fromkeys(leaks))
