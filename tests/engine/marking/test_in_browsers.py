"""The marking page, by keys and clicks in a real browser."""

import json

from bs4 import BeautifulSoup

from grader.grades.folder import Folder

from ..support.browser import browser as browser
from ..support.browser import clipped, press, save_marks
from ..support.browser import open_page as open_page
from ..support.marking import WHY, add_answer, finals, hand_in_answer, picture, saved, write_pages
from ..support.report_support import add, override, page, update_policy, write_reports

MARKUP = "</script><!--<script>document.title='run'</script><img src=x onerror=alert(1)>"
LONG = "The area of a square grows with the square of its side, since both of its directions are stretched"
CODE = "import os\n\ndef area(side):\n    return side**2\n\ndef volume(side):\n    v = side * 3\n    return v"


def comments(out):
    return {grade.result.student: grade.comments.get(WHY, []) for grade in Folder(out).grades()}


def test_marking_by_keyboard_survives_a_reload_and_arrives_once(tmp_path, open_page):
    texts = {"a": LONG, "b": LONG.upper() + ".", "c": LONG + " alike", "d": "No idea"}
    for student, text in texts.items():
        add_answer(tmp_path, student, text)
    path = write_pages(tmp_path, "ann")["ann"]
    with open_page(path) as tab:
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

    with open_page(path) as tab:  # on another computer
        tab.set_input_files("#file", tmp_path / "marks-ann (1).json")
        tab.wait_for_selector("#questions small:has-text('4 / 4')")

    # In a fresh browser, a page for one question is saved over the only file.
    (tmp_path / "marks-ann (1).json").unlink()
    add(tmp_path, "e", 0, "needs_review")
    with open_page(write_pages(tmp_path, "ann", questions=["volume"])["ann"]) as tab:
        press(tab, "1")
        save_marks(tab, tmp_path / "marks-ann.json")
    assert finals(tmp_path) == {"a": 90.5, "b": 90.5, "c": 91.5, "d": 90.25, "e": 100}


def test_a_changed_answer_starts_clean_and_moves_no_classmates_mark(tmp_path, open_page):
    for student, text in {"a": "It turns.", "b": "It turns.", "c": "It fades."}.items():
        hand_in_answer(tmp_path, student, text)
    with open_page(write_pages(tmp_path, "ann")["ann"]) as tab:

        def deal_again():
            write_reports(tmp_path)
            write_pages(tmp_path, "ann")
            tab.reload()
            tab.click("#question-0")

        press(tab, "1", "c", *"Good", "Escape", "Enter", "2", "3", "c", *"No", "Escape")
        save_marks(tab, tmp_path / "marks-ann.json")
        hand_in_answer(tmp_path, "c", "It turns.")
        hand_in_answer(tmp_path, "d", "It turns.")
        deal_again()
        for _ in "cd":
            assert "You have marked the same words for another student: 2 / 2" in tab.inner_text("#warning")
            press(tab, "Enter")
        save_marks(tab, tmp_path / "marks-ann.json")
        assert finals(tmp_path) == dict.fromkeys("abcd", 92)
        good, plain = ["All right. (+2)\nGood"], ["All right. (+2)"]
        assert comments(tmp_path) == {"a": good, "b": good, "c": plain, "d": plain}

        hand_in_answer(tmp_path, "a", "It never turns.")
        deal_again()
        assert (tab.inner_text("#total"), tab.input_value("#comment")) == ("– / 2", "")
        assert (tab.inner_text("#changes"), tab.inner_text("#changes ins")) == ("It never turns. ", "never ")
        assert "ann: 2 / 2" in tab.inner_text("#old-marks") and "Good" in tab.inner_text("#old-marks")
        press(tab, "k")
        assert tab.inner_text("#total") == "2 / 2"
        press(tab, "z", "2", "Enter")
        save_marks(tab, tmp_path / "marks-ann.json")
    assert finals(tmp_path) == {"a": 91, "b": 92, "c": 92, "d": 92}
    assert (comments(tmp_path)["a"], comments(tmp_path)["b"]) == (["Half way. (+1)"], good)
    update_policy(tmp_path, keep_higher=True)
    assert (finals(tmp_path)["a"], comments(tmp_path)["a"]) == (92, good)


def test_a_conflict_is_settled_on_the_page_that_shows_it(tmp_path, open_page):
    for student in ["ada", "bea", "cal"]:
        add_answer(tmp_path, student, f"As {student} sees it.")
    pages = write_pages(tmp_path, "ann", "bo", by="none")
    (tmp_path / "a.json").write_text(saved(pages["ann"], items=["right"], comment="Lovely."))
    (tmp_path / "b.json").write_text(saved(pages["bo"], items=["half"], comment="Thin."))
    override(tmp_path, "cal,WHY,0")
    with open_page(write_pages(tmp_path, "ann")["ann"]) as tab:
        tab.click("#answers button:has-text('ada')")
        for text in ["The markers disagree", "ann: 2 / 2", "Lovely.", "bo: 1 / 2", "Half way. (+1)\nThin."]:
            assert text in tab.inner_text("#dispute")
        press(tab, "Enter")
        assert tab.inner_text("#who") == "bea"
        tab.click("#rivals blockquote:has-text('Thin') button")
        press(tab, "Enter", "k", "Enter")
        assert "Everything is marked" in tab.inner_text("#message")
        save_marks(tab, tmp_path / "a.json")
    assert finals(tmp_path) == {"ada": 92, "bea": 91, "cal": 90}
    assert comments(tmp_path)["ada"] == ["All right. (+2)\nLovely.", "Thin."]
    assert "markers disagree" not in write_reports(tmp_path).attention
    # Only the mark that was read is overruled.
    (tmp_path / "b.json").write_text(saved(pages["bo"], 2, only="As ada sees it.", points=0))
    assert finals(tmp_path)["ada"] is None


