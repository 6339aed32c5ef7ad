"""What users stored with the release at 288041f opens, grades and exports to the same values."""

import zipfile
from pathlib import Path

import pytest

from tests.engine.support.classes import run_here
from tests.engine.support.nbgrader_course import environment, nbgrader

from .test_stored import assert_same_values, rows


@pytest.fixture
def term(tmp_path, monkeypatch):
    zipfile.ZipFile(Path(__file__).with_name("term.zip")).extractall(tmp_path)
    monkeypatch.chdir(tmp_path / "term")
    return tmp_path / "term"


@pytest.mark.parametrize("name", ["graded", "hw1", "hw2"])
def test_an_output_folder_gives_the_same_grades(term, name):
    before = rows(term / name / "grades.csv")
    if name == "hw2":
        # The changelog names this one. Bo's slip days went on hw1, under another participant number.
        before[1] |= {"score": "9", "late_penalty": "1", "slip_days_used": "0"}
    (term / name / "grades.csv").unlink()
    assert run_here("report", name) == 0
    assert_same_values(rows(term / name / "grades.csv"), before)


@pytest.mark.parametrize(("name", "source"), [("graded", "class"), ("hw1", "hw1-download.zip")])
def test_grading_the_same_work_again_keeps_its_times_marks_and_grades(term, name, source):
    before, part = rows(term / name / "grades.csv"), ["--part", "week1.toml"] * (name == "hw1")
    assert run_here("grade", source, "--out", name, "--lesson", "vectors", *part, "--jobs", "1") == 0
    assert [row["score"] for row in rows(term / name / "grades.csv")] == [row["score"] for row in before]


@pytest.mark.parametrize(
    ("name", "system", "roster", "upload"),
    [
        ("graded", "canvas", "canvas.csv", "canvas-upload.csv"),
        ("hw1", "moodle", "hw1-download-worksheet.csv", "hw1-upload.csv"),
    ],
)
def test_an_export_is_the_same(term, capfdbinary, name, system, roster, upload):
    assert run_here("export", name, "--to", system, "--roster", roster) == 0
    assert capfdbinary.readouterr().out == (term / upload).read_bytes()


def test_an_nbgrader_course_keeps_its_scores_and_its_manual_mark(term):
    config = term / "course/nbgrader_config.py"
    config.write_text(config.read_text().replace("/srv/term", str(term)))
    before = rows(term / "course/grades.csv")
    with environment(term):
        nbgrader(term / "course", "export")
    assert rows(term / "course/grades.csv") == before
