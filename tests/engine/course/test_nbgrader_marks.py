"""Marks in the formgrader and rows of overrides.csv make one grade, whichever command reports it.

The first release graded the course: s01 has 10 of 10, and s02 has 7 and a mark of 2.5 on `affine`.
"""

import csv
import io
import shutil
import zipfile
from datetime import datetime
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from nbgrader.api import Gradebook

from ..support.classes import run_here
from ..support.nbgrader_course import environment, exported, grades, mark, nbgrader

ROSTER = "Student,ID,SIS User ID,SIS Login ID,Section,vectors (77)\n    Points Possible,,,,,10\n"
ROSTER += "One,1,,s01,A,\nTwo,2,,s02,A,\n"


@pytest.fixture
def course(tmp_path):
    zipfile.ZipFile(Path(__file__).parents[2] / "released/course.zip").extractall(tmp_path)
    (tmp_path / "roster.csv").write_text(ROSTER)
    with environment(tmp_path):
        yield tmp_path / "course"


def gradebook_of(course):
    return Gradebook(f"sqlite:///{course / 'gradebook.db'}")


def override(course, *rows):
    header = "student,task,score,extension,submitted,comment,adjust"
    (course / "reports/vectors/overrides.csv").write_text("\n".join([header, *rows]) + "\n")


def page(course, student):
    return BeautifulSoup((course / f"feedback/{student}/vectors/vectors.html").read_text(), "html.parser")


def agreed(course, capfdbinary):
    """Each student's grade, or None for a blank, once all the commands are seen to give the same."""
    out = course / "reports/vectors"

    def numbers(pairs):
        return {student: float(text) if text else None for student, text in pairs}

    # The kit's commands go first: they must see the formgrader without any command of nbgrader's.
    capfdbinary.readouterr()
    assert run_here("export", out, "--to", "canvas", "--roster", course.parent / "roster.csv") == 0
    rows = list(csv.reader(io.StringIO(capfdbinary.readouterr().out.decode("utf-8-sig"))))
    found = numbers((row[3], row[-1]) for row in rows[2:])
    assert run_here("report", out) == 0
    rows = csv.DictReader((out / "grades.csv").read_text("utf-8-sig").splitlines())
    assert numbers((row["student"], row["score"]) for row in rows) == found
    assert numbers((student, row["score"]) for student, row in exported(course).items()) == found
    nbgrader(course, "generate_feedback", "vectors")
    scores = {student: page(course, student).select_one(".score") for student in found}
    assert numbers((s, "" if "not final" in tag.text else tag.b.text) for s, tag in scores.items()) == found
    return found


def test_each_source_is_seen_by_every_command_and_by_the_other_source(course, capfdbinary):
    override(course, "s01,cosines,1,,,Copied from the notes.,", "*,,,,,,-0.5")
    with gradebook_of(course) as gradebook:
        place = ("vectors", "vectors", "s02")
        gradebook.find_grade("layers-cosines", *place).extra_credit = 0.25
        gradebook.find_comment("layers-affine-answer", *place).manual_comment = "Only the <b>sign</b>."
        gradebook.db.commit()
    assert agreed(course, capfdbinary) == {"s01": 7.5, "s02": 9.25}
    assert grades(course, "vectors", "s01")["layers-cosines"] == (1, 1, False)
    assert grades(course, "vectors", "s02")["layers-cosines"] == (3, 3.25, False)
    assert "Copied from the notes." in page(course, "s01").text
    assert "Only the <b>sign</b>." in page(course, "s02").text
    assert "2.5 / 3" in page(course, "s02").find(id="layers.affine").text

    # Nothing was copied, so a decision ends where it was made. Feedback follows without --force.
    override(course)
    mark(course, "vectors", "s02", "layers-affine", None)
    assert agreed(course, capfdbinary) == {"s01": 10, "s02": 7.25}
    assert grades(course, "vectors", "s01")["layers-cosines"] == (3, 3, False)


def test_two_scores_for_one_task_hold_the_grade_until_they_agree(course, capfdbinary):
    override(course, "s02,affine,1,,,,")
    assert agreed(course, capfdbinary) == {"s01": 10, "s02": None}
    conflict = "the formgrader gives 2.5, line 2 of overrides.csv gives 1"
    assert conflict in nbgrader(course, "export")
    assert conflict in (course / "reports/vectors/report.html").read_text()
    assert grades(course, "vectors", "s02")["layers-affine"] == (1, 2.5, True)
    mark(course, "vectors", "s02", "layers-affine", 1)
    assert exported(course)["s02"]["score"] == "8.0"


def test_lateness_is_charged_once(course, capfdbinary):
    with gradebook_of(course) as gradebook:
        gradebook.find_submission_notebook("vectors", "vectors", "s02").late_submission_penalty = 2
        gradebook.db.commit()
    assert agreed(course, capfdbinary) == {"s01": 10, "s02": 7.5}
    assert page(course, "s02").select(".sum tr")[-2].text == "Late penalty, from nbgrader− 2"
    assert "by the instructor" not in page(course, "s02").select_one(".sum").text
    override(course, f"s01,,,,{datetime(2026, 1, 2, 12)},,")
    policy = ["--due", "2026-01-01", "--timezone", "UTC", "--late-penalty", "10"]
    assert run_here("report", course / "reports/vectors", *policy) == 0
    rows = exported(course)
    assert [rows["s01"][key] for key in ("raw_score", "late_submission_penalty", "score")] == [
        "10.0",
        "1.0",
        "9.0",
    ]
    assert rows["s02"]["score"] == ""


def test_who_is_excused_dropped_or_not_yet_graded_gets_no_zero(course):
    shutil.copytree(course / "submitted/s01", course / "submitted/s03")
    with gradebook_of(course) as gradebook:
        gradebook.add_student("s03")
        gradebook.add_student("s04")
    override(course, "s01,,excused,,,,")
    assert run_here("drop", course / "reports/vectors", "s02") == 0
    scores = {student: row["score"] for student, row in exported(course).items()}
    assert scores == {"s01": "", "s02": "", "s03": "", "s04": "0.0"}


def test_a_faulty_override_stops_the_export(course):
    before = (course / "grades.csv").read_text()
    override(course, "s99,affine,1,,,,")
    log = nbgrader(course, "export", status=1)
    assert "s99" in log and "Traceback" not in log
    assert (course / "grades.csv").read_text() == before


def test_a_folder_taken_out_of_its_course_does_not_lose_the_marks_quietly(course, capfdbinary):
    nbgrader(course, "export")
    copy = shutil.copytree(course / "reports/vectors", course.parent / "elsewhere/deep/vectors")
    assert run_here("report", copy) == 2
    assert b"gradebook.db" in b"".join(capfdbinary.readouterr().err.split())
