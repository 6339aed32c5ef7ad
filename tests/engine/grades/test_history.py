"""Storing results, the history of each grade, and what a regrade shows."""

import itertools
import pathlib
import shutil
from datetime import datetime

import pytest

from grader.errors import InputError
from grader.grades.folder import Folder
from grader.grades.store import Store
from grader.report import build

from ..support.classes import run_here
from ..support.report_support import add, graded, make_result, override, update_policy, write_reports
from ..support.report_support import hand_in as grade

ON_TIME, LATE = ({"submitted_at": datetime(2026, 10, day, 12)} for day in (5, 8))


def history(out, student):
    return [entry.state for entry in Folder(out).history.entries(student)]


@pytest.fixture
def regraded(tmp_path):
    """A test was mended: ada gains, bo loses, and cy stays."""
    for tests, scores in [("one", (0, 40, 40)), ("two", (40, 0, 40))]:
        write_reports(tmp_path)
        for student, second in zip(["ada", "bo", "cy"], scores, strict=True):
            grade(tmp_path, student, second, tests=tests)
    return tmp_path


def test_a_regrade_shows_who_moved_on_which_task_and_why(regraded, capsys):
    assert run_here("report", regraded) == 0
    first = capsys.readouterr().out
    assert run_here("report", regraded) == 0
    assert "grades moved" not in capsys.readouterr().out
    assert run_here("changes", regraded) == 0
    for shown in first, capsys.readouterr().out:
        assert (
            "  bo: 100 -> 60 (-40)\n"
            '    The tests changed: shapes.volume 40 -> 0, now fails "a cube holds its side cubed".\n'
            "  ada: 60 -> 100 (+40)\n"
        ) in shown
        assert "2 grades moved" in shown
        assert "1 grade fell on regrading" in shown
    assert [move.student for move in write_reports(regraded).moves] == ["bo", "ada"]


def test_the_higher_score_can_be_kept_and_let_go(regraded):
    assert run_here("report", regraded, "--keep-higher") == 0
    assert [row["score"] for row in graded(regraded).values()] == ["100", "100", "100"]
    assert "The latest gave 60." in Folder(regraded).grade("bo").remarks[-1]
    assert "mixed" not in write_reports(regraded).attention
    assert run_here("report", regraded, "--keep-latest") == 0
    assert graded(regraded)["bo"]["score"] == "60"


def test_each_submission_is_compared_with_its_own_lateness(tmp_path):
    update_policy(tmp_path, due="2026-10-05", timezone="UTC", late_penalty=10, keep_higher=True)
    grade(tmp_path, "ada", 20, origin=ON_TIME)
    grade(tmp_path, "ada", 40, work="second", origin=LATE)
    # The same work does not escape its penalty because its time was unknown at first.
    grade(tmp_path, "bo", 40)
    grade(tmp_path, "bo", 30, tests="two", origin=LATE)
    assert [row["score"] for row in graded(tmp_path).values()] == ["80", "70"]


def test_explain_gives_the_sum_and_every_change_in_order(tmp_path, capsys):
    grade(tmp_path, "ada", 10, origin=LATE)
    write_reports(tmp_path)
    override(tmp_path, "ada,area,50,,,No units")
    assert (
        run_here("report", tmp_path, "--due", "2026-10-05", "--timezone", "UTC", "--late-penalty", "10") == 0
    )
    grade(tmp_path, "ada", 30, work="second", origin=LATE)
    write_reports(tmp_path)
    override(tmp_path, "ada,,,2 days")
    capsys.readouterr()
    assert run_here("explain", tmp_path, "ada") == 0
    shown = capsys.readouterr().out
    expected = [
        "ada: 81 out of 100",
        "-9  Late penalty: 10% of 90",
        'Fails "a cube holds its side cubed"',
        "round 1: 70",
        "round 2: 42",
        "Score of shapes.area: 50 (overrides.csv)",
        "Policy: late_penalty = 10",
        "round 3: 56",
        "New work: shapes.volume 10 -> 30",
        "Not recorded until `grader report` is run: 81",
        "Withdrawn: Score of shapes.area: 50",
        "Extension: 2 days (overrides.csv)",
    ]
    places = [shown.index(text) for text in expected]
    assert places == sorted(places)


def test_the_history_only_grows_and_moving_a_row_is_no_change(tmp_path):
    grade(tmp_path, "ada", 10)
    log, seen = tmp_path / "history/ada/grades.jsonl", []
    for rows in [[], ["ada,area,50", "ada,,,,,,1"], ["", "ada,,,,,,1", "ada,area,50"], []]:
        override(tmp_path, *rows)
        write_reports(tmp_path)
        seen.append(log.read_bytes())
    assert [content.count(b"\n") for content in seen] == [1, 2, 2, 3]
    assert all(later.startswith(earlier) for earlier, later in itertools.pairwise(seen))


