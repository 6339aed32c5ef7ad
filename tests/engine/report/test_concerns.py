"""What needs a person comes first, and says how it is settled."""

import pytest

from grader.grades.results import Line, TaskResult
from grader.report.terminal import print_result, print_summary

from ..support.report_support import add, graded, make_result, override, page, write_reports

DOUBT = "proof.pdf was handed in beside an unanswered task."


def test_attention_leads_the_terminal_and_is_in_the_spreadsheet(tmp_path, capsys):
    add(tmp_path, "ada", 0, "grader_error")
    add(tmp_path, "bo", 0, "needs_review", attention=[DOUBT])
    print_summary(write_reports(tmp_path))
    assert capsys.readouterr().out.splitlines()[3] == f"    bo: {DOUBT}"
    print_result(make_result("bo", attention=[DOUBT]))
    assert capsys.readouterr().out.splitlines()[2] == f"  {DOUBT}"
    assert [row["attention"] for row in graded(tmp_path).values()] == ["", DOUBT]


def test_the_rows_that_the_cases_offer_settle_them(tmp_path):
    add(tmp_path, "Quill, Ada", 0, "needs_review", attention=[DOUBT])
    add(tmp_path, "bo", 0, "grader_error")
    add(tmp_path, "cy", 0, "needs_review", problem="The zip is cut short.")
    summary = write_reports(tmp_path)
    assert summary.held == 3
    rows = {case.settle for cases in summary.attention.values() for case in cases}
    override(tmp_path, *(row.replace("SCORE", "7") for row in rows))
    assert [row["score"] for row in graded(tmp_path).values()] == ["67", "7", "67"]


def test_no_entry_outlives_its_remedy(tmp_path):
    error = TaskResult(id="shapes.volume", status="failed", score=0, max_score=40, error="NameError: np")
    for student in ["ada", "bo", "cy"]:
        add(tmp_path, student, 0, tasks=[error])
    add(tmp_path, "di", 0, "needs_review", attention=[DOUBT])
    add(tmp_path, "ed", 40, "passed", attention=["a.py was not read."])
    add(tmp_path, "flo", 0, "needs_review", problem="Cut short.", attention=["Cut short."])
    attention = write_reports(tmp_path).attention
    assert {"shared error", "attention", "unreadable"} <= attention.keys()
    rows = {row for cases in attention.values() for case in cases for row in case.settle.splitlines()}
    override(tmp_path, *(row.replace("SCORE", "7") for row in rows))
    assert write_reports(tmp_path).concerns() == []
    for student in ["di", "ed", "flo"]:
        assert 'class="notice' not in page(tmp_path, student)


@pytest.mark.parametrize(
    ("passing", "failing", "flagged"), [(0, 2, False), (0, 3, True), (1, 9, False), (1, 19, True)]
)
def test_a_task_that_almost_nobody_passes_is_flagged_until_it_is_settled(tmp_path, passing, failing, flagged):
    for number in range(passing + failing):
        add(tmp_path, f"s{number}", *((40, "passed") if number < passing else (0, "failed")))
    rows = [case.settle for case in write_reports(tmp_path).attention.get("hard task", [])]
    assert rows == ["*,shapes.volume,40"] * flagged
    override(tmp_path, *rows)
    assert "hard task" not in write_reports(tmp_path).attention


def test_notes_that_cost_nothing_fold_into_one_line(capsys):
    print_result(make_result("ada", 40, "passed", load_notes=[f"Line {at} was skipped." for at in range(94)]))
    shown = capsys.readouterr().out
    assert "94 notes on loading, none of which cost a point" in shown
    assert "skipped" not in shown


@pytest.mark.parametrize(
    ("label", "line", "place"),
    [
        ("shapes.py", Line("shapes.py", 2), "shapes.py:2"),
        ("cell 4", Line("my.ipynb", 2, 4), "my.ipynb, cell 4, line 2"),
    ],
)
def test_a_located_line_is_shown(capsys, label, line, place):
    result = make_result("ada", code={"shapes": [(label, "def volume(side):\n    return side * 3\n")]})
    result.tasks[1].lines = [line]
    print_result(result)
    assert f"Look at {place}: return side * 3" in capsys.readouterr().out
