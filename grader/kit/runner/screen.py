"""What a student reads in the terminal. Plain ASCII, so that every console can show it."""

import difflib
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import PurePath

from ..loader.notes import folded
from ..loader.outline import TaskOutline
from ..loader.text import printable
from .local import LocalRunner, Refusal, Verdict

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
    """Find a task by name or id, in any letter case. Refuse with advice if there is none."""
    # A method may go by its own name alone, unless that is another task's.
    names = {task.name.rpartition(".")[2].lower(): task for task in reversed(tasks)}
    names |= {key.lower(): task for task in tasks for key in (task.name, task.id)}
    if name.lower() in names:
        return names[name.lower()]
    close = difflib.get_close_matches(name, [task.name for task in tasks], 1)
    advice = (
        f"Did you mean {close[0]}?" if close else f"The tasks are {', '.join(task.name for task in tasks)}."
    )
    raise Refusal(f"There is no task {name!r}. {advice}")


def find_tasks(tasks: list[TaskOutline], name: str) -> list[TaskOutline]:
    """Find the one task of this name, or else all those of the class or the file."""
    group = PurePath(name).name.lower().removesuffix(".py")
    inside = [task for task in tasks if group in (task.module.lower(), task.name.partition(".")[0].lower())]
    is_task = any(task.name.lower() == name.lower() for task in tasks)
    return inside if inside and not is_task else [find_task(tasks, name)]


def current_task(runner: LocalRunner, tasks: list[TaskOutline]) -> TaskOutline | None:
    """The first task that there is something to do about."""
    return next((task for task in tasks if runner.verdict(task).standing in ("failed", "not started")), None)


def account(task: TaskOutline, verdict: Verdict, paint: Paint = unpainted) -> str:
    head = paint(f"{verdict.standing.upper()} {task.id}", _COLOURS[verdict.standing])
    separator = "\n" if verdict.message.startswith(" ") else ": "
    return head + (separator + verdict.message if verdict.message else "")


def notes(runner: LocalRunner) -> list[str]:
    judged = (task for task in runner.tasks if task.id in runner.verdicts)
    unfinished = [task.name for task in judged if runner.verdict(task).standing != "passed"]
    return [printable(f"Note: {note}") for note in folded(runner.work.typed_notes(), unfinished)]


def table(runner: LocalRunner, tasks: list[TaskOutline], paint: Paint = unpainted) -> list[str]:
    height = len(tasks) if len(tasks) <= _ONE_COLUMN else (len(tasks) + 1) // 2

    def column(part: list[TaskOutline]) -> Iterator[str]:
        width = max((len(f"{task.name} {task.points:g}") for task in part), default=0)
        for task in part:
            standing, worth = runner.verdict(task).standing, f"{task.points:g}"
            unit = f" point{'s' * (task.points != 1)}" if height == len(tasks) else ""
            named = f"{task.name:<{width - len(worth)}}{worth}{unit}"
            yield paint(f"{standing:<12}", _COLOURS[standing]) + named

    rows = zip_longest(column(tasks[:height]), column(tasks[height:]), fillvalue="")
    return [f"{left}   {right}".rstrip() for left, right in rows]


def caveats(runner: LocalRunner, tasks: list[TaskOutline]) -> list[str]:
    names = [task.name for task in tasks if task.form_only and runner.verdict(task).standing == "passed"]
    return textwrap.wrap(f"Checked for form, not for being right: {', '.join(names)}", 80) if names else []


def tally(runner: LocalRunner, tasks: list[TaskOutline]) -> str:
    counted = [task for task in tasks if not task.carried] or tasks
    counts: Counter[str] = Counter(runner.verdict(task).standing for task in counted)
    return "Tasks: " + ", ".join(
        f"{counts[standing]} {standing}" for standing in _COLOURS if counts[standing]
    )


def points(runner: LocalRunner, tasks: list[TaskOutline]) -> str:
    passed = sum(task.points for task in tasks if runner.verdict(task).standing == "passed")
    worth, whole = (sum(task.points for task in some) for some in (tasks, runner.tasks))
    of_whole = f" ({whole:g} in all)" if len(tasks) < len(runner.tasks) else ""
    beside = " (beside each task)" * (len(tasks) > _ONE_COLUMN and not of_whole)
    return f"Points{beside}: {passed:g} of {worth:g} pass here{of_whole}. Grading runs further checks."


def overview(runner: LocalRunner, tasks: list[TaskOutline], paint: Paint = unpainted) -> list[str]:
    return [
        *table(runner, tasks, paint),
        *caveats(runner, tasks),
        points(runner, tasks),
        tally(runner, tasks),
    ]


def next_step(runner: LocalRunner, tasks: list[TaskOutline]) -> str:
    judged = [task for task in runner.tasks if task.id in runner.verdicts]
    task = current_task(runner, tasks)
    if not task and any(runner.verdict(task).standing == "waiting" for task in tasks):
        task = current_task(runner, judged)
    if task and task.carried and runner.verdict(task).standing == "not started":
        return f"Next: copy your {task.name} into {task.module}.py. It earns no points here."
    task = task or next(iter(runner.tasks[runner.tasks.index(tasks[-1]) + 1 :]), None)
    if task:
        has_call = task.id in runner.verdicts and runner.verdict(task).failing_call
        helps = "--hint or --trace" if has_call else "--hint"
        return f"Next: pytest --task {task.name}   (in {task.module}.py; stuck? add {helps})"
    if len(tasks) < len(runner.tasks):
        return "Next: pytest   (to check every task)"
    for task in tasks:
        for name in task.explanations:
            if not runner.work.text(task.module, name):
                return f"Next: write {name} in {task.module}.py, in your own words."
    return "Next: pytest --hand-in   (to check your files, and write the zip to upload)"


def hints(task: TaskOutline, count: int, more: str) -> str:
    """`more` is how to ask for hint number {}."""
    lines = [
        f"Hint {number} of {len(task.hints)} for {task.name}: {hint}"
        for number, hint in enumerate(task.hints, 1)
    ]
    shown = lines[: (count := max(count, 1))] + [f"Another: {more.format(count + 1)}"] * (count < len(lines))
    return "\n".join(shown) or f"{task.name} has no hints."
