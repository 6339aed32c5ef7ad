"""Synthetic results, for the tests of reports and exports."""

import csv
import json
from pathlib import Path

from grader.course.formgrader import open_link
from grader.grades.attempts import Attempt
from grader.grades.course import update_settings
from grader.grades.folder import Folder
from grader.grades.results import CheckResult, Origin, Result, TaskResult, result_path, write_result
from grader.grades.store import Store
from grader.report import build

HEADER = "student,task,score,extension,submitted,comment,adjust\n"


def make_result(student, second=30, status="failed", origin=None, **fields):
    """A result out of 100: a first task passed for 60, and a second worth 40."""
    tasks = [
        TaskResult(id="shapes.area", status="passed", score=60, max_score=60),
        TaskResult(
            id="shapes.volume",
            status=status,
            score=second,
            max_score=40,
            message="Got 3, expected 4",
            detail="for the instructor's eyes",
            mistake="off-by-one" if status == "failed" else None,
            checks=[CheckResult("a cube holds its side cubed", status == "passed", second, 40)],
        ),
    ]
    defaults = {"tasks": tasks, "score": 60 + second, "lesson": "shapes", "title": "Shapes and sizes"}
    return Result(student=student, max_score=100, origin=Origin(**origin or {}), **defaults | fields)


def add(out, student, *arguments, code=None, **fields):
    write_result(out, make_result(student, *arguments, **fields))
    if code:
        path = result_path(out, student)
        path.write_text(
            json.dumps(json.loads(path.read_bytes()) | {"code": {"shapes": [["shapes.py", code]]}})
        )


def hand_in(out, student, second=30, work="first", tests="one", files=None, **fields):
    """Store an attempt and its grading, as `grader grade` does. `work` stands for the files."""
    status = fields.pop("status", "passed" if second == 40 else "failed")
    result = make_result(student, second, status, submission_digest=work, suite_digest=tests, **fields)
    result.attachments = list(files or {})
    store, origin = Store(out, "shapes", "", [student]), result.origin
    attempts = store.take(student, origin, [Attempt(files=work, time=origin.submitted_at)])
    result.attempt = attempts.key([each.files for each in attempts.all].index(work))
    store.put(result, files or {}, result.attempt == attempts.key(-1))


def write_reports(out):
    return build.write_reports(Folder(out, open_link))


def update_policy(out, **changes):
    update_settings(out, **changes)
    return Folder(out).policy


def override(out, *rows):
    (out / "overrides.csv").write_text(HEADER + "".join(f"{row}\n" for row in rows), encoding="utf-8")


def graded(out: Path):
    """Write the reports, and return the rows of grades.csv by student."""
    write_reports(out)
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def page(out, student):
    return (out / "feedback" / f"{student}.html").read_text(encoding="utf-8")
