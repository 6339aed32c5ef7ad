"""What `grader grade` grades, keeps and refuses. The workers are fakes; test_grade_stops.py has real ones."""

import contextlib
import errno
import json
import os
import shutil
from concurrent.futures import Future
from importlib import metadata
from pathlib import Path

import pytest
from filelock import FileLock

from grader.errors import InputError, KitError
from grader.grades.results import TaskResult, read_result
from grader.grading import workers
from grader.grading.scoring import make_result
from grader.intake import looks_like_a_class
from grader.lesson import load_lesson
from grader.sandbox.temp_folders import TempFolder

from ..support.classes import contents, make_class, make_lesson, run_here
from ..support.downloads import build, write

EVERYONE = ["s00", "s01", "s02", "s03"]


class Course:
    """A lesson, a class, and workers that give full marks unless told to fail."""

    def __init__(self, folder, capsys):
        self.lesson, self.work, self.out = make_lesson(folder / "lesson"), folder / "class", folder / "out"
        make_class(self.work, len(EVERYONE))
        self._capsys = capsys

    def grade(self, *options, faults=None):
        self.asked, self._faults = [], faults or {}
        return self.command("grade", self.work, "--out", self.out, *options)

    def command(self, *arguments):
        status = run_here(*arguments, "--lesson", self.lesson)
        self.said = "".join(self._capsys.readouterr())
        return status

    def result(self, student):
        return read_result(self.out / "results" / f"{student}.json")

    def pool(self, lesson, settings, jobs):
        self._loaded, self.settings = lesson, settings
        return contextlib.nullcontext(self)

    def run(self, job, orders):
        for submission, earlier in orders:
            self.asked.append(submission.student)
            future = Future()
            if fault := self._faults.get(submission.student):
                future.set_exception(fault)
            else:
                tasks = [
                    TaskResult(id=task.id, status="passed", score=task.points, max_score=task.points)
                    for task in self._loaded.tasks
                ]
                result = make_result(self._loaded, submission, tasks)
                future.set_result(result)
            yield (submission, earlier), future


@pytest.fixture
def course(tmp_path, capsys, monkeypatch):
    made = Course(tmp_path, capsys)
    monkeypatch.setattr(workers, "Pool", made.pool)
    # Hashing the whole engine for every fake result would take most of the time.
    monkeypatch.setattr("grader.lesson.manifest.PACKAGE_DIR", tmp_path / "engine")
    return made


@pytest.fixture
def graded(course):
    assert (course.grade(), course.asked) == (0, EVERYONE)
    return course


def append(path, text):
    path.write_text(path.read_text() + text)


def edit_result(course, student, **fields):
    path = course.out / "results" / f"{student}.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def test_a_class_gets_results_feedback_and_reports(graded):
    assert {
        name for name in contents(graded.out) if not name.startswith((".", "attempts/", "history/", "known/"))
    } == {
        *(f"results/{student}.json" for student in EVERYONE),
        *(f"feedback/{student}.html" for student in EVERYONE),
        *("assignment.toml", "grades.csv", "overrides.csv", "report.html", "similar.csv"),
    }
    assert graded.settings.secrets == (str(graded.work.resolve()), str(graded.out.resolve()))


def test_a_second_run_grades_nothing_and_changes_nothing(graded):
    before = contents(graded.out)
    assert (graded.grade(), graded.asked) == (0, [])
    assert "0 to grade, 4 unchanged" in graded.said
    assert contents(graded.out) == before


def test_only_changed_new_and_damaged_ones_are_graded_again(graded):
    append(graded.work / "s01/vectors.py", "# second thoughts\n")
    shutil.copytree(graded.work / "s00", graded.work / "s04")
    (graded.out / "results/s02.json").write_text('{"format": 1, "stud')
    (graded.work / "s03/vectors.py").touch()
    assert (graded.grade(), graded.asked) == (0, ["s01", "s02", "s04"])


@pytest.mark.parametrize("options", [["--force"], ["--full"], ["--unconfined"], ["--feedback", "score"]])
def test_an_option_that_bears_on_results_grades_everyone(graded, options):
    assert (graded.grade(*options), graded.asked) == (0, EVERYONE)


def test_an_option_that_an_earlier_release_was_given_is_asked_for_once_more(graded):
    edit_result(graded, "s01", options=["--lesson", "--full"])
    assert (graded.grade(), "was graded with --full, which" in graded.said) == (2, True)
    assert (graded.grade("--full"), graded.grade(), graded.asked) == (0, 0, [])


