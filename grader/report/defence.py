"""On the terminal: how one grade came about, and whose grades moved."""

from collections.abc import Sequence

from ..grades.arithmetic import Grade, describe_dispute
from ..grades.decisions import WHOLE
from ..grades.folder import Folder
from ..grades.history import Entry, Move, State, describe, reasons, shown, state_of
from ..grades.values import describe_time, plain, signed, with_name
from .screen import one_line, say, say_each


def print_grade(folder: Folder, student: str) -> None:
    grade, dropped = folder.grade(student), student in folder.dropped
    result, now = grade.result, state_of(grade, dropped)
    out_of = "" if dropped or grade.excused else f" out of {plain(grade.maximum)}"
    say(f"{one_line(with_name(result.student, result.origin.name), 100)}: {shown(now)}{out_of}", "bold")
    if grade.holds:
        say(f"Not final: {', '.join(grade.holds)}.", "yellow")
    problems = [f"{id}: {describe_dispute(rows)}" for id, rows in grade.disputes.items()]
    problems += [f"{id}: {why}" for id, why in grade.lapsed.items()]
    problems += [f"Older than the work, in overrides.csv: {text}" for text in grade.outdated]
    say_each([*grade.attention, *problems, *map(str, grade.complaints)], style="yellow")
    say("\nThe sum", "bold")
    for step in grade.steps:
        points = signed(step.points) if step.signed else plain(step.points)
        say(f"  {points:>7}  {step.label}{f', out of {plain(step.out_of)}' if step.out_of else ''}")
    say(f"  {plain(grade.so_far):>7}  {'So far' if grade.holds else 'Total'}")
    say_each([*filter(None, [result.problem]), *grade.remarks, *_comments(grade, WHOLE)])
    _print_tasks(grade)
    say_each(f'Comment on {note.label}, line {note.line}: "{note.text}"' for note in grade.line_comments)
    if (attempts := folder.attempts.get(grade.owner)) and len(attempts.all) > 1:
        say("\nAttempts", "bold")
        for at, attempt in enumerate(attempts.all):
            grading = next(attempts.gradings(at), None)
            when = describe_time(grade.policy.local(attempt.time)) if attempt.time else "no time"
            say(f"  {at + 1}: {when}, {f'tested {plain(grading.score)}' if grading else 'not graded'}")
    _print_history(grade, folder.history.entries(student), now)


def _comments(grade: Grade, id: str) -> list[str]:
    return [f'Comment: "{text}"' for text in grade.comments.get(id, [])]


def _print_tasks(grade: Grade) -> None:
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
        say("\nPoints that were lost, or given by hand", "bold")
    for id, heading, notes in lines:
        say(f"  {id}: {heading}")
        say_each([*notes, *grade.task_remarks(id), *_comments(grade, id)], 4)


def _print_history(grade: Grade, entries: list[Entry], now: State) -> None:
    dated = [(f"{describe_time(grade.policy.local(e.at))}, round {e.round}", e.state) for e in entries]
    if not entries or entries[-1].state != now:
        dated.append(("Not recorded until `grader report` is run", now))
    say("\nHistory", "bold")
    for at, (heading, state) in enumerate(dated):
        say(f"  {heading}: {shown(state)}")
        say_each(reasons(dated[at - 1][1], state) if at else _first(state), 4)


def _first(state: State) -> list[str]:
    tested = plain(sum(outcome.score for outcome in state.tasks.values()))
    return [
        f"Tested: {tested} (submission {state.submission_digest[:12]}, tests {state.suite_digest[:12]})",
        *map(describe, state.decisions),
        *([state.lateness] if state.policy else []),
    ]


def print_moves(moves: Sequence[Move], lines_each: int | None = None) -> None:
    for each in moves:
        change = f" ({signed(each.change)})" if each.change else " (the same sum)"
        heading = f"  {one_line(each.student, 44)}: {each.before} -> {each.after}{change}"
        say(heading, "red" if each.change < 0 else "")
        say_each(each.reasons[:lines_each], 4, limit=150 if lines_each else 400)
        if lines_each and len(each.reasons) > lines_each:
            say(f"    and {len(each.reasons) - lines_each} more")
