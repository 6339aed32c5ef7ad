"""The autograder zip, unpacked and run as Gradescope documents it, in a temporary root."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
import zipfile
from pathlib import Path

import psutil
import pytest
import yaml
from bs4 import BeautifulSoup

from grader.cli.release import Format, release
from grader.grades.results import Result, TaskResult
from grader.lesson import PACKAGE_DIR, load_lesson
from grader.platforms.gradescope import Visibility
from grader.platforms.gradescope.run import for_gradescope, for_staff

from ..support.small import LAYERS, VECTORS, copy_lesson
from ..support.teaching import PEOPLE, WORK
from ..support.teaching import real_teacher as real_teacher
from ..support.teaching import teacher as teacher

HOMEWORK = 'late_penalty = 10\n[assignments.hw1]\ndue = "2025-10-05 23:59"\n'
PYTHON = f"python3.{sys.version_info.minor}"


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gradescope")
    manifest = copy_lesson(folder / "lesson").root / "lesson.toml"
    manifest.write_text(manifest.read_text().replace("points = 2", "points = 7", 1))
    (folder / "course.toml").write_text(f'timezone = "UTC"\n{HOMEWORK}')
    release(
        folder / "out", Format.gradescope, Visibility.after_due_date, folder / "lesson", None, folder / "hw1"
    )
    shutil.rmtree(folder / "lesson")
    return folder / "out/autograder.zip"


@pytest.fixture
def root(bundle):
    # Not under pytest's private folder: the bundle's own modes have to do the protecting.
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield unpack(bundle, Path(name))


def unpack(bundle, root):
    zipfile.ZipFile(bundle).extractall(root / "source")
    shutil.copy(root / "source/run_autograder", root)
    (root / "run_autograder").chmod(0o755)
    (root / "submission").mkdir()
    return root


def run(root, files=None, **variables):
    for name, text in (files or {}).items():
        (root / "submission" / name).write_text(text)
    variables = {"AUTOGRADER_ROOT": str(root), "AUTOGRADER_PYTHON": sys.executable, **variables}
    done = subprocess.run(
        [root / "run_autograder"], cwd=root, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads((root / "results/results.json").read_bytes()), done.stdout + done.stderr


def test_the_zip_has_the_documented_layout(bundle):
    archive = zipfile.ZipFile(bundle)
    for script in ("setup.sh", "run_autograder"):
        assert archive.read(script).startswith(b"#!/usr/bin/env bash\n")
        assert archive.getinfo(script).external_attr >> 16 & 0o111 == 0o111
    assert [name for name in archive.namelist() if name.endswith("lesson.toml")] == ["lesson/lesson.toml"]
    assert not [name for name in archive.namelist() if name.startswith("kit/") and "/solutions/" in name]
    requirements = archive.read("requirements.txt").decode()
    assert re.search(r"^torch==[\d.]+$", requirements, re.MULTILINE)
    assert "nbgrader" not in requirements


def test_it_grades_with_the_edited_lesson_and_its_own_copy_of_the_kit(root):
    with (root / "source/kit/grader/__init__.py").open("a") as file:
        file.write("print('the bundled kit')\n")
    wrong = LAYERS.replace("W.T + b", "W.T - b") + "COSINES_EXPLANATION = 'Length cancels.'\n"
    peek = f"open({str(root / 'source/lesson/solutions/layers.py')!r}).read()\n"
    # Five days late, with three days granted on Gradescope.
    about = {
        "created_at": "2025-10-10T05:00:00.365935-07:00",
        "assignment": {"due_date": "2025-10-05T16:59:00.000000-07:00"},
        "users": [{"assignment": {"due_date": "2025-10-08T16:59:00.000000-07:00"}}],
    }
    (root / "submission_metadata.json").write_text(json.dumps(about))
    results, printed = run(root, {"vectors.py": VECTORS + peek, "layers.py": wrong})
    tests = {test["name"]: test for test in results["tests"]}
    assert [test["max_score"] for test in tests.values()] == [7, 2, 3, 3]
    assert [test["status"] for test in tests.values()] == ["passed", "passed", "failed", "passed"]
    assert results["score"] == pytest.approx(0.8 * (12 + tests["layers.affine"]["score"]))
    assert results["extra_data"]["deadline"] == "2025-10-08T16:59:00-07:00"
    shown = BeautifulSoup(tests["layers.affine"]["output"], "html.parser")
    assert "return x @ W.T - b" in shown.mark.text and tests["layers.affine"]["output_format"] == "html"
    assert "Mend this first: layers.affine" in results["tests"][0]["output"]
    assert "affine" not in results["output"]
    assert {test["visibility"] for test in tests.values()} == {"after_due_date"}
    assert "PermissionError" in results["output"]
    assert "the bundled kit" in printed and "Length cancels." in printed


@pytest.mark.skipif(
    os.geteuid() != 0 or not Path("/usr/bin", PYTHON).exists(), reason="needs root and a system Python"
)
@pytest.mark.long
def test_without_landlock_file_modes_keep_the_answers(root):
    peek = f"open({str(root / 'source/lesson/solutions/layers.py')!r}).read()\n"
    results, printed = run(
        root,
        {"vectors.py": VECTORS + peek, "layers.py": LAYERS},
        AUTOGRADER_CONFINEMENT="user",
        AUTOGRADER_PYTHON=f"/usr/bin/{PYTHON}",
        PYTHONPATH=sysconfig.get_path("purelib"),
    )
    assert results["score"] == 15, printed
    assert results["extra_data"]["confinement"].startswith("user")
    assert "PermissionError" in results["output"]


@pytest.mark.parametrize("order", [1, -1])
def test_exports_give_each_student_one_grade_by_their_own_deadline(teacher, order):
    def export(*submissions):
        files, about = {}, {}
        for id, users, score, day, deadline in submissions:
            files |= {f"submission_{id}/{name}": text for name, text in WORK[score].items()}
            about[f"submission_{id}"] = {
                ":submitters": [{":name": PEOPLE[user], ":email": f"{user}@example.edu"} for user in users],
                ":created_at": f"2025-10-{day:02} 12:00:00.000000000 Z",
                ":results": {"extra_data": {"deadline": f"2025-10-{deadline:02}T23:59:00+00:00"}},
            }
        return files | {"submission_metadata.yml": yaml.safe_dump(about)}

    teacher.start_course(HOMEWORK)
    pair = 700002, ["bfern", "cmoss"], 10, 9, 7
    exports = export((700001, ["aquill"], 7, 4, 5), pair), export((700009, ["aquill"], 10, 6, 5), pair)
    for files in exports[::order]:
        teacher.grade(path := teacher.write("export.zip", files), out="course/hw1")
        path.unlink()
    grades = [(row["name"], row["score"]) for row in teacher.rows("course/hw1")]
    assert grades == [("Bo Fern", "8"), ("Ada Quill", "9"), ("Cy Moss", "8")]
    assert "Ada Quill): 9 out of 10" in teacher.run("explain", "course/hw1", "Ada Quill")


@pytest.mark.long
def test_an_upload_without_code_is_not_a_silent_zero(root):
    results, _ = run(root, {"report.pdf": "%PDF"})
    assert results["output"].startswith("NOT GRADED: There is no Python code")
    assert results["visibility"] == "visible" and results["extra_data"]["needs_review"]
    assert all(test["name"].endswith("(needs review)") for test in results["tests"])


@pytest.mark.parametrize("fault", ["no Python", "no lesson", "no time"])
def test_whatever_goes_wrong_there_is_a_valid_result(root, fault):
    variables = {"no Python": {"AUTOGRADER_PYTHON": "false"}, "no time": {"AUTOGRADER_SECONDS": "0.01"}}
    if fault == "no lesson":
        (root / "source/lesson/lesson.toml").unlink()
    results, printed = run(root, {"vectors.py": VECTORS}, **variables.get(fault, {}))
    assert results["score"] == 0 and results["output"].startswith("NOT GRADED")
    assert "The grader ended with status" in printed and "Traceback" not in printed


@pytest.mark.long
def test_when_time_runs_out_finished_tasks_keep_their_points(root):
    (root / "submission/vectors.py").write_text(VECTORS)
    (root / "submission/layers.py").write_text("import time\ndef affine(x, W, b):\n    time.sleep(1000)")
    variables = os.environ | {"AUTOGRADER_ROOT": str(root), "AUTOGRADER_PYTHON": sys.executable}
    path = root / "results/results.json"
    with subprocess.Popen(
        [root / "run_autograder"], env=variables, stdout=subprocess.PIPE, text=True
    ) as script:
        while not (path.exists() and "at layers.affine." in path.read_text()):
            assert script.poll() is None
            time.sleep(0.1)
        # An alarm is how `timeout` learns that the time is up.
        psutil.Process(script.pid).children()[0].send_signal(signal.SIGALRM)
        printed = script.stdout.read()
    results = json.loads(path.read_bytes())
    assert results["score"] == 9 and results["output"].startswith("NOT FULLY GRADED")
    assert [test["tags"] for test in results["tests"]] == [
        ["passed"],
        ["passed"],
        ["needs_review"],
        ["not_started"],
    ]
    assert results["extra_data"]["needs_review"] and results["extra_data"]["unfinished"] == ["layers.affine"]
    assert printed.startswith("NOT FULLY GRADED. No verdict on: layers.affine") and "status 124" in printed


@pytest.mark.parametrize("visibility", Visibility)
def test_attention_comes_first_but_gives_no_verdict_away_early(visibility):
    task = TaskResult(id="a.b", status="failed", score=0, max_score=2, message="<i>Wrong</i>.")
    as_read = Result(student="s", score=0, max_score=2, tasks=[], attention=["c.py was not read."])
    result = Result(
        student="s", score=0, max_score=2, tasks=[task], attention=[*as_read.attention, "<b> failed."]
    )
    results = for_gradescope(result, visibility, as_read)
    [test], is_open = results["tests"], visibility == Visibility.visible
    assert (
        results["output"].startswith("ATTENTION: c.py was not read.")
        and results["extra_data"]["needs_review"]
    )
    assert ("<b> failed." in results["output"]) == ("Mend this first: a.b" in results["output"]) == is_open
    assert ("&lt;b&gt; failed." in test["output"]) != is_open
    assert "&lt;i&gt;Wrong" in test["output"] and test["visibility"] == visibility
    assert for_staff(result).startswith("ATTENTION: c.py was not read.\n\nATTENTION: <b> failed.")


def test_detail_is_for_staff_alone():
    task = TaskResult(id="a.b", status="grader_error", score=0, max_score=2, message="Sorry.", detail="cause")
    result = Result(student="s", score=0, max_score=2, tasks=[task])
    results = for_gradescope(result, Visibility.visible)
    assert "cause" not in json.dumps(results) and "cause" in for_staff(result)
    assert results["stdout_visibility"] == "hidden"
    assert "NEEDS REVIEW: a.b" in results["output"]


@pytest.mark.parametrize(("system", "adds_archive"), [("python3.10", True), (PYTHON, False)])
def test_setup_installs_beside_the_system_python(root, system, adds_archive):
    """Every command that would install something is a mock that writes down its arguments."""
    (root / "venv/bin").mkdir(parents=True)
    (root / "mocks").mkdir()
    mocks = [root / "mocks" / name for name in ("apt-get", "add-apt-repository", "python3", PYTHON)]
    for mock in [*mocks, root / "venv/bin/python"]:
        mock.write_text(f'#!/bin/sh\necho "{mock.name} $*" >> {root}/calls\necho {system}\n')
        mock.chmod(0o755)
    variables = {
        "AUTOGRADER_ROOT": str(root),
        "AUTOGRADER_VENV": str(root / "venv"),
        "PATH": str(root / "mocks"),
    }
    subprocess.run([shutil.which("bash"), root / "source/setup.sh"], env=variables, check=True)
    calls = (root / "calls").read_text()
    assert ("add-apt-repository -y ppa:deadsnakes/ppa" in calls) == adds_archive
    assert f"apt-get install -y {PYTHON} {PYTHON}-venv\n{PYTHON} -m venv {root}/venv\n" in calls
    assert re.search(r"torch==[\d.]+ --index-url \S+/whl/cpu\n.* -r \S+/source/requirements.txt", calls)


@pytest.mark.long
def test_the_lesson_that_ships_gives_its_solutions_full_marks(tmp_path):
    release(tmp_path / "out", Format.gradescope)
    (tmp_path / "root").mkdir()
    root, lesson = unpack(tmp_path / "out/autograder.zip", tmp_path / "root"), load_lesson()
    shutil.copytree(lesson.root / "solutions", root / "submission/exercises")
    results, printed = run(root)
    assert results["score"] == 100, printed
    assert [test["name"] for test in results["tests"]] == [task.id for task in lesson.tasks]
    assert (root / "source/kit" / PACKAGE_DIR.name / "grading/grader.py").is_file()