def test_a_folder_without_history_has_its_old_grades_recorded_before_a_regrade(tmp_path):
    add(tmp_path, "ada", 10)
    grade(tmp_path, "ada", 40)
    (move,) = write_reports(tmp_path).moves
    assert (move.before, move.after) == ("70", "100")


@pytest.mark.parametrize(
    ("tests", "cause", "outdated"), [("two", "The tests changed", 0), ("one", "New work", 1)]
)
def test_files_that_an_upgrade_first_records_are_not_new_work(tmp_path, tests, cause, outdated):
    grade(tmp_path, "ada", 10, work="code")
    override(tmp_path, "ada,volume,5")
    grade(tmp_path, "ada", 20, work="code+files", tests=tests)
    summary = write_reports(tmp_path)
    assert summary.moves[0].reasons[0].startswith(cause)
    assert len(summary.attention["outdated override"]) == outdated


def test_a_stop_before_any_write_loses_nothing_and_doubles_nothing(tmp_path, monkeypatch):
    def regrade(out):
        grade(out, "ada", 10, tests="two")
        grade(out, "bo", 40, tests="two")
        return write_reports(out)

    start = tmp_path / "start"
    grade(start, "ada", 40)
    grade(start, "bo", 10)
    write_reports(start)
    override(start, "ada,,,,,,1")
    replace, stops = pathlib.Path.replace, 0
    while True:
        out, writes = shutil.copytree(start, tmp_path / str(stops)), itertools.count()

        def stopping(path, target, writes=writes, stop=stops):
            if next(writes) == stop:
                raise KeyboardInterrupt
            return replace(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(pathlib.Path, "replace", stopping)
            try:
                regrade(out)
                break
            except KeyboardInterrupt:
                stops += 1
        assert [move.change for move in regrade(out).moves] == [-29, 30]
        assert [[state.so_far for state in history(out, name)] for name in ("ada", "bo")] == [
            [100, 101, 71],
            [70, 100],
        ]
        assert [result.score for result in Folder(out).attempts["ada"].gradings(0)] == [70, 100]
    assert stops >= 10


def test_a_damaged_history_is_named_and_left_alone(tmp_path):
    grade(tmp_path, "ada", 10)
    write_reports(tmp_path)
    (tmp_path / "history/ada/grades.jsonl").write_text("{")
    with pytest.raises(InputError, match="grades.jsonl is damaged"):
        write_reports(tmp_path)
    assert (tmp_path / "history/ada/grades.jsonl").read_text() == "{"


def test_a_rerun_draws_only_the_pages_that_changed_or_were_damaged(tmp_path, monkeypatch):
    for student in ["ada", "bo", "cy"]:
        grade(tmp_path, student, 10)
    write_reports(tmp_path)
    drawn, draw = [], build.feedback_page
    monkeypatch.setattr(
        build, "feedback_page", lambda grade, *rest: drawn.append(grade.result.student) or draw(grade, *rest)
    )
    override(tmp_path, "bo,,1")
    (tmp_path / "feedback/cy.html").write_text("cut short")
    write_reports(tmp_path)
    write_reports(tmp_path)
    assert drawn == ["bo", "cy"]


@pytest.mark.parametrize(
    ("lesson", "part", "cause"),
    [
        ("words", "", "the lesson 'shapes', not 'words'"),
        ("shapes", "deeper", "default part, not the part 'deeper'"),
    ],
)
def test_the_folder_of_another_lesson_or_part_is_refused(tmp_path, lesson, part, cause):
    add(tmp_path, "ada")
    with pytest.raises(InputError, match=cause):
        Store(tmp_path, lesson, part, ["ada"])


def test_attachments_are_stored_with_their_result(tmp_path):
    for attachments in [{"old.pdf": b"1"}, {"proof.pdf": b"2"}]:
        Store(tmp_path, "shapes", "", ["ada"]).put(make_result("ada"), attachments)
    assert {path.name: path.read_bytes() for path in (tmp_path / "attachments/ada").iterdir()} == attachments


def test_rounds_go_on_when_their_counter_is_emptied(regraded, capsys):
    write_reports(regraded)
    (regraded / "history/.round").write_text("")
    override(regraded, "cy,,50")
    assert run_here("report", regraded) == run_here("changes", regraded) == 0
    assert "1 grade moved between rounds 2 and 3" in capsys.readouterr().out
