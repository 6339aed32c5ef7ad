"""What users stored with the release at c211350 opens, grades and exports to the same values."""

import csv
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from grader.kit.api import Failure, require
from tests.engine.support.classes import run_here
from tests.engine.support.nbgrader_course import environment, grades, nbgrader


@pytest.fixture
def term(tmp_path, monkeypatch):
    for archive in Path(__file__).parent.glob("[!t]*.zip"):
        zipfile.ZipFile(archive).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def assert_same_values(now, before):
    """A later release may add columns."""
    assert [{key: row[key] for key in before[0]} for row in now] == before


@pytest.mark.parametrize(
    "command", [["report", "graded"], ["grade", "class", "--out", "graded", "--lesson", "vectors"]]
)
def test_an_output_folder_gives_the_same_grades_and_exports(term, capfdbinary, command):
    before = rows(term / "graded/grades.csv")
    stored = {name: (term / "graded" / name).read_bytes() for name in ("overrides.csv", "policy.toml")}
    (term / "graded/grades.csv").unlink()
    assert run_here(*command) == 0
    assert_same_values(rows(term / "graded/grades.csv"), before)
    assert {name: (term / "graded" / name).read_bytes() for name in stored} == stored
    assert "Only the sign is wrong." in (term / "graded/feedback/s02.html").read_text()
    for system in ("canvas", "blackboard"):
        capfdbinary.readouterr()
        assert run_here("export", "graded", "--to", system, "--roster", f"{system}.csv") == 0
        assert capfdbinary.readouterr().out == (term / f"{system}-upload.csv").read_bytes()


@pytest.mark.long
def test_a_lesson_is_verified_and_released(term):
    assert run_here("verify", "--lesson", "vectors", "--jobs", "1") == 0
    assert run_here("release", "handout", "--lesson", "vectors") == 0
    handed_out = (term / "handout/exercises/layers.py").read_text()
    # A handout's file has gained a line, for an editor's Run button.
    above, below = re.split(r"import exercises .*\n", handed_out)
    assert above + below == (term / "vectors/exercises/layers.py").read_text()


def test_a_students_folder_still_runs_and_is_graded(term, capfdbinary):
    ran = subprocess.run([sys.executable, "-m", "pytest"], cwd="folder", capture_output=True, text=True)
    assert "Tasks: 3 passed, 1 failed" in ran.stdout
    assert run_here("check", "folder", "--json", "--lesson", "vectors") == 0
    result = json.loads(capfdbinary.readouterr().out)
    assert [task["score"] for task in result["tasks"]] == [2, 2, 0, 3]


def test_an_nbgrader_course_keeps_its_scores_and_its_manual_mark(term):
    course, config = term / "course", term / "course/nbgrader_config.py"
    config.write_text(config.read_text().replace("/srv/term", str(term)))
    before = rows(course / "grades.csv")
    (course / "grades.csv").unlink()
    with environment(term):
        nbgrader(course, "generate_feedback", "vectors")
        nbgrader(course, "autograde", "vectors", "--force")
        nbgrader(course, "export")
    assert_same_values(rows(course / "grades.csv"), before)
    assert grades(course, "vectors", "s02")["layers-affine"][:2] == (0, 2.5)
    assert (course / "feedback/s02/vectors/vectors.html").is_file()


def test_a_stored_lesson_may_call_a_fingerprint_a_mark():
    with pytest.raises(Failure) as raised:
        require(False, "It made 3 updates.", mark="too few")
    failure = raised.value
    assert failure.fingerprint == failure.mark == ["too few"]
    failure.mark = ["shuffled"]
    assert failure.fingerprint == ["shuffled"]
