"""The feedback pages, the class report and the terminal."""

import subprocess
import sys
from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup

from grader.grades.results import Explanation, TaskResult
from grader.kit.checks.account import Account, Place
from grader.report.terminal import print_result, print_summary

from ..support.browser import browser as browser
from ..support.browser import clipped, opened
from ..support.report_support import add, graded, make_result, override, page, write_reports

MARKUP = "</pre></title><img src=x onerror=alert(1)><script>document.title='run'</script>[red]\x1b[2J"
_LEFT_OF_EACH_WORD = """line => {
    const texts = document.createTreeWalker(line, NodeFilter.SHOW_TEXT), range = new Range(), lefts = [];
    while (texts.nextNode()) for (const { index } of texts.currentNode.data.matchAll(/[a-z]+|\\+/g)) {
        range.setStart(texts.currentNode, index), range.setEnd(texts.currentNode, index + 1);
        lefts.push(range.getBoundingClientRect().left);
    }
    return lefts;
}"""


def report(out):
    return BeautifulSoup((out / "report.html").read_text(encoding="utf-8"), "html.parser")


def add_with_markup(out, student):
    task = TaskResult(
        id="shapes.area",
        status="needs_review",
        score=0,
        max_score=100,
        message=MARKUP + "w" * 300,
        mistake=MARKUP,
    )
    long = MARKUP + "w" * 300
    account = Account(long, long, {"x": long}, {}, long, long, [[True, False] * 12] * 24, long, error=long)
    account.places, account.fact, account.mistake = [Place("shapes.py", 2, long)], long, long
    failed = TaskResult(id="shapes.volume", status="failed", score=0, max_score=1, account=account)
    add(
        out,
        student,
        origin={"name": MARKUP, "entry": MARKUP, "ids": {"id": MARKUP}, "partners": [{"name": MARKUP}]},
        tasks=[task, failed],
        attention=[MARKUP],
        title=MARKUP,
        explanations=[Explanation("shapes.WHY", MARKUP)],
        intake_notes=[MARKUP],
        load_notes=[MARKUP],
        code=f"def volume():\n    return {long!r}  # {long}",
    )
    override(out, f"{student},,,,,{MARKUP}")


def test_feedback_has_the_diagnosis_and_the_code_but_nothing_meant_for_the_instructor(tmp_path):
    add(tmp_path, "ada", code="def volume(side):\n    return side * 3\n")
    write_reports(tmp_path)
    for text in ["Got 3, expected 4", "a cube holds its side cubed", "    return side * 3"]:
        assert text in page(tmp_path, "ada")
    assert "eyes" not in page(tmp_path, "ada")
    assert "for the instructor's eyes" in report(tmp_path).text


def test_feedback_of_scores_alone_names_no_check(tmp_path, capsys):
    result = make_result("ada", feedback="score")
    result.tasks[1].message = ""
    add(tmp_path, "ada", feedback="score", tasks=result.tasks)
    write_reports(tmp_path)
    print_result(result)
    for shown in [page(tmp_path, "ada"), capsys.readouterr().out]:
        assert "30/40" in shown.replace(" ", "")
        assert "a cube" not in shown
    assert "a cube" in report(tmp_path).text


def test_the_class_report_counts_scores_passes_and_mistakes(tmp_path):
    add(tmp_path, "ada", 40, "passed")
    add(tmp_path, "bo", 10)
    add(tmp_path, "cy", 15)
    add(tmp_path, "di", 0, "grader_error")
    summary = write_reports(tmp_path)
    assert [size for _, size in summary.distribution()] == [0, 0, 0, 0, 0, 0, 0, 2, 0, 1]
    assert summary.statistics()["median"] == 75
    soup = report(tmp_path)
    assert [row("td")[2].text for row in soup.select("#tasks tr")[1:]] == ["100%", "25%"]
    assert [link.text for link in soup.select("#mistakes a")] == ["bo", "cy"]
    assert [link.text for link in soup.select("#attention .alarm a")] == ["di"]


def test_the_page_of_a_student_who_is_gone_is_deleted_and_no_other_file(tmp_path):
    for student in ["ada", "李 雷"]:
        add(tmp_path, student)
    write_reports(tmp_path)
    (tmp_path / "results/李 雷.json").unlink()
    (tmp_path / "feedback/notes.html").write_text("The instructor's own.")
    write_reports(tmp_path)
    assert sorted(path.name for path in (tmp_path / "feedback").iterdir()) == ["ada.html", "notes.html"]


def test_every_link_leads_somewhere(tmp_path):
    for student in ["a #1 100%", "李 雷", "javascript&x"]:
        add(tmp_path, student)
    write_reports(tmp_path)
    soup = report(tmp_path)
    assert len(soup.select("a[href^=feedback]")) == 3
    for target in (link["href"] for link in soup("a")):
        assert soup.find(id=target[1:]) if target[0] == "#" else (tmp_path / unquote(target)).is_file()


