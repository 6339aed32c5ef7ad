"""From a result to a grade: overrides, manual points and lateness."""

from datetime import datetime

import pytest
import typer
from filelock import FileLock
from typer.testing import CliRunner

from grader.cli.results import report
from grader.errors import InputError
from grader.grades.results import Explanation
from grader.grades.store import require_results

from ..support.report_support import HEADER, add, graded, override, page, update_policy, write_reports


def handed_in(out, time, **policy):
    add(out, "ada", origin={"submitted_at": datetime.fromisoformat(time)})
    update_policy(
        out, **{"due": "2026-10-30 23:59", "timezone": "America/New_York", "late_penalty": 10} | policy
    )


@pytest.mark.parametrize(
    ("time", "policy", "score"),
    [
        ("2026-10-30 23:59:59", {}, "90"),
        ("2026-10-31 00:00", {}, "81"),
        ("2026-10-31 03:59+00:00", {}, "90"),
        ("2026-10-31 04:00+00:00", {}, "81"),
        ("2026-10-31 00:14", {"grace_minutes": 15}, "90"),
        ("2026-10-31 00:15", {"grace_minutes": 15}, "81"),
        ("2026-11-01 23:30", {}, "72"),  # 48.5 hours, as the clocks went back
        ("2026-11-05 12:00", {"late_cap": 25}, "67.5"),
        ("2026-12-30 12:00", {}, "0"),
        ("2026-11-01 12:00", {"cutoff_days": 2}, "72"),
        ("2026-11-02 12:00", {"cutoff_days": 2}, "0"),
    ],
)
def test_the_late_policy(tmp_path, time, policy, score):
    handed_in(tmp_path, time, **policy)
    assert graded(tmp_path)["ada"]["score"] == score


@pytest.mark.parametrize(
    ("cells", "score"),
    [("1 day", "72"), ("3d", "90"), ("2026-11-01", "81"), ("waived", "90"), (",2026-10-30 12:00", "90")],
)
def test_an_extension_or_an_entered_time_moves_the_penalty(tmp_path, cells, score):
    handed_in(tmp_path, "2026-11-02 12:00")
    override(tmp_path, f"ada,,,{cells}")
    assert graded(tmp_path)["ada"]["score"] == score


def test_the_feedback_shows_the_arithmetic_and_the_overrides(tmp_path):
    handed_in(tmp_path, "2026-10-31 12:00")
    override(tmp_path, "ADA,Volume,35,,,Right idea", "ada,,,,,See me")
    assert graded(tmp_path)["ada"]["score"] == "85.5"
    for text in ["1 day × 10% = 10%", "10% of 95", "− 9.5", "the tests gave 30", "Right idea", "See me"]:
        assert text in page(tmp_path, "ada")


@pytest.mark.parametrize(
    ("origin", "concern"),
    [
        ({"marked_late": True}, "marked late"),
        ({}, "no time"),
        ({"submitted_at": datetime(2026, 12, 1)}, "no zone"),
    ],
)
def test_lateness_that_cannot_be_measured_leaves_the_grade_blank_and_is_reported(tmp_path, origin, concern):
    add(tmp_path, "ada", origin=origin)
    update_policy(tmp_path, due="2026-10-30 23:59-04:00", late_penalty=10)
    assert list(write_reports(tmp_path).attention) == [concern]
    assert graded(tmp_path)["ada"]["score"] == ""


@pytest.mark.parametrize(
    ("time", "zone", "timing", "score"),
    [
        ("2026-10-25 02:15", "CEST", "on time", "90"),
        ("2026-10-25 02:15", "CET", "late", "81"),  # the same hour again, after the clocks went back
        ("2026-10-26 12:00", "PDT", "no zone", ""),
    ],
)
def test_a_zones_abbreviation_is_read_by_the_courses_zone(tmp_path, time, zone, timing, score):
    add(tmp_path, "ada", origin={"submitted_at": datetime.fromisoformat(time), "zone": zone})
    update_policy(tmp_path, due="2026-10-25 02:30", timezone="Europe/Berlin", late_penalty=10)
    row = graded(tmp_path)["ada"]
    assert (row["timing"], row["score"]) == (timing, score)