@pytest.mark.parametrize(
    "address", ["tcp://192.0.2.1:8786", "scheduler.example:8786", "ws://[2001:db8::1]:80"]
)
def test_a_cluster_elsewhere_without_tls_is_refused_before_any_connection(course, monkeypatch, address):
    monkeypatch.setattr("grader.cli.grade._runner", lambda *_: pytest.fail("It went on to connect."))
    assert (course.grade("--scheduler", address), "Use a tls:// address" in course.said) == (2, True)


def test_another_feedback_level_needs_no_force(course):
    assert course.grade("--feedback", "score") == 0
    assert (course.grade("--feedback", "input"), course.asked) == (0, EVERYONE)


def test_another_class_joins_the_folder_only_by_force(graded, tmp_path):
    graded.work = write(tmp_path / "other", {"t00/vectors.py": "", "t01/vectors.py": ""})
    assert (graded.grade(), graded.asked) == (2, [])
    assert "results of other students" in graded.said
    assert (graded.grade("--force"), graded.asked) == (0, [*EVERYONE, "t00", "t01"])


def test_a_class_is_told_from_one_students_work_in_parts(course, tmp_path):
    lesson, files = load_lesson(course.lesson), contents(course.work / "s00")
    parts = write(tmp_path / "parts", {f"part{n}/{name}": files[name] for n, name in enumerate(files)})
    paths = [course.work, course.work / "s00", parts]
    assert [looks_like_a_class(path, lesson) for path in paths] == [True, False, False]


def test_the_version_is_shown(capsys):
    assert run_here("--version") == 0
    assert capsys.readouterr().out == f"rnn-grader {metadata.version('rnn-grader')}\n"


def test_a_score_given_before_a_resubmission_is_flagged_until_it_is_edited(graded):
    def is_flagged(*options):
        assert graded.grade(*options) == 0
        return "older than the work (1)\n    s01: 1 for the whole, on line 2" in graded.said

    append(graded.out / "overrides.csv", "s01,,1,,,\ns02,,1,,,\n")
    assert not is_flagged("--force")
    append(graded.work / "s01/vectors.py", "# second thoughts\n")
    assert is_flagged()
    assert is_flagged("--force")
    (graded.out / "overrides.csv").write_text("student,score,comment\ns01,1,Read again.\n")
    assert not is_flagged()


def test_a_changed_suite_grades_everyone(graded):
    append(graded.lesson / "tests/hidden/test_layers.py", "# stricter\n")
    assert (graded.grade(), graded.asked) == (0, EVERYONE)


def test_a_new_time_and_policy_apply_without_grading(graded):
    (graded.work / "s00/timestamp.txt").write_text("2026-10-07 10:00:00 UTC")
    (graded.work / "s01/timestamp.txt").write_text("yesterday")
    assert graded.grade("--due", "2026-10-05", "--timezone", "UTC", "--late-penalty", "10") == 0
    assert graded.asked == []
    assert "2 days late" in graded.said


@pytest.mark.parametrize("system", ["canvas", "blackboard", "gradescope"])
def test_the_same_download_is_unchanged(course, tmp_path, system):
    course.work = build(system, tmp_path, {"aquill": contents(course.work / "s00")}, late=["aquill"]).path
    assert course.grade() == 0
    (path,) = (course.out / "results").iterdir()
    inode = path.stat().st_ino
    assert (course.grade(), course.asked, path.stat().st_ino) == (0, [], inode)


def test_a_student_who_left_is_kept_and_mentioned(graded):
    shutil.rmtree(graded.work / "s02")
    assert (graded.grade("--force"), graded.asked) == (0, EVERYONE)
    assert "No longer in the class, but kept in the results and reports: s02." in graded.said
    assert "s02" in (graded.out / "grades.csv").read_text()


@pytest.mark.parametrize(
    ("fields", "words"),
    [({"lesson": "poetry"}, "'poetry', not 'vectors'"), ({"format": 2, "tasks": {}}, "newer grader")],
)
def test_results_that_are_not_ours_are_never_overwritten(graded, fields, words):
    edit_result(graded, "s03", **fields)
    before = contents(graded.out)
    assert (graded.grade("--force", "--timezone", "UTC"), graded.asked) == (2, [])
    assert words in graded.said
    assert contents(graded.out) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [("results/notes.json", "[]"), ("policy.toml", "due = ="), ("overrides.csv", "a,b\n1,2")],
)
def test_a_bad_file_in_the_folder_is_named_before_any_grading(course, name, text):
    write(course.out, {name: text})
    assert (course.grade(), course.asked) == (2, [])
    assert Path(name).name in course.said


