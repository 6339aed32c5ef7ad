"""Everything that is made from the results. Each pass holds one student's result at a time."""

from ..files import write_atomically
from ..grades.changes import Move, move
from ..grades.folder import Folder
from ..grades.overrides import create_overrides
from ..integrity.copies.fingerprints import Pair
from ..integrity.copies.known import known_files
from ..integrity.copies.search import attempted, find_similar, write_similar
from .class_page import class_report
from .feedback import feedback_page
from .spreadsheet import Columns, spreadsheet
from .stamps import Stamps, digest
from .summary import Summary


def write_reports(folder: Folder) -> Summary:
    """Write the feedback, the history, grades.csv and report.html. The caller holds the folder's lock."""
    out, stamps = folder.out, Stamps(folder.out)
    create_overrides(out)
    folder.marks.record.keep()
    summary, columns, history = Summary(out, folder.policy), Columns(), folder.history
    grades, work, earlier_moves = "", "", list[Move]()
    for grade in folder.grades():
        student, inputs = grade.result.student, digest(grade)
        entries = history.record(grade)
        summary.has_news |= entries[-1].round == history.round
        summary.moves += filter(None, [move(student, entries, history.round)])
        earlier_moves += filter(None, [move(student, entries, history.round - 1)])
        if not stamps.has(page := folder.page(student), inputs):
            write_atomically(page, feedback_page(grade))
            stamps.note(page, inputs)
        if folder.link:
            folder.link.show(grade, folder.latest(student), folder.marks)
        summary.add(grade)
        columns.add(grade)
        grades = digest(grades, inputs)
        latest = (grade.passed_over or grade).result
        work = digest(work, student, grade.owner, latest.code, attempted(latest))
    folder.marks.record.keep()
    if not summary.has_news:
        summary.moves = earlier_moves
    summary.finish(folder)
    work = digest(work, [path.read_bytes() for path in known_files(out)])
    summary.pairs = stamps.remember("similar", work, list[Pair], lambda: find_similar(folder))
    write_similar(out, summary.pairs)
    inputs = digest(grades, work, summary.attention, summary.moves, summary.dropped, summary.offer)
    if not stamps.has(path := out / "report.html", inputs):
        write_atomically(path, class_report(summary, folder))
        stamps.note(path, inputs)
    if not stamps.has(path := out / "grades.csv", grades):
        write_atomically(path, spreadsheet(columns, folder.grades()))
        stamps.note(path, grades)
    for student in folder.dropped:
        history.record(folder.grade(student), dropped=True)
        folder.page(student).unlink(missing_ok=True)
    stamps.remove_pages_except([folder.page(student) for student in folder.students])
    stamps.save()
    if summary.has_news:
        history.end_round()
    return summary
