"""Merging the files that the marking pages save."""

import random
import shutil

import pytest

from grader.errors import InputError
from grader.grades.folder import Folder
from grader.grades.marks.rubric import Item, Rubric, adopt_rubrics, read_rubrics
from grader.lesson import load_lesson

from ..support.marking import WHY, add_answer, saved, write_pages
from ..support.report_support import add, override, page, write_reports


@pytest.fixture
def pages(tmp_path):
    add_answer(tmp_path, "ada", "Because.")
    return write_pages(tmp_path, "ann", "bo", by="none")


def ada(out):
    return Folder(out).grade("ada")


def cases(out, kind):
    return [case.text for case in write_reports(out).attention.get(kind, [])]


def test_the_latest_mark_counts_once_whatever_the_files_are_called(tmp_path, pages):
    versions = [saved(pages["ann"], at, items=items) for at, items in enumerate([["right"], [], ["half"]], 1)]
    names = ["marks-ann (1).json", "marks-ann.json.txt", "marks/week 2/x", "marking/Unconfirmed 1.JSON"]
    (tmp_path / "marks" / "week 2").mkdir()
    for seed in range(6):
        random.Random(seed).shuffle(names)
        for name, text in zip(names, [*versions, "\ufeff" + versions[-1]], strict=True):
            (tmp_path / name).write_text(text, encoding="utf-8")
        assert (ada(tmp_path).final, ada(tmp_path).comments) == (91, {WHY: ["Half way. (+1)"]})


def test_a_mark_that_was_taken_back_is_not_revived_by_an_earlier_file(tmp_path, pages):
    (tmp_path / "b.json").write_text(saved(pages["ann"], 1, items=["right"]))
    (tmp_path / "a.json").write_text(saved(pages["ann"], 2))
    assert ada(tmp_path).holds == ["explanations to mark"]


def test_markers_who_disagree_hold_the_grade_until_it_is_settled(tmp_path, pages):
    (tmp_path / "a.json").write_text(saved(pages["ann"], items=["right"], comment="Lovely."))
    (tmp_path / "b.json").write_text(saved(pages["bo"], items=["half"]))
    assert cases(tmp_path, "markers disagree") == [f"{WHY}: ann gives 2, bo gives 1"]
    assert ada(tmp_path).final is None
    assert "Lovely" not in page(tmp_path, "ada")
    override(tmp_path, "ada,WHY,1.5,,,")
    assert (ada(tmp_path).final, cases(tmp_path, "markers disagree")) == (91.5, [])


def test_markers_who_agree_give_the_points_once(tmp_path, pages):
    (tmp_path / "a.json").write_text(saved(pages["ann"], items=["half"], comment="One."))
    (tmp_path / "b.json").write_text(saved(pages["bo"], points=1, comment="Two."))
    assert (ada(tmp_path).final, ada(tmp_path).comments) == (91, {WHY: ["Half way. (+1)\nOne.\nTwo."]})


def test_two_people_who_share_one_page_do_not_overrule_each_other(tmp_path, pages):
    (tmp_path / "a.json").write_text(saved(pages["ann"], 1, "here", items=["right"]))
    (tmp_path / "b.json").write_text(saved(pages["ann"], 2, "there", items=["half"]))
    assert cases(tmp_path, "markers disagree") == [f"{WHY}: ann gives 2, ann in another browser gives 1"]


@pytest.mark.parametrize("change", [{"text": "Because not."}, {"text": "Because.", "files": {"a.txt": b"x"}}])
def test_a_mark_on_an_answer_that_has_changed_is_flagged_and_not_used(tmp_path, pages, change):
    (tmp_path / "a.json").write_text(saved(pages["ann"], items=["right"]))
    add_answer(tmp_path, "ada", "Because.", second=35)
    assert ada(tmp_path).final == 97
    add_answer(tmp_path, "ada", **change)
    assert cases(tmp_path, "stale mark") == [f"{WHY}: marked by ann, but the answer has changed"]
    assert ada(tmp_path).final is None


