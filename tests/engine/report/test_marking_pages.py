"""`grader mark`, and its pages in real Chromium."""

import io
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

from grader.cli import make_app
from grader.errors import InputError
from grader.grades.folder import Folder
from grader.grades.marks.rubric import keep_lesson_rubrics
from grader.report.marking import attachments

from ..support.browser import browser as browser
from ..support.browser import clipped, opened, press, save_marks
from ..support.marking import WHY, add_answer, data_of, saved, write_pages
from ..support.report_support import add, override, page, write_reports

MARKUP = "</script><!--<script>document.title='run'</script><img src=x onerror=alert(1)>"
LONG = "The area of a square grows with the square of its side, since both of its directions are stretched"


def picture():
    Image.new("RGB", (900, 20)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def pile(path):
    return {
        (question["id"], student["name"])
        for question in data_of(path)["questions"]
        for answer in question["answers"]
        for student in answer["students"]
    }


def finals(out):
    return {grade.result.student: grade.final for grade in Folder(out).grades()}


def test_each_answer_goes_to_one_marker_and_late_work_moves_no_pile(tmp_path):
    for number in range(9):
        add_answer(tmp_path, f"s{number}", f"Answer {number}", status="needs_review")
    by_question = write_pages(tmp_path, "ann", "bo")
    assert sorted(sorted({id for id, _ in pile(path)}) for path in by_question.values()) == [
        [WHY],
        ["shapes.volume"],
    ]
    before = {
        marker: pile(path) for marker, path in write_pages(tmp_path, "ann", "bo", "cy", by="student").items()
    }
    assert [len(each) for each in before.values()] == [6, 6, 6]
    assert len(set().union(*before.values())) == 18
    for student in ["a", "s45", "z"]:
        add_answer(tmp_path, student, "Late")
    for marker, path in write_pages(tmp_path, "cy", "ann", "bo", by="student").items():
        assert len(pile(path) - before[marker]) == 1
        assert pile(path) > before[marker]


def test_what_is_settled_goes_to_nobody_new(tmp_path):
    add_answer(tmp_path, "ada", "One")
    (tmp_path / "a.json").write_text(saved(write_pages(tmp_path, "ann")["ann"], points=1))
    add_answer(tmp_path, "bea", "Two")
    add_answer(tmp_path, "cal", "Three")
    override(tmp_path, "cal,WHY,2,,,")
    assert pile(write_pages(tmp_path, "bo")["bo"]) == {(WHY, "bea")}


def test_a_page_without_names_has_none_anywhere(tmp_path):
    origin = {"name": "Zoë Quill", "ids": {"email": "zq77@example.edu", "sid": "20261234"}}
    text = "Zoë here (QUILL, 20261234, zq77@example.edu), with Max Long. A long window has max error W@h.T."
    files = {"zoe_quill_notes.txt": b"by zquill, in ZoeQuillDraft", "Quill.png": picture()}
    add_answer(tmp_path, "zquill", text, files, origin=origin)
    add_answer(
        tmp_path,
        "mlong",
        "I am Long, and 李雷帮我.",
        origin={"name": "Long, Max", "partners": [{"name": "李雷"}]},
    )
    path = write_pages(tmp_path, "ann", anonymous=True)["ann"]
    content = path.read_text(encoding="utf-8")
    for name in ["zoë", "quill", "zq77", "20261234", "mlong", "max long", "am long", "李雷"]:
        assert name not in content.casefold()
    assert "A long window has max error W@h.T." in content
    (tmp_path / "a.json").write_text(saved(path, points=1))
    assert finals(tmp_path) == {"mlong": 91, "zquill": 91, "李雷": 91}


def test_attachments_that_do_not_fit_go_beside_the_page_under_harmless_names(tmp_path, monkeypatch):
    monkeypatch.setattr(attachments, "EMBEDDED_BYTES", 10)
    add_answer(tmp_path, "ada", "See", {"a.html": picture(), "b.exe": b"MZ" + bytes(20)})
    path = write_pages(tmp_path, "ann", anonymous=True)["ann"]
    links = [path.parent / file["href"] for file in data_of(path)["files"].values()]
    assert [link.suffix for link in links] == [".png", ".bin"]
    assert links[0].read_bytes() == picture()


def test_the_command_says_what_it_wrote_and_what_it_left_out(tmp_path):
    def mark(*options):
        return (
            CliRunner().invoke(make_app(), ["mark", str(tmp_path), *options], catch_exceptions=False).output
        )

    add_answer(tmp_path, "ada", "Because.", worth=0)
    assert mark().startswith("Nothing is waiting to be marked.\nLeft out: 1 explanation")
    add(tmp_path, "bea", 0, "needs_review")
    assert f"{Path('marking', 'ann.html')}: 1 answer to mark\nNothing is left for bo." in mark(
        "--marker", "ann,bo"
    )
    assert "2 answers to mark" in mark("--comments")
    for options, cause in [
        (["--marker", "../x"], "cannot name"),
        (["--marker", "ann,Ann"], "Two markers"),
        (["--question", "volum"], "Did you mean shapes.volume"),
    ]:
        with pytest.raises(InputError, match=cause):
            mark(*options)


def test_the_rubrics_are_those_of_the_lesson_that_was_graded(tmp_path):
    (tmp_path / "rubrics.toml").write_text('[WHY.items]\nours = { points = 1, says = "Ours." }\n')
    add_answer(out := tmp_path / "out", "ada", "Because.", status="needs_review")
    keep_lesson_rubrics(out, tmp_path)
    CliRunner().invoke(make_app(), ["mark", str(out)], catch_exceptions=False)
    questions = data_of(out / "marking" / "instructor.html")["questions"]
    assert [{item["id"]: item["points"] for item in each["items"]} for each in questions] == [
        {"full": 40, "none": 0},
        {"ours": 1},
    ]


def test_marking_by_keyboard_survives_a_reload_and_arrives_once(tmp_path, browser):
    texts = {"a": LONG, "b": LONG.upper() + ".", "c": LONG + " alike", "d": "No idea"}
    for student, text in texts.items():
        add_answer(tmp_path, student, text)
    path = write_pages(tmp_path, "ann")["ann"]
    with opened(browser, path) as tab:
        assert "The same from 2 students" in tab.inner_text("#who")
        assert tab.inner_text("#alike mark") == "alike"
        press(tab, "1", "z", "2", "3", "l", "Enter")
        assert tab.inner_text("#text") == "No idea"
        save_marks(tab, tmp_path / "marks-ann.json")
        assert finals(tmp_path) == {"a": 90.5, "b": 90.5, "c": 90.5, "d": None}
        press(tab, "n", *"Try", "Tab", *"0,25", "Enter", "c", *"1 sec")
        tab.reload()
        assert (tab.input_value("#comment"), tab.inner_text("#total")) == ("1 sec", "0.25 / 2")
        press(tab, "ArrowLeft", "x", "p", *"1.5", "Enter")
        assert "Everything is marked" in tab.inner_text("#message")
        save_marks(tab, tmp_path / "marks-ann (1).json")
    assert finals(tmp_path) == {"a": 90.5, "b": 90.5, "c": 91.5, "d": 90.25}
    write_reports(tmp_path)
    assert "Try (+0.25)\n1 sec" in page(tmp_path, "d")

    # On another computer: the saved file, and then a new page, on which one answer has changed.
    with opened(browser, path) as tab:
        tab.set_input_files("#file", tmp_path / "marks-ann (1).json")
        tab.wait_for_selector("#questions :text('4 / 4')")
        add_answer(tmp_path, "d", "Some idea")
        write_pages(tmp_path, "ann")
        tab.evaluate("localStorage.clear()")
        tab.reload()
        assert "has changed" in tab.inner_text("#warning")
        press(tab, "Enter")
        save_marks(tab, tmp_path / "again.json")
    assert finals(tmp_path)["d"] == 90.25


def test_in_the_page_a_students_text_and_files_stay_inert(tmp_path, browser):
    svg = f"<svg xmlns='http://www.w3.org/2000/svg'>{MARKUP}</svg>".encode()
    files = {"scan.png": picture(), "drawing.svg": svg, "page.png": MARKUP.encode()}
    add_answer(tmp_path, "ada", MARKUP + "w" * 300, files, origin={"name": MARKUP})
    with opened(browser, write_pages(tmp_path, "ann")["ann"], width=360) as tab:
        assert tab.inner_text("#text").startswith(MARKUP)
        assert tab.locator("#files pre").all_inner_texts() == [svg.decode(), MARKUP]
        assert tab.locator("img").evaluate("img => img.decode().then(() => img.naturalWidth)") == 900
        assert tab.title().startswith("Marking by ann")
        assert clipped(tab) == []
