"""What the feedback says, and in which order."""

import pytest
from bs4 import BeautifulSoup

from grader.grades.results import CheckResult, Explanation, Line, TaskResult
from grader.kit.checks.account import Account, Place
from grader.report.feedback import task_fragments
from grader.report.listing import excerpts

from ..support.report_support import add, make_result, override, page, write_reports

CODE = '''\
def area(side):
    """Given with the stub."""
    text = """a
\f  <b>"""
    return side * 2  # twice
def broken(:
'''


def task(name, worth, status="failed", **fields):
    return TaskResult(
        id=f"shapes.{name}", status=status, score=worth * (status == "passed"), max_score=worth, **fields
    )


def feedback(out, *tasks, **fields):
    add(out, "ada", **({"tasks": list(tasks)} if tasks else {}), **fields)
    write_reports(out)
    return BeautifulSoup(page(out, "ada"), "html.parser")


def test_failures_are_ordered_by_what_they_block_and_are_worth_and_passes_are_folded(tmp_path):
    soup = feedback(
        tmp_path,
        task("small", 1),
        task("base", 1),
        task("big", 5),
        task("leans", 3, "passed", stand_ins=["shapes.base"]),
        task("calls", 2),
        code="def calls(x):\n    return leans(x)\n",
    )
    assert [each["id"] for each in soup("article")] == [
        f"shapes.{n}" for n in ["base", "big", "calls", "small"]
    ]
    assert "leans and calls build on this" in soup.select_one(".first").text
    assert not soup.find(id="shapes.leans").find_parent("details").has_attr("open")


@pytest.mark.parametrize(
    "fields",
    [{"account": Account(places=[Place("shapes.py", 5, "")])}, {"lines": [Line("shapes.py", 5)]}],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_line_is_marked_in_the_students_own_code(tmp_path, fields, end):
    listing = feedback(tmp_path, task("area", 1, **fields), code=CODE.replace("\n", end)).select_one(
        ".excerpt"
    )
    assert listing.mark.text.split() == ["→", "5", "return", "side", "*", "2", "#", "twice"]
    assert [word.text for word in listing("b")] == ["def", "return"]
    assert "Given with the stub" not in listing.text


def test_a_long_definition_is_cut_around_the_line():
    (shown,) = excerpts([("a.py", "def f():\n" + "    x = 1\n" * 200)], "a.f", [("a.py", 150)])
    gutter = [each.text.strip() for each in BeautifulSoup(shown.html, "html.parser")("i")]
    assert gutter == ["1", "⋮", *map(str, range(144, 150)), "→150", *map(str, range(151, 157)), "⋮"]


def test_the_entries_that_differ_are_picked_out(tmp_path):
    account = Account(got="[[1.0, 2.0], [3.0, 1e-05]]", expected="[[1.0, 3.0], [2.0, 1e-05]]")
    account.differs = [[False, True], [True, False]]
    soup = feedback(tmp_path, task("area", 1, account=account))
    assert [cell.text for cell in soup.select(".grid .wrong")] == ["2.0", "3.0", "3.0", "2.0"]


def test_a_message_that_was_stored_with_no_account_is_shown_as_it_is(tmp_path):
    message = Account("doubles", "area(side)", {"side": "<3>"}, got="6", expected="9").text()
    assert feedback(tmp_path, task("area", 1, message=message)).select_one(".first pre").text == message


@pytest.mark.parametrize(
    ("status", "score", "label"),
    [
        ("needs_review", 40, "accepted"),
        ("needs_review", 9, "marked by hand"),
        ("grader_error", "excused", "excused"),
    ],
)
def test_a_task_that_was_settled_by_hand_shows_its_new_status(tmp_path, status, score, label):
    override(tmp_path, f"ada,volume,{score},,,")
    soup = feedback(tmp_path, second=0, status=status)
    assert soup.find(id="shapes.volume").select_one(".badge").text == label
    for old in ["needs review", "Mend this", "Got 3"]:
        assert old not in str(soup.body)


def test_the_student_is_told_of_attention_and_of_each_decision(tmp_path):
    (tmp_path / "overrides.csv").write_text(
        "student,task,adjust,comment\nada,,-2.5,No name.\nada,volume,+1,\n"
    )
    soup = feedback(tmp_path, attention=["One file was not read."], load_notes=["Skipped a line."] * 94)
    assert "One file was not read." in soup.select_one(".notice").text
    assert [cell.text for cell in soup.select(".sum td")] == ["90 / 100", "+ 1", "− 2.5", "88.5 / 100"]
    reasons = {link.text: soup.find(id=link["href"][1:]).text for link in soup.select(".sum a")}
    assert "adjusted this score by +1" in reasons.pop("volume, adjusted")
    assert "No name." in reasons.pop("Adjusted by the instructor")
    assert "94 notes on how your files were read" in [line.text for line in soup("summary")]


def test_no_row_reads_as_plus_nothing_or_out_of_nothing(tmp_path):
    checks = [CheckResult("is right", True, 2, 2), CheckResult("keeps its arguments", False, -0.5, 0)]
    soup = feedback(
        tmp_path, task("area", 2, checks=checks), explanations=[Explanation("shapes.WHY", "So.", 2)]
    )
    assert [each.text for each in soup.select(".checks .points")] == ["2 / 2", "− 0.5"]
    assert [cell.text for cell in soup.select(".sum tr")[1].children] == ["WHY, not marked yet", "0 / 2"]


def test_each_wrong_finding_is_explained(tmp_path):
    account = Account(happened="The answer to 'a' is not right.", also_failing=["Nor is 'b': it turns."])
    assert "Nor is 'b': it turns." in feedback(tmp_path, task("area", 1, account=account)).article.text


@pytest.mark.parametrize("level", ["input", "score"])
def test_fragments_come_from_a_result_alone_and_hold_nothing_of_the_instructors(level):
    result = make_result("ada", feedback=level, code={"shapes": [("shapes.py", "def volume(): '<script>'")]})
    fragments = task_fragments(result)
    assert fragments["shapes.area"] == ""
    html = fragments["shapes.volume"]
    assert "Got 3, expected 4" in html
    assert ("a cube holds" in html) == (level == "input")
    for hidden in ["eyes", "off-by-one", "<script"]:
        assert hidden not in html