def test_a_mark_does_not_lower_a_task_that_now_passes(tmp_path):
    add(tmp_path, "ada", 0, "needs_review")
    (tmp_path / "a.json").write_text(saved(write_pages(tmp_path, "ann")["ann"], points=10))
    assert ada(tmp_path).final == 70
    add(tmp_path, "ada", 40, "passed")
    assert (ada(tmp_path).final, len(cases(tmp_path, "stale mark"))) == (100, 1)


def test_grades_follow_the_rubric_and_stay_within_the_question(tmp_path, pages):
    (tmp_path / "a.json").write_text(saved(pages["ann"], items=["half", "slip"]))
    rubrics = tmp_path / "rubrics.toml"
    first = rubrics.read_text()
    for points, grade in [("1", 90.5), ("1.75", 91.25), ("9", 92), ("0", 90)]:
        rubrics.write_text(first.replace("half = { points = 1,", f"half = {{ points = {points},"))
        write_pages(tmp_path, "ann")
        assert ada(tmp_path).final == grade
    rubrics.write_text(first.replace("half =", "renamed ="))
    assert "the item half" in cases(tmp_path, "stale mark")[0]


def test_marks_scale_when_the_question_is_given_other_points(tmp_path, pages):
    (tmp_path / "a.json").write_text(saved(pages["ann"], items=["half"], points=0.5))
    add_answer(tmp_path, "ada", "Because.", worth=8)
    assert ada(tmp_path).final == 96


def test_a_file_for_another_folder_is_named_and_not_used(tmp_path, pages):
    (tmp_path / "a.json").write_text(saved(pages["ann"], items=["right"]))
    shutil.rmtree(tmp_path / "marks")
    assert cases(tmp_path, "marks")[0].startswith("a.json was not used")
    assert ada(tmp_path).final is None


def test_a_file_that_was_cut_short_is_refused_by_name(tmp_path, pages):
    whole = saved(pages["ann"], items=["right"])
    for length in range(0, len(whole), 7):
        (tmp_path / "marks-ann.json").write_text(whole[:length])
        with pytest.raises(InputError, match="marks-ann.json"):
            Folder(tmp_path)


@pytest.mark.parametrize("text", ["[WHY", "[WHY]\nitem = 1", '[WHY.items]\na = { points = nan, says = "x" }'])
def test_a_faulty_rubric_is_refused_by_name(tmp_path, text):
    (tmp_path / "rubrics.toml").write_text(text)
    with pytest.raises(InputError, match="rubrics.toml"):
        Folder(tmp_path)


def test_any_words_survive_the_copy_into_the_output_folder(tmp_path):
    rng = random.Random(0)

    def words():
        return "x" + "".join(rng.choices("\"'\\\n\t #=[]{}.-é李😀\x01", k=8))

    rubrics = {
        f"q{n}": Rubric(guide=words(), out_of=2, items={words(): Item(-0.25, words())}) for n in range(50)
    }
    adopt_rubrics(tmp_path, rubrics, dict.fromkeys(rubrics, 2))
    assert read_rubrics(tmp_path / "rubrics.toml") == rubrics


def test_the_lesson_has_a_rubric_whose_parts_add_up_for_the_proof_and_each_explanation():
    lesson = load_lesson()
    rubrics = read_rubrics(lesson.root / "rubrics.toml")
    for name in ["proof", *(item.name for item in lesson.explanations)]:
        whole, *parts = [item.points for item in rubrics[name].items.values() if item.points > 0]
        assert whole == sum(parts) == rubrics[name].out_of


def test_a_file_past_the_limit_is_called_too_large(tmp_path, pages, monkeypatch):
    monkeypatch.setattr("grader.grades.marks.saved._LARGEST", 100)
    (tmp_path / "a.json").write_text(saved(pages["ann"], items=["right"]))
    with pytest.raises(InputError, match="a.json is larger than the limit"):
        ada(tmp_path)