def test_a_comment_on_a_line_reaches_the_feedback_at_that_line(tmp_path, open_page):
    for student in ["ada", "bea"]:
        add(tmp_path, student, code="# Mine\n" * 3 * (student == "bea") + CODE)
    with open_page(write_pages(tmp_path, "ann", questions=["volume"], comments=True)["ann"]) as tab:
        press(tab, "o", "ArrowDown", "Enter", *"Cube it", "Escape")
        first = tab.inner_text("#author option:checked")
        tab.select_option("#author", index=1)
        tab.click("#lines button:has-text('side**2')")
        tab.keyboard.insert_text(MARKUP)
        tab.click("#close-code")
        tab.reload()
        assert tab.inner_text("#comment-count") == "(2 comments)"
        press(tab, "c", *"Nearly", "Escape")
        save_marks(tab, tmp_path / "a.json")
    write_reports(tmp_path)
    for student, shift in [("ada", 0), ("bea", 3)]:
        line, code, text = (
            (7, "v = side * 3", "Cube it") if student == first else (4, "return side**2", MARKUP)
        )
        soup = BeautifulSoup(page(tmp_path, student), "html.parser")
        card = soup.find(id="code-comments").find_next("div")
        assert card.mark.text.split() == ["→", str(line + shift), *code.split()]
        assert (card.blockquote.p.text, soup.article.blockquote.p.text) == (text, "Nearly")
    assert finals(tmp_path) == {"ada": 90, "bea": 90}


def test_slips_of_the_hand_cost_nothing(tmp_path, open_page):
    for student in ["ada", "bea"]:
        add_answer(tmp_path, student, f"As {student} sees it.", status="needs_review")
    with open_page(write_pages(tmp_path, "ann")["ann"]) as tab:
        press(tab, "]", "n", *"Own", "Tab", "9", "Enter")
        assert "Write a number from −2 to 2" in tab.inner_text("#item-points-fault")
        press(tab, "Escape", "n", *"Own", "Tab", "1", "Enter", "[", "1", "]")
        tab.click("#answers i:has-text('1')")
        tab.click(".edit")
        press(tab, "Tab", "2", "Enter", "z")
        assert (tab.inner_text("#question"), tab.inner_text("#total")) == ("Why?", "1 / 2")
        assert tab.inner_text("#question-0 small") == "2 / 2"

        press(tab, "c", *"Just you", "Escape", "Enter", ".")
        assert (tab.inner_text("#total"), tab.input_value("#comment")) == ("1 / 2", "")
        for typed in ["20", "3/4", "1/2"]:
            press(tab, "p", *typed, "Enter")
            assert f"“{typed}” does not count" in tab.inner_text("#points-fault")
            press(tab, "Escape")
            assert typed in tab.inner_text("#message") and tab.inner_text("#total") == "1 / 2"

        tab.focus("#item-1")
        press(tab, "Space", "Tab", "Space")
        assert tab.inner_text("#total") == "1.5 / 2"
        assert "The instructor edits the others" in tab.inner_text(".rubric")


def test_text_and_files_stay_inert_and_a_question_without_points_offers_none(tmp_path, open_page):
    svg = f"<svg xmlns='http://www.w3.org/2000/svg'>{MARKUP}</svg>".encode()
    files = {"scan.png": picture(), "drawing.svg": svg, "page.png": MARKUP.encode()}
    add_answer(tmp_path, "ada", MARKUP + "w" * 300, files, 0, origin={"name": MARKUP}, code=MARKUP * 3)
    with open_page(write_pages(tmp_path, "ann", comments=True)["ann"], width=360) as tab:
        assert tab.inner_text("#text").startswith(MARKUP)
        assert [tab.inner_text(f"figure:nth-child({n}) pre") for n in (2, 3)] == [svg.decode(), MARKUP]
        assert tab.evaluate("document.images[0].decode().then(() => document.images[0].naturalWidth)") == 900
        press(tab, "n")
        assert not tab.is_visible("#item-points") and not tab.is_visible("#points")
        press(tab, *"Good", "Enter", "o")
        assert MARKUP in tab.inner_text("#lines")
        assert tab.title().startswith("Marking by ann")
        assert clipped(tab) == []
        press(tab, "Escape")
        save_marks(tab, tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text())["items"][0]["points"] == 0
    assert comments(tmp_path) == {"ada": ["Good"]}
