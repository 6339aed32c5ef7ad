"""Everything that is made from the results. Each pass holds one student's result at a time."""

import tempfile
from pathlib import Path

from ..grades.changes import move
from ..grades.folder import Folder
from ..grades.overrides import create_overrides
from .output import Spool, replacing, write_if_changed
from .pages import ClassReport, feedback_page
from .similarity import Pair, Similarity
from .spreadsheet import Columns, write_spreadsheet
from .stamps import Stamps, digest
from .summary import Summary


def check_inputs(out: Path) -> None:
    """Refuse a malformed file of the instructor's now, rather than after the class is graded."""
    Folder(out)


def write_reports(out: Path) -> Summary:
    """Write the feedback, the history, grades.csv and report.html. The caller holds the folder's lock."""
    folder, stamps = Folder(out), Stamps(out)
    create_overrides(out)
    summary, columns, history = Summary(out, folder.policy), Columns(), folder.history
    grades, work, earlier_moves = "", "", []
    for grade in folder.grades():
        student, inputs = grade.result.student, digest(grade)
        entries = history.record(grade)
        summary.has_news |= entries[-1].round == history.round
        summary.moves += filter(None, [move(student, entries, history.round)])
        earlier_moves += filter(None, [move(student, entries, history.round - 1)])
        if not stamps.has(page := folder.page(student), inputs):
            write_if_changed(page, feedback_page(grade, grade.code))
            stamps.note(page, inputs)
        summary.add(grade)
        columns.add(grade)
        grades = digest(grades, inputs)
        started = [task.id for task in grade.result.tasks if task.status != "not_started"]
        work = digest(work, student, grade.owner, grade.result.code, started)
    if not summary.has_news:
        summary.moves = earlier_moves
    summary.finish(folder)
    summary.compared, summary.pairs = stamps.remember(
        "similar", work, tuple[int, list[Pair]], lambda: _find_similar(folder)
    )
    inputs = digest(grades, summary.attention, summary.moves, summary.dropped, summary.pairs, summary.offer)
    if not stamps.has(path := out / "report.html", inputs):
        _write_class_report(path, summary, folder)
        stamps.note(path, inputs)
    if not stamps.has(path := out / "grades.csv", grades):
        with replacing(path) as file:
            write_spreadsheet(file, columns, folder.grades())
        stamps.note(path, grades)
    for student in folder.dropped:
        folder.page(student).unlink(missing_ok=True)
    stamps.remove_pages_except([folder.page(student) for student in folder.students])
    stamps.save()
    if summary.has_news:
        history.end_round()
    return summary


def _find_similar(folder: Folder) -> tuple[int, list[Pair]]:
    similarity = Similarity()
    for grade in folder.grades():
        if not grade.is_shared:
            started = [task.id for task in grade.result.tasks if task.status != "not_started"]
            similarity.add(grade.result.student, folder.code(grade.result.student), started)
    return len(similarity.students), similarity.pairs()


def _write_class_report(path: Path, summary: Summary, folder: Folder) -> None:
    with tempfile.TemporaryFile(dir=folder.out) as scratch, replacing(path) as file:
        report = ClassReport(Spool(scratch))
        for grade in folder.grades():
            report.add(grade)
        file.writelines(report.render(summary, folder))
