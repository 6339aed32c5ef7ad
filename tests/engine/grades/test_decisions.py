"""Everyday decisions: rows for everyone, adjustments, excuses, slip days, groups and drops."""

from datetime import datetime

import pytest

from grader.errors import InputError
from grader.grades.folder import Folder
from grader.grades.results import Explanation
from grader.grades.store import Store

from ..support.classes import contents, run_here
from ..support.report_support import add, graded, hand_in, override, page, update_policy, write_reports

LATE = {"due": "2026-10-05 23:59", "timezone": "UTC", "late_penalty": 10}


def scores(out):
    return {student: row["score"] for student, row in graded(out).items()}


def at(day, **origin):
    return {"submitted_at": datetime.fromisoformat(f"2026-10-{day:02} 12:00+00:00"), **origin}


@pytest.mark.parametrize(
    ("rows", "ada", "bo"),
    [
        (["*,volume,40"], "100", "100"),
        (["*,volume,40", "bo,volume,5"], "100", "65"),
        (["bo,volume,5", "*,volume,40"], "100", "65"),
        (["*,volume,40", "bo,area,50"], "100", "90"),
        (["*,,,,,,+2.5"], "92.5", "72.5"),
        (["*,,,,,,2", "bo,,,,,,-1"], "92", "71"),
        (["*,volume,20"], "90", "80"),
        (["*,,80"], "90", "80"),
        (["*,,,,,,2", "bo,,50"], "92", "50"),
        (["*,volume,40", "bo,volume,,,,,-3"], "100", "97"),
        (["ada,volume,20,,,,1"], "81", "70"),
        (["ada,,,,,Extra plot,15"], "105", "70"),
        (["ada,area,,,,,1", "ada,area,,,,Neat,2"], "93", "70"),
        (["ada,,,,,,-500", "bo,volume,,,,,-500"], "0", "60"),
        (["ada,area,excused"], "75", "70"),
        (["*,volume,EX"], "100", "100"),
        (["*,volume,EX", "bo,volume,10"], "100", "70"),
    ],
)
def test_rows_combine(tmp_path, rows, ada, bo):
    add(tmp_path, "ada", 30)
    add(tmp_path, "bo", 10)
    override(tmp_path, *rows)
    grades = list(Folder(tmp_path).grades())
    assert [grade.final for grade in grades] == [float(ada), float(bo)]
    for grade in grades:
        total = 0
        for step in grade.steps:
            total = total + step.points if step.signed else step.points
        assert total == grade.final


def test_a_comment_goes_when_its_row_is_beaten(tmp_path):
    add(tmp_path, "ada")
    add(tmp_path, "bo")
    override(tmp_path, "*,volume,40,,,Free for all", "*,,,,,Well done", "bo,volume,0,,,Copied")
    assert [grade.comments for grade in Folder(tmp_path).grades()] == [
        {"shapes.volume": ["Free for all"], "": ["Well done"]},
        {"shapes.volume": ["Copied"], "": ["Well done"]},
    ]


def test_a_faulty_row_for_everyone_is_listed_once_and_holds_all(tmp_path):
    add(tmp_path, "ada")
    add(tmp_path, "bo")
    override(tmp_path, "*,volume,41")
    assert len(write_reports(tmp_path).attention["faulty override"]) == 1
    assert scores(tmp_path) == {"ada": "", "bo": ""}


def test_an_adjustment_pasted_twice_does_not_count_twice(tmp_path):
    add(tmp_path, "ada")
    override(tmp_path, "ada,,,,,Bonus,2", "ada,,,,,Bonus,2")
    (complaint,) = Folder(tmp_path).grade("ada").complaints
    assert (complaint.line, scores(tmp_path)) == (3, {"ada": ""})


@pytest.mark.parametrize("row", ["*,volume,40", "*,,,,,,5", "ada,,,,,,5"])
def test_nothing_but_a_score_of_its_own_settles_an_unreadable_entry(tmp_path, row):
    add(tmp_path, "ada", 0, "needs_review", problem="The zip is cut short.")
    override(tmp_path, row)
    assert Folder(tmp_path).grade("ada").holds == ["unreadable"]


def test_the_late_penalty_comes_after_an_adjustment(tmp_path):
    add(tmp_path, "ada", origin=at(6))
    update_policy(tmp_path, **LATE)
    override(tmp_path, "ada,,,,,,20")
    assert scores(tmp_path) == {"ada": "99"}


def test_an_excused_student_has_no_score_and_is_not_in_the_statistics(tmp_path):
    add(tmp_path, "ada", 0, "needs_review")
    add(tmp_path, "bo")
    override(tmp_path, "ada,,Excused", "cy,,excused")
    summary, row = write_reports(tmp_path), graded(tmp_path)["ada"]
    assert (row["score"], row["status"], summary.held, summary.scores()) == ("", "excused", 0, [90])
    assert Folder(tmp_path).roster.waiting == ["cy"]


