"""What a student reads in the terminal. Plain ASCII, so that every console can show it."""

import difflib
import textwrap
from collections import Counter
from collections.abc import Callable
from itertools import zip_longest

from ..loader.outline import TaskOutline
from ..loader.text import printable
from .local import LocalRunner, Verdict

Paint = Callable[[str, str], str]
_COLOURS = {
    "passed": "green",
    "failed": "red",
    "waiting": "yellow",
    "for review": "yellow",
    "not started": "light",
}
_ONE_COLUMN = 16


def unpainted(text: str, colour: str) -> str:
    return text


def find_task(tasks: list[TaskOutline], name: str) -> TaskOutline:
    """Find a task by name or id, in any letter case. Raise LookupError with advice if there is none."""
    names = {key.lower(): task for task in tasks for key in (task.name, task.id)}
    if name.lower() in names:
        return names[name.lower()]
    close = difflib.get_close_matches(name, [task.name for task in tasks], 1)
    advice = (
        f"Did you mean {close[0]}?" if close else f"The tasks are {', '.join(task.name for task in tasks)}."
    )
    raise LookupError(f"There is no task {name!r}. {advice}")


def find_tasks(tasks: list[TaskOutline], name: str) -> list[TaskOutline]:
    """Find the one task of this name, or else all those of the module."""
    in_module = [task for task in tasks if task.module.lower() == name.lower().removesuffix(".py")]
    is_task = any(task.name.lower() == name.lower() for task in tasks)
    return in_module if in_module and not is_task else [find_task(tasks, name)]


def current_task(runner: LocalRunner, tasks: list[TaskOutline]) -> TaskOutline | None:
    """The first task that there is something to do about."""
    return next((task for task in tasks if runner.verdict(task).standing in ("failed", "not started")), None)


def account(task: TaskOutline, verdict: Verdict, paint: Paint = unpainted) -> str:
    head = paint(f"{verdict.standing.upper()} {task.id}", _COLOURS[verdict.standing])
    separator = "\n" if verdict.message.startswith(" ") else ": "
    return head + (separator + verdict.message if verdict.message else "")


def notes(runner: LocalRunner) -> list[str]:
    return [printable(f"Note: {note}") for note in runner.work.notes]


def table(runner: LocalRunner, tasks: list[TaskOutline], paint: Paint = unpainted) -> list[str]:
    width = max(len(task.name) for task in tasks) + 2
    standings = [runner.verdict(task).standing for task in tasks]
    cells = [
        f"{paint(f'{standing:<12}', _COLOURS[standing])}{task.name:<{width}}"
        for task, standing in zip(tasks, standings, strict=True)
    ]
    height = len(cells) if len(cells) <= _ONE_COLUMN else (len(cells) + 1) // 2
    return [
        (left + right).rstrip() for left, right in zip_longest(cells[:height], cells[height:], fillvalue="")
    ]


def caveats(runner: LocalRunner, tasks: list[TaskOutline]) -> list[str]:
    names = [task.name for task in tasks if task.form_only and runner.verdict(task).standing == "passed"]
    return textwrap.wrap(f"Checked for form, not for being right: {', '.join(names)}", 80) if names else []


def tally(runner: LocalRunner, tasks: list[TaskOutline]) -> str:
    counts: Counter[str] = Counter(runner.verdict(task).standing for task in tasks)
    return "Tasks: " + ", ".join(
        f"{counts[standing]} {standing}" for standing in _COLOURS if counts[standing]
    )


def overview(runner: LocalRunner, tasks: list[TaskOutline], paint: Paint = unpainted) -> list[str]:
    return [*table(runner, tasks, paint), *caveats(runner, tasks), tally(runner, tasks)]


def next_step(runner: LocalRunner, tasks: list[TaskOutline]) -> str:
    judged = [task for task in runner.tasks if task.id in runner.verdicts]
    task = current_task(runner, tasks)
    if not task and any(runner.verdict(task).standing == "waiting" for task in tasks):
        task = current_task(runner, judged)
    task = task or next(iter(runner.tasks[runner.tasks.index(tasks[-1]) + 1 :]), None)
    if task:
        return f"Next: pytest --task {task.name}   (in {task.module}.py; stuck? add --hint)"
    if len(tasks) < len(runner.tasks):
        return "Next: pytest   (to check every task)"
    for task in tasks:
        for name in task.explanations:
            if not runner.work.text(task.module, name):
                return f"Next: write {name} in {task.module}.py, in your own words."
    return "Nothing is left to do. README.md says how to hand in."


def hints(task: TaskOutline, count: int, more: str) -> str:
    """`more` is how to ask for hint number {}."""
    lines = [
        f"Hint {number} of {len(task.hints)} for {task.name}: {hint}"
        for number, hint in enumerate(task.hints, 1)
    ]
    return "\n".join(lines[: max(count, 1)] + [f"Another: {more.format(count + 1)}"] * (count < len(lines)))