def test_markup_and_escape_codes_stay_text_on_the_terminal(tmp_path, capsys):
    add_with_markup(tmp_path, "[bold]ada")
    print_summary(write_reports(tmp_path))
    print_result(make_result("ada", load_notes=[MARKUP]))
    shown = capsys.readouterr().out
    assert "\x1b" not in shown
    assert "[bold]ada" in shown
    assert shown.count("[red]\\x1b[2J") >= 2


def test_a_big_class_fits_one_screen_and_ends_on_the_grader_errors(tmp_path, capsys):
    for number in range(60):
        add(tmp_path, f"s{number:02}", 0, ["failed", "grader_error", "needs_review"][number % 3])
    print_summary(write_reports(tmp_path))
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) <= 24
    assert lines[-1].startswith("GRADER ERROR in 20 submissions")


def test_reports_import_neither_torch_nor_the_lesson():
    check = "import sys, grader.report.build; print(sorted({'torch', 'grader.lesson'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "[]\n"


def test_each_open_case_has_the_row_that_settles_it_and_attention_comes_first(tmp_path):
    add(tmp_path, "ada", 0, "needs_review")
    add(tmp_path, "bo", attention=["Work on volume is in a file that was not read."])
    write_reports(tmp_path)
    first, second = report(tmp_path).select("#attention > details")
    assert "a file that was not read" in first.text
    override(tmp_path, second.select_one(".settle code").text.replace("SCORE", "25"))
    assert graded(tmp_path)["ada"]["score"] == "85"


def test_the_class_report_flags_a_task_that_nobody_passes_and_shows_who_moved(tmp_path):
    for student in ["ada", "bo", "cy"]:
        add(tmp_path, student)
    write_reports(tmp_path)
    assert [row.code.text for row in report(tmp_path).select("#tasks tr:has(.badge)")] == ["shapes.volume"]
    assert report(tmp_path).select_one("#moves") is None
    add(tmp_path, "bo", 10, suite_digest="mended")
    write_reports(tmp_path)
    ((who, _, change, why),) = [row("td") for row in report(tmp_path).select("#moves tr:has(td)")]
    assert (who.text, change.text) == ("bo", "−20")
    assert "shapes.volume" in why.text


def test_marks_count_in_the_table_of_tasks_and_a_grade_that_only_settles_is_called_so(tmp_path, capsys):
    for student in ["ada", "bo"]:
        add(tmp_path, student, 0, "needs_review")
    write_reports(tmp_path)
    override(tmp_path, "ada,volume,40", "bo,volume,0")
    print_summary(write_reports(tmp_path))
    assert "2 grades moved: 1 up, 0 down, 1 with the same sum" in capsys.readouterr().out
    row = report(tmp_path).select("#tasks tr")[2]
    assert [each.text for each in [*row("title"), *row("td")[2:]]] == [
        "1 passed",
        "1 marked by hand",
        "50%",
        "20 / 40",
    ]


def test_in_chromium_the_tasks_can_be_sorted_and_tapped_and_code_keeps_its_indent(tmp_path, browser):
    add(tmp_path, "ada", code="def volume(side):\n    if side:\n        return " + "side + " * 20 + "1")
    write_reports(tmp_path)
    with opened(browser, tmp_path / "report.html") as tab:
        for heading, first in [
            ("Passed", "volume"),
            ("Passed", "area"),
            ("Mean", "volume"),
            ("Task", "area"),
        ]:
            tab.click(f"#tasks button:text('{heading}')")
            assert tab.locator("#tasks td").first.inner_text() == f"shapes.{first}"
    with opened(browser, tmp_path / "feedback/ada.html", width=360) as tab:
        assert tab.locator(".strip a").all_inner_texts() == ["✗ volume", "✓ 1 passed"]
        assert tab.locator(".strip a").first.bounding_box()["height"] >= 44
        tab.emulate_media(media="print")
        assert not tab.is_visible(".long")
        tab.evaluate("document.querySelector('.long > details').open = true")
        assert tab.is_visible(".file")
        tab.emulate_media(media="screen")
        for listing in [".excerpt", ".file"]:
            start, *rest = tab.eval_on_selector(f"{listing} > :last-child", _LEFT_OF_EACH_WORD)
            assert len(rest) > 20 and min(rest) > start


@pytest.mark.parametrize("path", ["report.html", "feedback/a&b.html"])
def test_in_chromium_the_pages_fit_a_phone_and_paper_and_show_markup_as_text(tmp_path, browser, path):
    add_with_markup(tmp_path, "a&b")
    write_reports(tmp_path)
    with opened(browser, tmp_path / path, width=360) as tab:
        tab.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert "<img src=x onerror=alert(1)>" in tab.inner_text("body")
        assert tab.locator("body img, body script").count() == 0
        assert tab.evaluate("getComputedStyle(document.querySelector('header')).display") == "flex"
        assert clipped(tab) == []
        tab.emulate_media(media="print")
        assert clipped(tab) == []