@pytest.mark.parametrize("typed", ["quill_40117", "Ada Quill", "ada@example.edu"])
def test_an_extension_may_come_before_the_work(tmp_path, typed):
    add(tmp_path, "bo", origin=at(5))
    update_policy(tmp_path, **LATE)
    override(tmp_path, f"{typed},,,3 days")
    summary = write_reports(tmp_path)
    assert list(summary.attention) == ["waiting"]
    assert Folder(tmp_path).roster.waiting == [typed]
    add(tmp_path, "quill_40117", origin=at(8, name="Ada Quill", ids={"email": "ada@example.edu"}))
    assert not write_reports(tmp_path).attention
    assert scores(tmp_path)["quill_40117"] == "90"


def test_slip_days_are_spent_before_the_penalty_and_carry_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = tmp_path / "hw1", tmp_path / "hw2"
    for out, days in [(first, {"ada": 7, "bo": 5, "cy": 20}), (second, {"ada": 7, "bo": 8, "cy": 6})]:
        for student, day in days.items():
            add(out, student, origin=at(day))
        update_policy(out, **LATE, cutoff_days=5, slip_days=3)

    def used(out):
        return [(row["score"], row["slip_days_used"]) for row in graded(out).values()]

    # Days that could not save work from the cut-off are not spent.
    assert used(first) == [("90", "2"), ("90", "0"), ("0", "0")]
    assert run_here("report", "hw2", "--slip-days-spent-in", "hw1", "--slip-days-spent-in", "./hw1") == 0
    assert used(second) == [("81", "1"), ("90", "3"), ("90", "1")]
    assert "using 1 slip day (0 left): 1 day × 10% = 10%" in page(second, "ada")


def test_one_setting_gives_explanations_points(tmp_path):
    add(tmp_path, "ada", explanations=[Explanation("shapes.WHY", "Because."), Explanation("shapes.HOW", "")])
    assert graded(tmp_path)["ada"]["max_score"] == "100"
    assert run_here("report", tmp_path, "--explanation-points", "2") == 0
    assert graded(tmp_path)["ada"]["status"] == "explanations_to_mark"
    override(tmp_path, "ada,WHY,1.5")
    row = graded(tmp_path)["ada"]
    assert (row["score"], row["max_score"], row["shapes.WHY"]) == ("91.5", "104", "1.5")


def test_a_group_shares_the_work_and_its_scores_but_not_what_is_personal(tmp_path):
    add(tmp_path, "ada", 0, "needs_review", origin=at(6))
    add(tmp_path, "di", origin=at(5))
    update_policy(tmp_path, **LATE)
    rows = ["Group;Student;Email", "Blue;ada;", "Blue;bo;bo@example.edu", "blue;cy;", ";di;", "Red;ed;"]
    (tmp_path / "groups.csv").write_text("\n".join(rows))
    summary = write_reports(tmp_path)
    assert [case.student for case in summary.attention["needs review"]] == ["ada"]
    assert "nobody in Red" in summary.attention["waiting"][0].text
    assert scores(tmp_path) == {"ada": "", "bo": "", "cy": "", "di": "90"}
    override(tmp_path, "ada,volume,20", "ada,,,1 day,,In hospital,1", "Blue,area,50", "cy,,,,,,-10")
    assert scores(tmp_path) == {"ada": "71", "bo": "70", "cy": "60", "di": "90"}
    assert "In hospital" not in page(tmp_path, "bo")
    assert Folder(tmp_path).grade("bo").result.origin.ids == {"email": "bo@example.edu"}
    (tmp_path / "groups.csv").unlink()
    write_reports(tmp_path)
    assert sorted(path.stem for path in (tmp_path / "feedback").iterdir()) == ["ada", "di"]


@pytest.mark.parametrize(("member", "ada"), [("ada", "100"), ("bo", "")])
def test_a_members_own_score_waits_when_the_groups_work_changes(tmp_path, member, ada):
    hand_in(tmp_path, "ada", 10, origin=at(3))
    (tmp_path / "groups.csv").write_text("student,group\nada,Blue\nbo,Blue\n")
    override(tmp_path, "bo,volume,15")
    assert scores(tmp_path) == {"ada": "70", "bo": "75"}
    hand_in(tmp_path, member, 40, work="second", origin=at(4))
    # Once the work is Bo's, his score for a task is the group's.
    assert scores(tmp_path) == {"ada": ada, "bo": ""}


