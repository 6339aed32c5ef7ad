"""Everything that is made from the results, in one pass over them."""

import json
import tempfile
from pathlib import Path

from ..grades.folder import Folder
from ..grades.overrides import create_overrides, read_overrides
from ..grades.policy import read_policy
from .output import Spool, replacing, write_if_changed
from .pages import ClassReport, feedback_page
from .similarity import Similarity
from .spreadsheet import COLUMNS, spreadsheet_row, write_spreadsheet
from .summary import Summary


def check_inputs(out: Path) -> None:
    """Refuse a malformed overrides.csv or policy.toml now, rather than after the class is graded."""
    read_policy(out)
    read_overrides(out)


def write_reports(out: Path) -> Summary:
    """Write feedback/STUDENT.html, grades.csv and report.html. The caller holds the folder's lock."""
    folder = Folder(out)
    create_overrides(out)
    summary, similarity = Summary(out, folder.policy), Similarity()
    columns = dict.fromkeys(COLUMNS)
    with tempfile.TemporaryFile(dir=out) as scratch:
        spool = Spool(scratch)
        report = ClassReport(spool)
        for grade in folder.grades():
            student = grade.result.student
            code = folder.code(student)
            write_if_changed(folder.page(student), feedback_page(grade, code))
            summary.add(grade)
            report.add(grade)
            similarity.add(
                student, code, [task.id for task in grade.result.tasks if task.status != "not_started"]
            )
            row = spreadsheet_row(grade)
            columns |= dict.fromkeys(row)
            spool.add("spreadsheet", json.dumps(row))
        summary.finish(folder.complaints)
        summary.compared, summary.pairs = len(similarity.students), similarity.pairs()
        with replacing(out / "report.html") as file:
            file.writelines(report.render(summary, folder))
        with replacing(out / "grades.csv") as file:
            write_spreadsheet(file, list(columns), map(json.loads, spool.read("spreadsheet")))
    return summary
