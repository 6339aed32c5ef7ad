"""Running every trial, and reporting them by task."""

import shlex
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.progress import track
from rich.table import Column, Table

from ..grading.workers import Pool
from ..kit.loader.text import printable
from ..lesson import Lesson, Task
from ..lesson.catalogue import Answer, read_catalogue
from ..lesson.selection import select
from ..release.stubs import left_out_notes, stale_stubs
from .idle import idle_answers
from .trials import Trial, run_trial

_COLUMNS = [
    "wrong\ncaught",
    "named",
    "public",
    "right\npassed",
    "idle\nat 0",
    "worst\nright",
    "closest\nwrong",
]
_CLAIMS = {
    "reference": "the reference earns full marks",
    "stubs": "the stubs earn none",
    "release": "the release leaks nothing",
}


def verify_suite(lesson: Lesson, pool: Pool, tasks: Sequence[Task], every_task: bool, verbose: bool) -> bool:
    """Print the report, and return whether there was no miss."""
    selection, catalogue = select(lesson), read_catalogue(lesson)
    trials = [Trial("release"), Trial("reference"), Trial("stubs")] if len(tasks) == len(lesson.tasks) else []
    for task in tasks:
        answers = (answer for answer in catalogue if answer.task is task)
        trials += [Trial("right" if answer.is_right else "wrong", answer, every_task) for answer in answers]
        trials += [Trial("idle", answer) for answer in idle_answers(task, selection.solutions[task.module])]
    trials = run_trials(pool, trials, "Verifying")

    table = task_table(_COLUMNS)
    for task in tasks:
        own = [trial for trial in trials if trial.answer and trial.answer.task.id == task.id]
        table.add_row(task.name, *_figures(own), style="red" if any(trial.misses for trial in own) else None)
    Console(markup=False, highlight=False).print(table)
    print("\n" + "\n".join(textwrap.fill(line, 100) for line in _totals(trials)))
    for trial in trials:
        if trial.remark:
            print(f"UNPROVEN {trial.name}: {trial.remark}.")
        elif trial.kind == "wrong" and not trial.misses and not trial.is_diagnosed:
            print(f"No diagnosis: {trial.name}")
        if verbose and trial.kind == "wrong":
            print(f"{trial.name}{' (passes the public tests)' * (not trial.fails_publicly)}\n{trial.detail}")
    misses = [f"MISS {trial.name}: {miss.strip()}" for trial in trials for miss in trial.misses]
    if not lesson.part and (lesson.root / "exercises").is_dir() and (stale := stale_stubs(lesson)):
        misses.append(
            f"MISS exercises/: {', '.join(stale)} no longer match the solutions and lesson.toml. "
            f"Run `grader stubs --lesson {shlex.quote(str(lesson.root))}`."
        )
    print(printable("\n".join([*left_out_notes(selection), *(misses or ["No miss."])])))
    return not misses


def unproven(lesson: Lesson, tasks: Sequence[Task], catalogue: Sequence[Answer]) -> list[str]:
    """Say what the lesson gives no way to prove."""
    lines = []
    doubts = {
        False: "no wrong answer is catalogued, so the tests may miss a mistake that no mutant resembles",
        True: "no other right answer is catalogued, so the tests may fail one that takes another route",
    }
    for is_right, doubt in doubts.items():
        covered = {answer.task.id for answer in catalogue if answer.is_right == is_right}
        if bare := [task.name for task in tasks if task.id not in covered]:
            lines.append(f"UNPROVEN {', '.join(bare)}: {doubt}.")
    if not lesson.has_hidden_tests:
        lines.append(
            "UNPROVEN: there are no hidden tests, so code that knows only the public inputs earns full marks."
        )
    return [textwrap.fill(line, 100, subsequent_indent="  ") for line in lines]


def run_trials(pool: Pool, trials: list[Trial], label: str) -> list[Trial]:
    """Return them in order, with what each showed, and show progress meanwhile."""
    bar = Console(stderr=True)
    jobs = pool.run(run_trial, trials)
    running = track(jobs, label, len(trials), console=bar, transient=True, disable=not bar.is_terminal)
    finished = {id(trial): future.result() for trial, future in running}
    return [finished[id(trial)] for trial in trials]


def task_table(titles: Iterable[str]) -> Table:
    columns = (Column(title, justify="right") for title in titles)
    return Table(Column("task", no_wrap=True), *columns, box=None, pad_edge=False, padding=(0, 1, 0, 0))


def _figures(trials: list[Trial]) -> list[str]:
    """Return one for each of _COLUMNS."""
    groups = wrong, right, _ = [[t for t in trials if t.kind == kind] for kind in ("wrong", "right", "idle")]
    caught, passed, idle = (f"{sum(not t.misses for t in group)}/{len(group)}" for group in groups)
    named, public = sum(t.is_diagnosed for t in wrong), sum(t.fails_publicly for t in wrong)
    rights, wrongs = ([t.error for t in group if t.error is not None] for group in (right, wrong))
    margins = f"{max(rights):.2g}" if rights else "-", f"{min(wrongs):.3g}" if wrongs else "-"
    return [caught, str(named), str(public), passed, idle, *margins]


def _totals(trials: list[Trial]) -> Iterator[str]:
    caught, named, public, passed, idle, worst, closest = _figures(trials)
    shared = sum(trial.is_diagnosed for trial in trials if trial.answer and trial.answer.like)
    yield (
        f"Wrong answers that lose points on their own task alone: {caught}. "
        f"Named by a diagnosis: {named} ({shared} by that of a twin). Failing the public tests too: {public}."
    )
    if located := Counter(trial.located for trial in trials if trial.located):
        yield (
            f"With the catalogue's matching switched off, the faulty line is shown for {located['right']}, "
            f"only other lines for {located['wrong']}, and no line for {located['silent']}."
        )
    yield f"Right answers with full marks: {passed}. Answers with no work in them that earn nothing: {idle}."
    margins = f"the worst right answer {worst}, the closest wrong one {closest}"
    yield f"Errors as multiples of the tolerance: {margins}."
    sound = {trial.kind for trial in trials if not trial.misses}
    if held := [claim for kind, claim in _CLAIMS.items() if kind in sound]:
        yield f"Also proved: {'; '.join(held)}."
