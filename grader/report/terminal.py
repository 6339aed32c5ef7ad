"""One result, or a class, on the terminal."""

from itertools import groupby, zip_longest
from textwrap import dedent, indent

from rich.table import Table
from rich.text import Text

from ..grades.changes import directions
from ..grades.results import UNSETTLED, Line, Result, TaskResult
from ..grades.values import count, plain
from .defence import print_moves
from .screen import Screen, one_line
from .summary import Summary

_STYLES = {
    "passed": "green",
    "failed": "red",
    "not_started": "dim",
    "needs_review": "yellow",
    "grader_error": "bold white on red",
}
_MARKS = {"passed": "ok", "failed": "FAIL", "not_started": "-", "needs_review": "?", "grader_error": "ERR"}
_LISTED_STUDENTS = 20
_LISTED_CASES = 3
_LISTED_NOTES = 5
_LISTED_MOVES = 5


def print_result(result: Result) -> None:
    screen = Screen()
    screen.say(one_line(": ".join(filter(None, [result.title, result.student])), 200), "bold")
    if result.attention:
        screen.say("Needs a person's attention: work may be there that was not graded.", "bold yellow")
        for sentence in result.attention:
            screen.say(indent(sentence, "  "), "yellow")
    if result.problem:
        screen.say(f"The submission could not be read: {result.problem}", "yellow")
    else:
        _print_tasks(screen, result.tasks)
        for task in result.tasks:
            if task.status not in ("passed", "not_started"):
                _print_failure(screen, task, named_checks=result.feedback != "score")
                for line in task.lines:
                    _print_line(screen, result, task, line)
    stand_ins = [
        f"{task.id} was graded with a working {', '.join(task.stand_ins)} in place of yours."
        for task in result.tasks
        if task.stand_ins
    ]
    if notes := [*result.intake_notes, *_folded(result), *stand_ins]:
        screen.say("\nNotes", "bold")
        for note in notes:
            screen.say(indent(note, "  "))
    statuses = [task.status for task in result.tasks]
    tally = ", ".join(
        f"{statuses.count(name)} {name.replace('_', ' ')}" for name in _MARKS if name in statuses
    )
    screen.say(f"\nScore: {plain(result.score)} / {plain(result.max_score)}  ({tally})", "bold")
    if result.has("grader_error"):
        screen.say("GRADER ERROR: a fault of the grader, not of this submission.", _STYLES["grader_error"])
    if result.has(*UNSETTLED):
        screen.say("The score is not final: a task counts 0 until the instructor settles it.", "yellow")


def _folded(result: Result) -> list[str]:
    """The notes on loading. With every task passed, none of them can have cost a point."""
    notes = result.load_notes
    if len(notes) > 2 and all(task.status == "passed" for task in result.tasks):
        return [f"{len(notes)} notes on loading, none of which cost a point; --json lists them."]
    if len(notes) > _LISTED_NOTES + 1:
        return [*notes[:_LISTED_NOTES], f"{len(notes) - _LISTED_NOTES} more on loading; --json lists them."]
    return notes


def _print_line(screen: Screen, result: Result, task: TaskResult, line: Line) -> None:
    piece = line.file if line.cell is None else f"cell {line.cell}"
    sources = (source for pieces in result.code.values() for label, source in pieces if label == piece)
    text = "".join(next(sources, "").split("\n")[line.line - 1 : line.line]).strip()
    if not text or text not in task.message:
        place = f"{line.file}:{line.line}" if line.cell is None else f"{line.file}, {piece}, line {line.line}"
        screen.say(f"  Look at {place}{': ' if text else ''}{one_line(text, 200)}")


def _print_tasks(screen: Screen, tasks: list[TaskResult]) -> None:
    """A block for each module, in two columns where they fit."""
    points = {task.id: f"{plain(task.score)}/{plain(task.max_score)}" for task in tasks}
    width = max(map(len, points.values()), default=0)
    lines: list[Text] = []
    starts = []
    for module, group in groupby(tasks, lambda task: task.id.rpartition(".")[0]):
        starts.append(len(lines))
        lines.append(screen.text(module, "bold"))
        for task in group:
            mark = screen.text(f"{_MARKS[task.status]:>4}", _STYLES[task.status])
            name = screen.text(task.id.rpartition(".")[2])
            lines.append(Text.assemble(" ", mark, f" {points[task.id]:>{width}} ", name))
    fold = min(starts, key=lambda start: abs(2 * start - len(lines)), default=0)
    left = max((line.cell_len for line in lines[:fold]), default=0) + 2
    if (
        len(lines) > 12
        and fold
        and left + max(line.cell_len for line in lines[fold:]) <= screen.console.width
    ):
        rows = zip_longest(lines[:fold], lines[fold:], fillvalue=Text())
        lines = [Text.assemble(one, " " * (left - one.cell_len) if two else "", two) for one, two in rows]
    screen.console.print(Text("\n").join(lines), soft_wrap=True)


