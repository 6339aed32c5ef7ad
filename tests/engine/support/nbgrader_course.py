"""Driving nbgrader's own commands, and making synthetic students' notebooks."""

import contextlib
import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_core.application import NoStart
from nbgrader.api import Gradebook
from nbgrader.apps import NbGraderApp

from grader.course import autograde

BIN = Path(sys.executable).parent


@contextlib.contextmanager
def environment(home):
    """Keep Jupyter's and nbgrader's files in `home`, and stop the warm worker afterwards."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
        for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
            patch.setenv(name, str(home / name.lower()))
        try:
            yield
        finally:
            autograde.close_worker()


def nbgrader(folder, *arguments, status=0):
    """Run a stock command in this process, as nbgrader's own tests do: each start costs seconds."""
    log, ended = io.StringIO(), 0
    with contextlib.chdir(folder), contextlib.redirect_stderr(log):
        app = NbGraderApp.instance()
        try:
            app.initialize(list(map(str, arguments)))
            app.start()
        except NoStart:
            pass  # how Jupyter says that a subcommand has run
        except SystemExit as stop:
            ended = stop.code or 0
        finally:
            app.reset()
    assert ended == status, log.getvalue()
    return log.getvalue()


def command(folder, name, *arguments):
    done = subprocess.run([BIN / name, *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def cell_of(notebook, grade_id):
    return next(c for c in notebook.cells if c.metadata.get("nbgrader", {}).get("grade_id") == grade_id)


def read(path):
    return nbformat.read(path, 4)


def grades(course, assignment, student):
    """Return (auto score, score, is flagged) for each graded cell."""
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        found = gradebook.find_submission_notebook(assignment, assignment, student).grades
        return {grade.name: (grade.auto_score, grade.score, grade.needs_manual_grade) for grade in found}


def mark(course, assignment, student, grade_id, score):
    """Do what the formgrader does."""
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        grade = gradebook.find_grade(grade_id, assignment, assignment, student)
        grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.db.commit()


def exported(course):
    """Run `nbgrader export`, and return each student's row."""
    nbgrader(course, "export")
    return {
        row["student_id"]: row for row in csv.DictReader((course / "grades.csv").read_text().splitlines())
    }
