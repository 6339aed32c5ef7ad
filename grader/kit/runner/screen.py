"""What a student reads in the terminal. Plain ASCII, so that every console can show it."""

import difflib
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import PurePath
from string import ascii_lowercase

from ..checks.account import row
from ..loader.findings import folded
from ..loader.outline import TaskOutline
from ..loader.text import printable
from .local import LocalRunner, Refusal, Verdict, recorded

Paint = Callable[[str, str], str]
# In the order of the tally.
_COLOURS = {"passed": "green", "answered": "cyan", "failed": "red"}
_COLOURS |= dict.fromkeys(["not saved", "not run", "waiting", "for review"], "yellow")
_COLOURS |= {"not started": "light", "optional": "light"}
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
    close = difflib.get_close_matches(name, known := [task.name for task in tasks], 1)
    advice = f"Did you mean {close[0]}?" if close else f"The tasks are {', '.join(known)}."
    raise Refusal(f"There is no task {name!r}. {advice}")


def find_tasks(tasks: list[TaskOutline], name: str) -> list[TaskOutline]:
    """Find the one task of this name, or else all those of the class or the file."""
    group = PurePath(name).name.lower().removesuffix(".py")
    inside = [task for task in tasks if group in (task.module.lower(), task.owner.lower())]
    is_task = any(task.name.lower() == name.lower() for task in tasks)
    return inside if inside and not is_task else [find_task(tasks, name)]


def current_task(runner: LocalRunner, tasks: list[TaskOutline]) -> TaskOutline | None:
    """The first task that there is something to do about."""
    return next((task for task in tasks if runner.verdict(task).standing in ("failed", "not started")), None)


def account(task: TaskOutline, verdict: Verdict, paint: Paint = unpainted) -> str:
    head = paint(f"{verdict.standing.upper()} {task.id}", _COLOURS[verdict.standing])
    separator = "\n" if verdict.message.startswith(" ") else ": "
    return head + (separator + verdict.message if verdict.message else "")


def notes(runner: LocalRunner, only: TaskOutline | None = None) -> list[str]:
    """What loading skipped or undid: all of it, or only what one task's code uses."""
    found = [note for note in runner.work.notes() if not only or only.name in note.names]
    verdicts = {id.partition(".")[2]: verdict for id, verdict in runner.verdicts.items()}
    # A note that a task's account gives already is not repeated.
    told = [verdict.words for verdict in verdicts.values()]
    found = [note for note in found if row("What happened", str(note)) not in told]
    unfinished = [name for name, verdict in verdicts.items() if not verdict.holds]
    return [printable(f"Note: {note}") for note in folded(found, unfinished)]


def _table(runner: LocalRunner, tasks: list[TaskOutline], paint: Paint) -> list[str]:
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


def overview(runner: LocalRunner, tasks: list[TaskOutline], paint: Paint = unpainted) -> list[str]:
    """The table, the points and the tally. What cannot be judged here stays out of the points."""
    lines = _table(runner, tasks, paint)
    if answered := [task for task in tasks if runner.verdict(task).standing == "answered"]:
        worth = sum(task.points for task in answered)
        lines.append(f"Answered means well formed. Only grading can award those {worth:g} points.")
    if judged := [task for task in tasks if task.points and not task.form_only]:
        passed = [task for task in judged if runner.verdict(task).standing == "passed"]
        got, worth, whole = (sum(task.points for task in some) for some in (passed, judged, runner.tasks))
        of_whole = f" ({whole:g} in all)" * (len(judged) < sum(not task.carried for task in runner.tasks))
        lines.append(f"Points: {got:g} of {worth:g} pass here{of_whole}. Grading runs further checks.")
    counts = Counter[str](runner.verdict(task).standing for task in [t for t in tasks if t.points] or tasks)
    return [*lines, "Tasks: " + ", ".join(f"{counts[kind]} {kind}" for kind in _COLOURS if counts[kind])]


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
        helps = "--practice" if task.name in recorded("practice") else helps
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
        _wrapped(f"Hint {number} of {len(task.hints)} for {task.name}: {hint}")
        for number, hint in enumerate(task.hints, 1)
    ]
    shown = lines[: (count := max(count, 1))] + [f"Another: {more.format(count + 1)}"] * (count < len(lines))
    return "\n".join(shown) or f"{task.name} has no hints."


def practise(tasks: list[TaskOutline]) -> None:
    """Ask the practice questions of these tasks, each until it is answered rightly."""
    questions = [question for task in tasks for question in recorded("practice").get(task.name, [])]
    if not questions:
        raise Refusal(f"The tasks with practice questions are: {', '.join(recorded('practice')) or 'none'}.")
    print("These questions score nothing. Type a letter, or Enter for the next question, or q to stop.")
    for number, (asked, choices) in enumerate(questions, 1):
        lettered = dict(zip(ascii_lowercase, choices, strict=False))
        print("\n" + _wrapped(f"{number} of {len(questions)}. {asked}"))
        print("\n".join(_wrapped(text, f"  {letter}) ") for letter, (text, _, _) in lettered.items()))
        while typed := input("Your choice: ").strip(" ).").lower():
            if typed == "q":
                return
            _, is_right, reply = lettered.get(typed, ("", False, f"Type one of {', '.join(lettered)}."))
            print(_wrapped(reply, "  "))
            if is_right:
                break


def _wrapped(text: str, start: str = "") -> str:
    return textwrap.fill(
        text, 79, initial_indent=start, subsequent_indent=" " * len(start), break_on_hyphens=False
    )
