"""One result, or a class, on the terminal. Text is never read as markup or as escape codes."""

from itertools import groupby, zip_longest
from textwrap import dedent, indent

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..grades.results import UNSETTLED, Result, TaskResult
from ..grades.values import count, plain
from ..kit.loader.text import printable, shorten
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


class _Screen:
    def __init__(self) -> None:
        self.console = Console(markup=False, highlight=False, emoji=False)

    def text(self, text: str, style: str = "") -> Text:
        # A name must not stop the program on a terminal that cannot show its script.
        encoding = self.console.encoding
        return Text(printable(text).encode(encoding, "backslashreplace").decode(encoding), style)

    def say(self, text: str = "", style: str = "") -> None:
        self.console.print(self.text(text, style), soft_wrap=True)


def print_result(result: Result) -> None:
    screen = _Screen()
    screen.say(_one_line(": ".join(filter(None, [result.title, result.student])), 200), "bold")
    if result.problem:
        screen.say(f"The submission could not be read: {result.problem}", "yellow")
    else:
        _print_tasks(screen, result.tasks)
        for task in result.tasks:
            if task.status not in ("passed", "not_started"):
                _print_failure(screen, task, named_checks=result.feedback != "score")
    stand_ins = [
        f"{task.id} was graded with a working {', '.join(task.stand_ins)} in place of yours."
        for task in result.tasks
        if task.stand_ins
    ]
    if notes := [*result.intake_notes, *result.load_notes, *stand_ins]:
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


def _print_tasks(screen: _Screen, tasks: list[TaskResult]) -> None:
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


def _print_failure(screen: _Screen, task: TaskResult, named_checks: bool) -> None:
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
    screen = _Screen()
    size = len(summary.standings)
    screen.say(f"{summary.title or 'Results'}: {count(size, 'submission')}", "bold")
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
            f"Unusually similar: {count(len(summary.pairs), 'pair')}; the class report shows the code."
        )
    _print_concerns(screen, summary)
    screen.say(f"\nClass report: {summary.out / 'report.html'} (beside it: grades.csv, feedback/)")
    if summary.held:
        screen.say(
            f"{count(summary.held, 'grade')} left blank; settle in {summary.out / 'overrides.csv'}", "yellow"
        )
    if summary.grader_errors:
        text = (
            f"GRADER ERROR in {count(summary.grader_errors, 'submission')}: the fault is not the student's."
        )
        screen.say(text, _STYLES["grader_error"])


def _print_standings(screen: _Screen, summary: Summary) -> None:
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    table.add_column(overflow="fold")
    table.add_column(justify="right", no_wrap=True)
    table.add_column()
    for each in summary.standings:
        remarks = [*each.holds, *([f"{count(each.days_late, 'day')} late"] if each.days_late else [])]
        score = f"{plain(each.so_far)} so far" if each.holds else plain(each.so_far)
        table.add_row(screen.text(_one_line(each.who, 44)), score, screen.text(", ".join(remarks), "yellow"))
    screen.console.print(table)


def _print_distribution(screen: _Screen, summary: Summary) -> None:
    bands = summary.distribution()
    merged = [(bands[at][0], bands[at][1] + bands[at + 1][1]) for at in range(0, 10, 2)]
    tallest = max(size for _, size in merged) or 1
    for low, size in reversed(merged):
        screen.say(f"  from {low:>4} {size:>5} {'#' * -(-40 * size // tallest)}".rstrip())


def _print_concerns(screen: _Screen, summary: Summary) -> None:
    concerns = summary.concerns()
    who = {each.student: _one_line(each.who, 44) for each in summary.standings}
    if concerns:
        screen.say("\nNeeds attention", "bold")
    for kind, heading, _, cases in concerns:
        style = _STYLES["grader_error"] if kind == "grader error" else "yellow"
        if kind in ("explanations to mark", "marked late", "no zone", "no time"):
            names = _one_line(", ".join(student for student, _ in cases[:20]), 40)
            screen.say(f"  {heading} ({len(cases)}): {names}", style)
            continue
        shown = cases[: 10 if kind == "faulty override" or len(summary.standings) <= 10 else _LISTED_CASES]
        more = f", the first {len(shown)} here" if len(shown) < len(cases) else ""
        screen.say(f"  {heading} ({len(cases)}{more})", style)
        for student, text in shown:
            line = text if kind == "faulty override" or not student else f"{who[student]}: {text}"
            screen.say(f"    {_one_line(line, 400 if kind == 'faulty override' else 150)}")


def _one_line(text: str, limit: int) -> str:
    return shorten(" ".join(printable(text).split()), limit)
