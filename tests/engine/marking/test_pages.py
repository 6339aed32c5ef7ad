"""`grader mark`: who gets which answers, and what a page holds."""

import random
from pathlib import Path

import pytest
from typer.testing import CliRunner

from grader.cli import make_app
from grader.errors import InputError
from grader.grades.folder import Folder
from grader.grades.marks.rubric import Rubric, keep_lesson_rubrics
from grader.marking import attachments
from grader.marking.grouping import alike
from grader.marking.page import write_marking_pages

from ..support.marking import WHY, add_answer, data_of, finals, picture, saved, write_pages
from ..support.report_support import add, override


def pile(path):
    return {
        (question["id"], student["name"])
        for question in data_of(path)["questions"]
        for answer in question["answers"]
        for student in answer["students"]
    }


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
    add_answer(tmp_path, "zquill", text, files, origin=origin, code="# Zoë\n# Quill\nPATH = '/home/zquill'")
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
            CliRunner()
            .invoke(make_app(["mark"]), ["mark", str(tmp_path), *options], catch_exceptions=False)
            .output
        )

    add_answer(tmp_path, "ada", "Because.", worth=0)
    assert mark().startswith("Nothing is waiting to be marked.\nLeft out: 1 explanation")
    add(tmp_path, "bea", 0, "needs_review")
    assert f"{Path('marking', 'ann.html')}: 1 answer to mark\nNothing is left for bo." in mark(
        "--marker", "ann,bo"
    )
    assert "2 answers to mark" in mark("--comments")
    assert "2 answers to mark" in mark("--question", "shapes")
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
    CliRunner().invoke(make_app(["mark"]), ["mark", str(out)], catch_exceptions=False)
    questions = data_of(out / "marking" / "instructor.html")["questions"]
    assert [{item["id"]: item["points"] for item in each["items"]} for each in questions] == [
        {"full": 40, "none": 0},
        {"ours": 1},
    ]


def test_a_misspelt_rubric_of_the_lesson_is_named_and_one_of_another_part_is_not(tmp_path):
    add_answer(tmp_path, "ada", "Because.")
    _, (note, *_) = write_marking_pages(Folder(tmp_path), {"WHYY": Rubric(), "other": Rubric()}, ["ann"])
    assert note.startswith("The lesson's rubrics.toml has [WHYY]") and note.endswith("Did you mean [WHY]?")


def test_near_copies_are_found_among_many_answers():
    rng, words = random.Random(0), [f"w{number}" for number in range(60)]
    texts = [rng.choices(words, k=30) for _ in range(300)]
    texts += [[*text[:9], "not", *text[9:]] for text in texts]
    assert sorted(map(sorted, alike([" ".join(text) for text in texts]))) == [
        [n, n + 300] for n in range(300)
    ]