@pytest.mark.parametrize("status", ["needs_review", "grader_error"])
def test_only_a_score_for_it_settles_an_open_task(tmp_path, status):
    add(tmp_path, "ada", 0, status)
    override(tmp_path, "ada,area,50", "ada,volume,,,,Looking into it")
    row = graded(tmp_path)["ada"]
    assert (row["score"], row["status"], row["shapes.volume"]) == ("", status, "")
    override(tmp_path, "ada,volume,0")
    row = graded(tmp_path)["ada"]
    assert (row["score"], row["status"], row["shapes.volume"]) == ("60", "graded", "0")


def test_a_whole_score_settles_an_unreadable_entry(tmp_path):
    add(tmp_path, "ada", 0, "needs_review", problem="The zip is cut short.")
    assert graded(tmp_path)["ada"]["status"] == "unreadable"
    assert "The zip is cut short." in page(tmp_path, "ada")
    override(tmp_path, "ada,,77")
    assert graded(tmp_path)["ada"]["score"] == "77"


def test_manual_points_come_on_top_and_are_waited_for(tmp_path):
    for student, text in [("ada", "Because."), ("bo", " ")]:
        add(tmp_path, student, explanations=[Explanation("shapes.WHY", text, 5)])
    assert [row["score"] for row in graded(tmp_path).values()] == ["", "90"]
    override(tmp_path, "ada,WHY,4")
    row = graded(tmp_path)["ada"]
    assert (row["score"], row["max_score"]) == ("94", "105")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["ada,volum,3"], "Did you mean shapes.volume?"),
        (["ada,volume,41"], "worth 40 points"),
        (["ada,volume,3", "ada,shapes.volume,4"], "overrides.csv:3: line 2 gives ada another score"),
        (["ada,,,2025-11-01"], "before the due date"),
    ],
)
def test_an_override_that_cannot_apply_holds_the_grade(tmp_path, rows, cause):
    handed_in(tmp_path, "2026-10-30 12:00")
    override(tmp_path, *rows)
    assert cause in write_reports(tmp_path).attention["faulty override"][0][1]
    assert graded(tmp_path)["ada"]["score"] == ""


def test_overrides_are_created_once_and_survive_regrading(tmp_path):
    add(tmp_path, "ada")
    write_reports(tmp_path)
    path = tmp_path / "overrides.csv"
    assert path.read_text(encoding="utf-8-sig") == HEADER
    path.write_bytes(b"score;student\r\n95;ada")
    add(tmp_path, "ada", 10)
    assert graded(tmp_path)["ada"]["score"] == "95"
    assert path.read_bytes() == b"score;student\r\n95;ada"


def test_a_name_like_a_formula_stays_text_and_can_be_copied_into_overrides(tmp_path):
    add(tmp_path, "=1+1", origin={"name": " @SUM(A1)"})
    override(tmp_path, "'=1+1,,12")
    row = graded(tmp_path)["'=1+1"]
    assert (row["name"], row["score"]) == ("' @SUM(A1)", "12")


def test_only_files_that_changed_are_written_again(tmp_path):
    def written():
        write_reports(tmp_path)
        return {
            path.relative_to(tmp_path).as_posix(): path.stat().st_ino for path in tmp_path.rglob("[!.]*.*")
        }

    add(tmp_path, "ada")
    add(tmp_path, "bo")
    before = written()
    assert written() == before
    override(tmp_path, "bo,,1")
    assert {name for name, _ in written().items() - before.items()} == {
        "feedback/bo.html",
        "history/bo/grades.jsonl",
        "grades.csv",
        "report.html",
    }


def invoke(*arguments):
    app = typer.Typer()
    app.command()(report)
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_the_command_applies_a_new_policy(tmp_path):
    handed_in(tmp_path, "2026-10-31 12:00")
    done = invoke(tmp_path, "--late-penalty", "50")
    assert done.exit_code == 0
    assert "ada  45  1 day late" in done.stdout


def test_the_command_fails_on_a_grader_error_a_bad_override_or_a_folder_in_use(tmp_path):
    add(tmp_path, "ada", 0, "grader_error")
    assert invoke(tmp_path).exit_code == 1
    override(tmp_path, "nobody,,3")
    assert "Not every row" in str(invoke(tmp_path).exception)
    with FileLock(tmp_path / ".lock"):
        assert "Another grader" in str(invoke(tmp_path).exception)


def test_a_folder_without_results_or_of_another_lesson_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no results"):
        require_results(tmp_path, None)
    add(tmp_path, "ada")
    with pytest.raises(InputError, match="'shapes', not 'words'"):
        require_results(tmp_path, "words")
