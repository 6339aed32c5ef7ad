"""Running every trial, and reporting them by task."""

import shlex
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from rich.console import Console
from rich.progress import track
from rich.table import Table

from ..grading.workers import Item, Outcome, Pool
from ..kit.loader.text import printable
from ..lesson import Lesson, Task
from ..lesson.catalogue import Answer, read_catalogue
from ..lesson.selection import select
from ..release.stubs import left_out_notes, read_solutions, stale_stubs
from . import locating
from .idle import idle_answers
from .trials import Finding, Trial, run_trial

Findings = list[tuple[Trial, Finding]]


def verify_suite(lesson: Lesson, pool: Pool, tasks: Sequence[Task], every_task: bool, verbose: bool) -> bool:
    """Print the report, and return whether there was no miss."""
    solutions = read_solutions(lesson)
    trials = [Trial("release"), Trial("reference"), Trial("stubs")] if len(tasks) == len(lesson.tasks) else []
    catalogue = read_catalogue(lesson, solutions)
    for task in tasks:
        trials += [
            Trial("right" if a.is_right else "wrong", a, every_task) for a in catalogue if a.task is task
        ]
        trials += [Trial("idle", answer) for answer in idle_answers(task, solutions[task.module])]
    findings = run_all(pool, run_trial, trials, "Verifying")

    Console(markup=False, highlight=False).print(_table(tasks, findings))
    print(_totals(findings))
    for trial, finding in findings:
        if finding.remark:
            print(f"UNPROVEN {_name(trial)}: {finding.remark}.")
        elif trial.kind == "wrong" and not finding.misses and not finding.is_diagnosed:
            print(f"No diagnosis: {_name(trial)}")
        if verbose and trial.kind == "wrong":
            remark = "" if finding.fails_publicly else " (passes the public tests)"
            print(f"{_name(trial)}{remark}\n{finding.detail}")
    misses = [
        f"MISS {_name(trial)}: {miss.strip()}" for trial, finding in findings for miss in finding.misses
    ]
    if not lesson.part and (lesson.root / "exercises").is_dir() and (stale := stale_stubs(lesson)):
        misses.append(
            f"MISS exercises/: {', '.join(stale)} no longer match the solutions and lesson.toml. "
            f"Run `grader stubs --lesson {shlex.quote(str(lesson.root))}`."
        )
    for note in left_out_notes(select(lesson)):
        print(note)
    print(printable("\n".join(misses)) if misses else "No miss.")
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


def run_all(
    pool: Pool, job: Callable[[Any, Item], Outcome], items: Sequence[Item], label: str
) -> list[tuple[Item, Outcome]]:
    """Return each item with its outcome, in order, and show progress meanwhile."""
    progress = Console(stderr=True)
    running = track(
        pool.run(job, items),
        label,
        len(items),
        console=progress,
        transient=True,
        disable=not progress.is_terminal,
    )
    finished = {id(item): future.result() for item, future in running}
    return [(item, finished[id(item)]) for item in items]


def _name(trial: Trial) -> str:
    return f"{trial.answer.task.name}.{trial.kind}.{trial.answer.id}" if trial.answer else f"the {trial.kind}"


def _of(kind: str, findings: Findings) -> list[Finding]:
    return [finding for trial, finding in findings if trial.kind == kind]


def _margins(findings: Findings) -> tuple[str, str]:
    right, wrong = (
        [f.error for f in _of(kind, findings) if f.error is not None] for kind in ("right", "wrong")
    )
    return f"{max(right):.2g}" if right else "-", f"{min(wrong):.3g}" if wrong else "-"


def _judged_rightly(findings: list[Finding]) -> str:
    return f"{sum(not finding.misses for finding in findings)}/{len(findings)}"


def _table(tasks: Sequence[Task], findings: Findings) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))
    table.add_column("task", no_wrap=True)
    for title in (
        "wrong\ncaught",
        "named",
        "public",
        "right\npassed",
        "idle\nat 0",
        "worst\nright",
        "closest\nwrong",
    ):
        table.add_column(title, justify="right")
    for task in tasks:
        own = [(trial, finding) for trial, finding in findings if trial.answer and trial.answer.task is task]
        wrong = _of("wrong", own)
        table.add_row(
            task.name,
            _judged_rightly(wrong),
            str(sum(finding.is_diagnosed for finding in wrong)),
            str(sum(finding.fails_publicly for finding in wrong)),
            _judged_rightly(_of("right", own)),
            _judged_rightly(_of("idle", own)),
            *_margins(own),
            style="red" if any(finding.misses for _, finding in own) else None,
        )
    return table


def _totals(findings: Findings) -> str:
    wrong = _of("wrong", findings)
    named, public = sum(f.is_diagnosed for f in wrong), sum(f.fails_publicly for f in wrong)
    shared = sum(f.is_diagnosed for trial, f in findings if trial.answer and trial.answer.like)
    worst, closest = _margins(findings)
    claims = {
        "reference": "the reference earns full marks",
        "stubs": "the stubs earn none",
        "release": "the release leaks nothing",
    }
    held = [claim for kind, claim in claims.items() if (found := _of(kind, findings)) and not found[0].misses]
    lines = [
        f"Wrong answers that lose points on their own task alone: {_judged_rightly(wrong)}. "
        f"Named by a diagnosis: {named} ({shared} by that of a twin). "
        f"Failing the public tests too: {public}.",
        *([locating.summary(located)] if (located := [f.located for f in wrong if f.located]) else []),
        f"Right answers with full marks: {_judged_rightly(_of('right', findings))}. "
        f"Answers with no work in them that earn nothing: {_judged_rightly(_of('idle', findings))}.",
        f"Errors as multiples of the tolerance: the worst right answer {worst}, "
        f"the closest wrong one {closest}.",
        *([f"Also proved: {'; '.join(held)}."] if held else []),
    ]
    return "\n" + "\n".join(textwrap.fill(line, 100) for line in lines)
