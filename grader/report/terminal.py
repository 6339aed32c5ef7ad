"""One result, or a class, on the terminal."""

from collections import Counter
from textwrap import dedent, indent

from rich.columns import Columns
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..grades.history import directions
from ..grades.results import UNSETTLED, Line, Result, TaskResult
from ..grades.values import count, plain
from .defence import print_moves
from .screen import one_line, say, say_each, some, styled
from .summary import Summary

_STYLES = {
    "passed": "green",
    "failed": "red",
    "not_started": "dim",
    "needs_review": "yellow",
    "grader_error": "bold white on red",
}
_MARKS = {"passed": "ok", "failed": "FAIL", "not_started": "-", "needs_review": "?", "grader_error": "ERR"}
# So many are listed, and the class report or --json has the rest.
_STUDENTS, _CASES, _NOTES, _MOVES = 20, 3, 5, 5


def print_result(result: Result) -> None:
    say(one_line(": ".join(filter(None, [result.title, result.student])), 200), "bold")
    if result.attention:
        say("Needs a person's attention: work may be there that was not graded.", "bold yellow")
        say(indent("\n".join(result.attention), "  "), "yellow")
    if result.problem:
        say(f"The submission could not be read: {result.problem}", "yellow")
    else:
        Console().print(Columns(map(_cell, result.tasks), padding=(0, 3), column_first=True))
        for task in result.tasks:
            if task.status not in ("passed", "not_started"):
                _print_failure(result, task)
    if notes := _notes(result):
        say("\nNotes", "bold")
        say(indent("\n".join(notes), "  "))
    statuses = [task.status.replace("_", " ") for task in result.tasks]
    tally = ", ".join(f"{size} {status}" for status, size in Counter(statuses).most_common())
    say(f"\nScore: {plain(result.score)} / {plain(result.max_score)}  ({tally})", "bold")
    if result.has("grader_error"):
        say("GRADER ERROR: a fault of the grader, not of this submission.", _STYLES["grader_error"])
    if result.has(*UNSETTLED):
        say("The score is not final: a task counts 0 until the instructor settles it.", "yellow")


def _cell(task: TaskResult) -> Text:
    points, name = f"{plain(task.score)}/{plain(task.max_score)}", task.id.partition(".")[2]
    return styled(f"{_MARKS[task.status]:>4} {points:>6} {name}", _STYLES[task.status])


def _notes(result: Result) -> list[str]:
    loading = result.load_notes
    if len(loading) > 2 and all(task.status == "passed" for task in result.tasks):
        loading = [f"{len(loading)} notes on loading, none of which cost a point; --json lists them."]
    elif len(loading) > _NOTES:
        loading = [*loading[:_NOTES], f"{len(loading) - _NOTES} more on loading; --json lists them."]
    stand_ins = [
        f"{task.id} was graded with a working {', '.join(task.stand_ins)} in place of yours."
        for task in result.tasks
        if task.stand_ins
    ]
    return [*result.intake_notes, *loading, *stand_ins]


def _print_failure(result: Result, task: TaskResult) -> None:
    failed = [f"Failed check: {check.name}" for check in task.checks if not check.passed]
    if body := task.message.strip("\n") or ("" if result.feedback == "score" else "\n".join(failed)):
        say(f"\n{task.status.replace('_', ' ').upper()} {task.id}", _STYLES[task.status])
        say(indent(dedent(body), "  "))
    for line in task.lines:
        _print_line(result, task, line)


def _print_line(result: Result, task: TaskResult, line: Line) -> None:
    piece = line.file if line.cell is None else f"cell {line.cell}"
    sources = (source for pieces in result.code.values() for label, source in pieces if label == piece)
    text = "".join(next(sources, "").split("\n")[line.line - 1 : line.line]).strip()
    if not text or text not in task.message:
        place = f"{line.file}:{line.line}" if line.cell is None else f"{line.file}, {piece}, line {line.line}"
        say(f"  Look at {place}{': ' if text else ''}{one_line(text, 200)}")


def print_summary(summary: Summary) -> None:
    size = len(summary.standings)
    say(f"{summary.title or 'Results'}: {count(size, 'submission')}", "bold")
    if summary.attention:
        _print_concerns(summary)
    if 0 < size <= _STUDENTS:
        _print_standings(summary)
    if figures := summary.statistics():
        listed = ", ".join(f"{name} {plain(value)}" for name, value in figures.items())
        say(f"Out of {plain(summary.maximum)}: {listed}")
    if summary.policy.due:
        say(f"{summary.policy.describe()} Late: {summary.timing['late']}.")
    for mistake in summary.commonest_mistakes()[:1]:
        say(f"Commonest mistake: {mistake.name} in {mistake.task} ({len(mistake.students)})")
    if summary.pairs:
        say(f"Unusually similar: {count(len(summary.pairs), 'pair')}; see the class report and similar.csv.")
    if summary.dropped:
        say(f"Dropped ({len(summary.dropped)}): {some(summary.dropped, 5)}")
    if summary.has_news and (moves := summary.moves):
        say(f"\n{count(len(moves), 'grade')} moved: {directions(moves)}", "bold")
        print_moves(moves[:_MOVES], lines_each=3)
        if len(moves) > _MOVES:
            say(f"  `grader changes {summary.out}` lists them all.")
        if summary.offer:
            say(summary.offer, "yellow")
    say(f"\nClass report: {summary.out / 'report.html'} (beside it: grades.csv, feedback/)")
    if summary.held:
        say(f"{count(summary.held, 'grade')} left blank. The class report says how to settle each.", "yellow")
    if errors := summary.attention.get("grader error"):
        whose = count(len(errors), "submission")
        say(f"GRADER ERROR in {whose}: the fault is not the student's.", _STYLES["grader_error"])


def _print_standings(summary: Summary) -> None:
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    table.add_column(overflow="fold")
    table.add_column(justify="right", no_wrap=True)
    for each in summary.standings:
        remarks = [*each.holds, *([f"{count(each.days_late, 'day')} late"] if each.days_late else [])]
        score = "excused" if each.excused else plain(each.so_far) + " so far" * bool(each.holds)
        table.add_row(styled(one_line(each.who, 44)), score, styled(", ".join(remarks), "yellow"))
    Console().print(table)


def _print_concerns(summary: Summary) -> None:
    who = {each.student: one_line(each.who, 44) for each in summary.standings}
    say("Needs attention", "bold")
    for kind, heading, _, cases in summary.concerns():
        style = _STYLES["grader_error"] if kind == "grader error" else "yellow"
        if kind in ("explanations to mark", "no time") or not any(case.text for case in cases):
            students = [case.student for case in cases if case.student]
            say(f"  {heading} ({len(students)}): {some(students, _CASES)}", style)
            for case in cases[: len(cases) - len(students)]:
                say(f"    If all came in time, add this row to overrides.csv: {case.settle}")
            continue
        is_urgent = kind in ("attention", "faulty override")
        shown = cases[: 10 if is_urgent or (len(who) <= 10 and kind != "hard task") else _CASES]
        more = f", the first {len(shown)} here" if len(shown) < len(cases) else ""
        say(f"  {heading} ({len(cases)}{more})", style)
        named = (case._replace(student=who.get(case.student, "")) for case in shown)
        say_each(map(str, named), 4, limit=400 if is_urgent else 150)
    say()