@pytest.mark.parametrize("fault", [workers.WorkerDied("it died"), KitError("it broke"), OSError("no pipe")])
def test_what_cannot_be_graded_is_a_loud_grader_error_and_is_tried_next_time(course, fault):
    assert course.grade(faults={"s01": fault}) == 1
    assert f"GRADER ERROR for s01: {fault}" in course.said
    assert [task.status for task in course.result("s01").tasks] == ["grader_error"] * 4
    assert course.result("s02").score == 10
    assert (course.grade(), course.asked) == (0, ["s01"])


def test_workers_that_never_start_stop_the_run(course):
    students = make_class(course.work, 9)
    assert course.grade(faults=dict.fromkeys(students, workers.NeverStarted("no torch"))) == 1
    assert "no worker will start" in course.said
    assert (len(course.asked), list(course.out.glob("results/*"))) == (1, [])


def test_a_run_refused_at_its_start_leaves_the_folder_finished(graded):
    before = contents(graded.out)
    assert graded.grade("--force", faults={"s00": InputError("cannot confine")}) == 2
    assert "grader: cannot confine" in graded.said
    assert contents(graded.out) == before


@pytest.mark.parametrize("again", [["--force"], []])
def test_a_stopped_forced_run_is_unfinished_until_it_is_carried_on(graded, again):
    before = contents(graded.out)
    assert graded.grade("--force", faults={"s02": KeyboardInterrupt()}) == 130
    assert "the same command carries on" in graded.said
    for command in (["report"], ["export", "--to", "canvas", "--roster", graded.out / "grades.csv"]):
        assert graded.command(*command, graded.out) == 2
        assert "has not finished" in graded.said
    assert (graded.grade(*again), graded.asked) == (0, ["s02", "s03"])
    assert contents(graded.out) == before
    assert (graded.grade("--force"), graded.asked) == (0, EVERYONE)


def test_force_after_a_stopped_plain_run_grades_everyone(course):
    assert course.grade(faults={"s02": KeyboardInterrupt()}) == 130
    assert (course.grade("--force"), course.asked) == (0, EVERYONE)


# The settings, the attempts, the results, the pages and the reports.
@pytest.mark.parametrize("writes", range(0, 28, 3))
def test_a_disk_that_fills_at_any_write_loses_nothing(graded, tmp_path, monkeypatch, writes):
    unbroken, graded.out = contents(graded.out), tmp_path / "second"
    room = iter(range(writes))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert graded.grade() == 2
    assert f"There is no room to write {graded.out}/" in graded.said
    assert not list(graded.out.rglob("*.partial"))
    kept = [path.stem for path in graded.out.glob("results/*.json")]
    assert (graded.grade(), graded.asked) == (0, [student for student in EVERYONE if student not in kept])
    assert contents(graded.out) == unbroken


def test_partial_files_of_a_killed_run_are_cleared_away(graded):
    before = contents(graded.out)
    write(graded.out, {"results/.77.partial": "{", "marking/.77.partial": "<", ".grades.csv.77.partial": ""})
    assert graded.grade() == 0
    assert contents(graded.out) == before


def test_a_second_run_on_the_folder_is_turned_away(graded):
    with FileLock(graded.out / ".lock"):
        assert (graded.grade("--force"), graded.asked) == (2, [])
    assert "Another grader is writing to" in graded.said


@pytest.mark.parametrize("place", ["graded", "marks/week5"])
def test_the_output_may_lie_inside_the_class(course, place):
    course.out = course.work / place
    assert (course.grade(), course.asked) == (0, EVERYONE)
    assert (course.grade("--force"), course.asked) == (0, EVERYONE)


@pytest.mark.parametrize("place", [".", "s01", "s01/graded", "s01/vectors.py"])
def test_the_output_may_not_take_the_place_of_submissions(course, place):
    before, course.out = contents(course.work), course.work / place
    assert (course.grade(), course.asked) == (2, [])
    assert "--out" in course.said
    assert contents(course.work) == before


def test_a_missing_class_makes_no_folder(course):
    shutil.rmtree(course.work)
    assert course.grade() == 2
    assert "does not exist" in course.said
    assert not course.out.exists()


def test_only_abandoned_temporary_folders_are_cleared_away(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    in_use = TempFolder()
    write(tmp_path / "grader-worker-abandoned", {"claimed": "", "lock": "", "lesson/answers.py": ""})
    being_made = write(tmp_path / "grader-worker-young", {})
    newest = TempFolder()
    assert set(tmp_path.iterdir()) == {in_use.path, being_made, newest.path}
    in_use.remove()
    newest.remove()
    assert list(tmp_path.iterdir()) == [being_made]