@pytest.mark.parametrize(("second", "work", "score"), [(10, "first", {"7": "75"}), (40, "second", {"8": ""})])
def test_a_score_waits_when_other_work_comes_under_a_new_number(tmp_path, second, work, score):
    def origin(number):
        return at(number, system="gradescope", ids={"id": str(number), "email": "ada@example.edu"})

    hand_in(tmp_path, "7", 10, origin=origin(7))
    override(tmp_path, "ada@example.edu,volume,15")
    hand_in(tmp_path, "8", second, work, origin=origin(8))
    assert scores(tmp_path) == score


@pytest.mark.parametrize(
    ("ada", "bo", "work", "counts", "score"),
    [
        (at(3), at(4), "other", "", "70"),
        (at(4), at(3), "other", "", "90"),
        (at(5), at(9), "same", "", "90"),
        ({}, at(4), "other", "", ""),
        (at(4), at(3), "other", "x", "70"),
    ],
)
def test_whose_work_counts_when_two_members_hand_in(tmp_path, ada, bo, work, counts, score):
    add(tmp_path, "ada", 30, origin=ada, submission_digest="same")
    add(tmp_path, "bo", 10, origin=bo, submission_digest=work)
    update_policy(tmp_path, **LATE)
    (tmp_path / "groups.csv").write_text(f"student,group,counts\nada,Blue\nbo,Blue,{counts}\n")
    assert scores(tmp_path) == {"ada": score, "bo": score}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("student,group\nada,A\nADA,B", ":3: line 2 puts ADA in another group"),
        ("student,group\n,A", ":2: the row names no student"),
        ("ada,A", "no header row with the columns `student` and `group`"),
    ],
)
def test_a_bad_file_of_groups_is_refused(tmp_path, text, cause):
    add(tmp_path, "ada")
    (tmp_path / "groups.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        Folder(tmp_path)


def test_a_drop_takes_a_student_out_of_everything_and_can_be_undone(tmp_path):
    add(tmp_path, "aquill")
    add(tmp_path, "bo")
    override(tmp_path, "aquill,,50")
    before = graded(tmp_path), (tmp_path / "results/aquill.json").read_bytes()
    for _ in range(2):
        assert run_here("drop", tmp_path, "AQuill") == 0
    assert [path.name for name in ("results", "feedback") for path in (tmp_path / name).iterdir()] == [
        "bo.json",
        "bo.html",
    ]
    assert "aquill" not in (tmp_path / "grades.csv").read_text()
    assert not write_reports(tmp_path).attention
    assert Store(tmp_path, "shapes", "", ["aquill", "bo"]).folder.dropped.keys() == {"aquill"}
    assert run_here("drop", tmp_path, "aquill", "--undo") == 0
    assert (graded(tmp_path), (tmp_path / "results/aquill.json").read_bytes()) == before
    states = [entry.state.dropped for entry in Folder(tmp_path).history.entries("aquill")]
    assert states == [False, True, False]


def test_a_group_keeps_the_work_of_a_member_who_is_dropped(tmp_path):
    add(tmp_path, "ada")
    (tmp_path / "groups.csv").write_text("student,group\nada,Blue\nbo,Blue\n")
    override(tmp_path, "ada,volume,35")
    assert run_here("drop", tmp_path, "ada") == 0
    assert scores(tmp_path) == {"bo": "95"}


def test_the_last_student_can_be_dropped_and_a_stranger_cannot(tmp_path, capsys):
    add(tmp_path, "aquill")
    assert run_here("drop", tmp_path, "aquil") == 2
    assert "Did you mean aquill?" in capsys.readouterr().err
    assert run_here("drop", tmp_path, "aquill", "--undo") == 2
    assert run_here("drop", tmp_path, "aquill") == 0
    assert run_here("drop", tmp_path, "aquill", "--undo") == 0
    assert scores(tmp_path) == {"aquill": "90"}


def test_a_members_name_cannot_lead_out_of_the_folder(tmp_path):
    add(tmp_path, "ada")
    (tmp_path / "groups.csv").write_text("student,group\nada,A\n../ed,A\n")
    assert scores(tmp_path) == {"_._ed": "90", "ada": "90"}


def test_an_undo_that_was_killed_after_its_first_step_is_finished(tmp_path):
    add(tmp_path, "ada")
    assert run_here("drop", tmp_path, "ada") == 0
    (tmp_path / "dropped/ada.json").rename(tmp_path / "results/ada.json")
    assert run_here("drop", tmp_path, "ada", "--undo") == 0
    assert "ada,,90" in (tmp_path / "grades.csv").read_text()


def test_a_drop_that_is_refused_drops_nobody(tmp_path):
    add(tmp_path, "ada")
    add(tmp_path, "bo")
    write_reports(tmp_path)
    (tmp_path / "history/bo/grades.jsonl").write_text("{")
    before = contents(tmp_path)
    assert run_here("drop", tmp_path, "ada") == 2
    assert contents(tmp_path) == before | {".lock": b""}