def _print_failure(screen: Screen, task: TaskResult, named_checks: bool) -> None:
    heading = f"{task.status.replace('_', ' ').upper()} {task.id}"
    failed = [f"Failed check: {check.name}" for check in task.checks if named_checks and not check.passed]
    body = task.message.strip("\n") or "\n".join(failed)
    if body:
        screen.say()
        # A message may bring its own heading.
        first, _, rest = body.partition("\n")
        if first.startswith(heading):
            heading, body = first, rest
        else:
            body = indent(dedent(body), "  ")
        screen.say(heading, _STYLES[task.status])
        screen.say(body)


def print_summary(summary: Summary) -> None:
    screen = Screen()
    size = len(summary.standings)
    screen.say(f"{summary.title or 'Results'}: {count(size, 'submission')}", "bold")
    _print_concerns(screen, summary)
    if size > _LISTED_STUDENTS:
        _print_distribution(screen, summary)
    elif size:
        _print_standings(screen, summary)
    if figures := summary.statistics():
        listed = ", ".join(f"{name} {plain(value)}" for name, value in figures.items())
        screen.say(f"Out of {plain(summary.maximum)}: {listed}")
    if summary.policy.due:
        screen.say(f"{summary.policy.describe()} Late: {summary.timing['late']}.")
    for mistake in summary.commonest_mistakes()[:1]:
        screen.say(f"Commonest mistake: {mistake.name} in {mistake.task} ({len(mistake.students)})")
    if summary.pairs:
        screen.say(
            f"Unusually similar: {count(len(summary.pairs), 'pair')}; see the class report and similar.csv."
        )
    if summary.dropped:
        screen.say(f"Dropped ({len(summary.dropped)}): {one_line(', '.join(summary.dropped), 80)}")
    if summary.has_news and summary.moves:
        _print_moves(screen, summary)
    screen.say(f"\nClass report: {summary.out / 'report.html'} (beside it: grades.csv, feedback/)")
    if summary.held:
        screen.say(
            f"{count(summary.held, 'grade')} left blank. The class report says how to settle each.", "yellow"
        )
    if summary.grader_errors:
        text = (
            f"GRADER ERROR in {count(summary.grader_errors, 'submission')}: the fault is not the student's."
        )
        screen.say(text, _STYLES["grader_error"])


def _print_moves(screen: Screen, summary: Summary) -> None:
    moves = summary.moves
    screen.say(f"\n{count(len(moves), 'grade')} moved: {directions(moves)}", "bold")
    print_moves(screen, moves[:_LISTED_MOVES], lines_each=3)
    if len(moves) > _LISTED_MOVES:
        screen.say(f"  `grader changes {summary.out}` lists them all.")
    if summary.offer:
        screen.say(summary.offer, "yellow")


def _print_standings(screen: Screen, summary: Summary) -> None:
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    table.add_column(overflow="fold")
    table.add_column(justify="right", no_wrap=True)
    table.add_column()
    for each in summary.standings:
        remarks = [*each.holds, *([f"{count(each.days_late, 'day')} late"] if each.days_late else [])]
        score = f"{plain(each.so_far)} so far" if each.holds else plain(each.so_far)
        score = "excused" if each.excused else score
        table.add_row(screen.text(one_line(each.who, 44)), score, screen.text(", ".join(remarks), "yellow"))
    screen.console.print(table)


def _print_distribution(screen: Screen, summary: Summary) -> None:
    bands = summary.distribution()
    merged = [(bands[at][0], bands[at][1] + bands[at + 1][1]) for at in range(0, 10, 2)]
    tallest = max(size for _, size in merged) or 1
    for low, size in reversed(merged):
        screen.say(f"  from {low:>4} {size:>5} {'#' * -(-40 * size // tallest)}".rstrip())


def _print_concerns(screen: Screen, summary: Summary) -> None:
    concerns = summary.concerns()
    who = {each.student: one_line(each.who, 44) for each in summary.standings}
    if concerns:
        screen.say("Needs attention", "bold")
    for kind, heading, _, cases in concerns:
        style = _STYLES["grader_error"] if kind == "grader error" else "yellow"
        if kind in ("explanations to mark", "no time") or not any(case.text for case in cases):
            students = [case.student for case in cases if case.student]
            screen.say(f"  {heading} ({len(students)}): {one_line(', '.join(students[:20]), 40)}", style)
            for case in cases[: len(cases) - len(students)]:
                screen.say(f"    If all came in time, add this row to overrides.csv: {case.settle}")
            continue
        is_urgent = kind in ("attention", "faulty override")
        shown = cases[: 10 if is_urgent or len(summary.standings) <= 10 else _LISTED_CASES]
        shown = shown[:_LISTED_CASES] if kind == "hard task" else shown
        more = f", the first {len(shown)} here" if len(shown) < len(cases) else ""
        screen.say(f"  {heading} ({len(cases)}{more})", style)
        for case in shown:
            line = ": ".join(filter(None, [who.get(case.student), case.text]))
            screen.say(f"    {one_line(line, 400 if is_urgent else 150)}")
    if concerns:
        screen.say()
