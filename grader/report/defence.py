"""On the terminal: how one grade came about, and whose grades moved."""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice

from ..grades.arithmetic import WHOLE, Grade, describe_dispute
from ..grades.changes import Move, describe, reasons, shown
from ..grades.folder import Folder
from ..grades.history import Entry, State, state_of
from ..grades.values import describe_time, plain, signed, with_name
from .screen import Screen, one_line


def print_grade(folder: Folder, student: str) -> None:
    grade, dropped = folder.grade(student), student in folder.dropped
    screen, result, now = Screen(), grade.result, state_of(grade, dropped)
    out_of = "" if dropped or grade.excused else f" out of {plain(grade.maximum)}"
    screen.say(
        f"{one_line(with_name(result.student, result.origin.name), 100)}: {shown(now)}{out_of}", "bold"
    )
    if grade.holds:
        screen.say(f"Not final: {', '.join(grade.holds)}.", "yellow")
    problems = [f"{id}: {describe_dispute(rows)}" for id, rows in grade.disputes.items()]
    problems += [f"{id}: {why}" for id, why in grade.lapsed.items()]
    problems += [f"Older than the work, in overrides.csv: {text}" for text in grade.outdated]
    for text in [*grade.attention, *problems, *map(str, grade.complaints)]:
        screen.say(f"  {one_line(text, 400)}", "yellow")
    screen.say("\nThe sum", "bold")
    for step in grade.steps:
        points = signed(step.points) if step.signed else plain(step.points)
        screen.say(f"  {points:>7}  {step.label}{f', out of {plain(step.out_of)}' if step.out_of else ''}")
    screen.say(f"  {plain(grade.so_far):>7}  {'So far' if grade.holds else 'Total'}")
    for remark in [
        *filter(None, [result.problem]),
        *grade.remarks,
        *(f'Comment: "{text}"' for text in grade.comments.get(WHOLE, [])),
    ]:
        screen.say(f"  {one_line(remark, 400)}")
    _print_tasks(screen, grade)
    for note in grade.line_comments:
        screen.say("  " + one_line(f'Comment on {note.label}, line {note.line}: "{note.text}"', 400))
    if len(attempts := folder.attempts[grade.owner].all if grade.owner else []) > 1:
        screen.say("\nAttempts", "bold")
        for at, attempt in enumerate(attempts):
            tested = [plain(each.score) for each in islice(folder.attempts[grade.owner].gradings(at), 1)]
            when = describe_time(grade.policy.local(attempt.time)) if attempt.time else "no time"
            screen.say(f"  {at + 1}: {when}, {f'tested {tested[0]}' if tested else 'not graded'}")
    _print_history(screen, grade, folder.history.entries(student), now)


def _print_tasks(screen: Screen, grade: Grade) -> None:
    lines = []
    for task in grade.result.tasks:
        notes = [f'Fails "{check.name}".' for check in task.checks if not check.passed]
        notes += [f"Recognised mistake: {task.mistake}."] if task.mistake else []
        if task.status != "passed" or grade.task_remarks(task.id):
            heading = f"{plain(grade.points(task))}/{plain(task.max_score)}, {task.status.replace('_', ' ')}"
            lines.append((task.id, heading, notes))
    for item in grade.result.explanations:
        if item.manual_points or item.id in grade.adjustments:
            lines.append((item.id, f"{plain(grade.points(item))}/{plain(item.manual_points)}", []))
    if lines:
        screen.say("\nPoints that were lost, or given by hand", "bold")
    for id, heading, notes in lines:
        screen.say(f"  {id}: {heading}")
        comments = [f'Comment: "{text}"' for text in grade.comments.get(id, [])]
        for note in [*notes, *grade.task_remarks(id), *comments]:
            screen.say(f"    {one_line(note, 400)}")


def _print_history(screen: Screen, grade: Grade, entries: list[Entry], now: State) -> None:
    def when(time: datetime) -> str:
        return describe_time(grade.policy.local(time))

    dated = [(f"{when(entry.at)}, round {entry.round}", entry.state) for entry in entries]
    if not entries or entries[-1].state != now:
        dated.append(("Not recorded until `grader report` is run", now))
    screen.say("\nHistory", "bold")
    before = None
    for heading, state in dated:
        screen.say(f"  {heading}: {shown(state)}")
        for line in reasons(before, state) if before else _first(state):
            screen.say(f"    {one_line(line, 400)}")
        before = state


def _first(state: State) -> list[str]:
    tested = plain(sum(outcome.score for outcome in state.tasks.values()))
    return [
        f"Tested: {tested} (submission {state.submission_digest[:12]}, tests {state.suite_digest[:12]})",
        *map(describe, state.decisions),
        *([state.lateness] if state.policy else []),
    ]


def print_moves(screen: Screen, moves: Sequence[Move], lines_each: int | None = None) -> None:
    for each in moves:
        change = f" ({signed(each.change)})" if each.change else " (the same sum)"
        heading = f"  {one_line(each.student, 44)}: {each.before} -> {each.after}{change}"
        screen.say(heading, "red" if each.change < 0 else "")
        for line in each.reasons[:lines_each]:
            screen.say(f"    {one_line(line, 150 if lines_each else 400)}")
        if lines_each and len(each.reasons) > lines_each:
            screen.say(f"    and {len(each.reasons) - lines_each} more")
