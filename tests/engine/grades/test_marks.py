"""The record of marks, and what it does to grades."""

import hashlib
import json
import random
import shutil

import pytest
from bs4 import BeautifulSoup

from grader.errors import InputError
from grader.grades.folder import Folder
from grader.grades.marks.rubric import Item, Rubric, adopt_rubrics, read_rubrics
from grader.grades.results import TaskResult
from grader.lesson import load_lesson

from ..support.marking import WHY, add_answer, data_of, finals, hand_in_answer, saved, write_pages
from ..support.report_support import add, graded, hand_in, override, page, update_policy, write_reports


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


@pytest.mark.parametrize("later", ["replaced", "deleted", "key lost"])
def test_what_was_taken_in_stays_whatever_becomes_of_the_file(tmp_path, later):
    for number in range(9):
        add_answer(tmp_path, f"s{number}", f"Answer {number}")
    path, file = write_pages(tmp_path, "ann")["ann"], tmp_path / "marks-ann.json"
    file.write_text(saved(path, points=1, comment="Kept."))
    write_reports(tmp_path)
    file.unlink()
    if later == "replaced":
        file.write_text(saved(path, 2, only="Answer 0", points=2))
    elif later == "key lost":
        shutil.rmtree(tmp_path / "marks")
    assert list(finals(tmp_path).values()) == [92 if later == "replaced" else 91, *[91] * 8]
    write_reports(tmp_path)
    record = (tmp_path / "history/marks.jsonl").read_bytes()
    assert record.count(b"Kept.") == 9
    write_reports(tmp_path)
    assert (tmp_path / "history/marks.jsonl").read_bytes() == record


def test_a_damaged_record_is_named(tmp_path, pages):
    (tmp_path / "history").mkdir()
    (tmp_path / "history/marks.jsonl").write_text('{"type": "mark"')
    with pytest.raises(InputError, match="marks.jsonl is damaged"):
        Folder(tmp_path)


@pytest.mark.parametrize("row", ["ada,WHY,1.5", "ada,,91.5"])
def test_a_conflict_is_shown_whole_and_an_override_settles_it_with_both_comments(tmp_path, pages, row):
    (tmp_path / "a.json").write_text(saved(pages["ann"], items=["right"], comment="Lovely."))
    (tmp_path / "b.json").write_text(saved(pages["bo"], items=["half"], comment="Thin."))
    assert cases(tmp_path, "markers disagree") == [f"{WHY}: ann gives 2, bo gives 1"]
    shown = BeautifulSoup((tmp_path / "report.html").read_text("utf-8"), "html.parser").select_one(".dispute")
    assert list(shown.stripped_strings) == [
        *("Because.", "ann", ": 2 / 2", "All right. (+2)\nLovely."),
        *("bo", ": 1 / 2", "Half way. (+1)\nThin."),
    ]
    assert ada(tmp_path).final is None
    assert "Lovely" not in page(tmp_path, "ada")
    override(tmp_path, row)
    assert (ada(tmp_path).final, write_reports(tmp_path).concerns()) == (91.5, [])
    assert ada(tmp_path).comments == {WHY: ["Lovely.", "Thin."]}


def test_markers_who_agree_give_the_points_once(tmp_path, pages):
    (tmp_path / "a.json").write_text(saved(pages["ann"], items=["half"], comment="One."))
    (tmp_path / "b.json").write_text(saved(pages["bo"], points=1, comment="Two."))
    assert (ada(tmp_path).final, ada(tmp_path).comments) == (91, {WHY: ["Half way. (+1)\nOne.", "Two."]})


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
    assert (ada(tmp_path).final, write_reports(tmp_path).concerns()) == (100, [])


def test_keeping_the_higher_grade_keeps_the_mark_on_each_of_the_words(tmp_path):
    update_policy(tmp_path, keep_higher=True)
    for at, (text, points, grade) in enumerate([("One", 1.5, 91.5), ("Two", 1, 91.5), ("Three", 2, 92)]):
        hand_in_answer(tmp_path, "ada", text, files={"scan.png": text.encode()})
        assert ada(tmp_path).final is None
        path = write_pages(tmp_path, "ann")["ann"]
        (tmp_path / "marks-ann.json").write_text(saved(path, at + 1, only=text, points=points))
        assert (ada(tmp_path).final, write_reports(tmp_path).concerns()) == (grade, [])


def test_a_conflict_on_earlier_words_is_not_passed_over_for_a_lower_mark(tmp_path):
    update_policy(tmp_path, keep_higher=True)
    hand_in_answer(tmp_path, "ada", "One")
    pages = write_pages(tmp_path, "ann", "bo", by="none")
    (tmp_path / "a.json").write_text(saved(pages["ann"], points=2))
    (tmp_path / "b.json").write_text(saved(pages["bo"], points=1.5))
    hand_in_answer(tmp_path, "ada", "Two")
    (tmp_path / "c.json").write_text(saved(write_pages(tmp_path, "ann")["ann"], 2, points=0.5))
    assert cases(tmp_path, "markers disagree") == [f"{WHY}: ann gives 2, bo gives 1.5"]
    assert ada(tmp_path).final is None


def test_a_mark_counts_again_when_its_words_do(tmp_path):
    hand_in_answer(tmp_path, "ada", "One")
    (tmp_path / "a.json").write_text(saved(write_pages(tmp_path, "ann")["ann"], points=1.5))
    hand_in_answer(tmp_path, "ada", "Two")
    (tmp_path / "a.json").write_text(saved(write_pages(tmp_path, "ann")["ann"], 2, points=0.5))
    assert ada(tmp_path).final == 90.5
    hand_in_answer(tmp_path, "ada", "One", second=35)
    assert ada(tmp_path).final == 96.5


HELD = "SIDES = 3\n\ndef power(x):\n    return x ** SIDES\n\ndef volume(side):\n    return power(side)\n"


@pytest.mark.parametrize(
    ("old", "new", "grade"),
    [
        ("SIDES = 3", "def area(side): pass\n\n\nSIDES = 3", 85),
        ("SIDES = 3", "SIDES = 2", None),
        ("x ** SIDES", "x * SIDES", None),
        ("power(side)", "side", None),
    ],
)
def test_a_mark_on_a_task_belongs_to_its_code_and_helpers_and_not_to_the_graders_words(
    tmp_path, old, new, grade
):
    def held(code, message):
        task = TaskResult(id="shapes.volume", status="needs_review", score=0, max_score=40, message=message)
        hand_in(tmp_path, "ada", 0, code, tasks=[task], code={"shapes": [("shapes.py", code)]})

    held(HELD, "It needs a GPU, at line 7.")
    (tmp_path / "a.json").write_text(saved(write_pages(tmp_path, "ann")["ann"], points=25))
    held(HELD.replace(old, new), "It needs a GPU, at line 10.")
    assert ada(tmp_path).final == grade


def test_a_mark_on_a_proof_from_the_page_of_288041f_counts_and_outlasts_a_regrade(tmp_path):
    def proof(tests):
        task = TaskResult(id="shapes.volume", status="needs_review", score=0, max_score=40, detail="So.")
        code = {"shapes": [("shapes.py", "def volume():\n    return 'So.'")]}
        hand_in(tmp_path, "ada", 0, tests=tests, tasks=[task], code=code)

    proof("one")
    # That page's digest of the words, with no code and no files.
    digest = hashlib.sha256(b'[["So."],"",[]]').hexdigest()[:16]
    (tmp_path / "a.json").write_text(saved(write_pages(tmp_path, "ann")["ann"], points=25, answer=digest))
    assert ada(tmp_path).final == 85
    proof("two")
    (tmp_path / "a.json").unlink()
    assert ada(tmp_path).final == 85


def test_grading_the_same_work_again_keeps_a_mark_though_it_is_read_otherwise(tmp_path):
    hand_in_answer(tmp_path, "ada", "One", files={"taken for an answer.txt": b"x"})
    (tmp_path / "a.json").write_text(saved(write_pages(tmp_path, "ann")["ann"], points=1))
    hand_in_answer(tmp_path, "ada", "One", second=35, work="One 30", tests="mended")
    assert ada(tmp_path).final == 96


def test_a_score_in_overrides_waits_only_if_the_words_that_it_was_given_for_change(tmp_path):
    hand_in_answer(tmp_path, "ada", "One")
    override(tmp_path, "ada,WHY,1")
    hand_in_answer(tmp_path, "ada", "One", second=35)
    assert (ada(tmp_path).final, write_reports(tmp_path).concerns()) == (96, [])
    hand_in_answer(tmp_path, "ada", "Two", second=35)
    assert ada(tmp_path).holds == ["outdated override"]
    override(tmp_path, "ada,WHY,1,,,Read again.")
    assert (ada(tmp_path).final, write_reports(tmp_path).concerns()) == (96, [])


def test_a_proof_in_a_text_cell_stops_asking_once_it_is_marked(tmp_path):
    doubt, other = "volume is not answered in code, but the text in cell 9 may be.", "a.py was not read."
    task = TaskResult(id="shapes.volume", status="needs_review", score=0, max_score=40, message=doubt)
    task.detail = "By induction on <t>."
    add(tmp_path, "ada", 0, tasks=[task], attention=[doubt])
    add(tmp_path, "bo", 0, tasks=[task], attention=[doubt, other], attention_on={other: ["shapes.area"]})
    (tmp_path / "a.json").write_text(saved(write_pages(tmp_path, "ann")["ann"], points=40, comment="Neat."))
    assert [(row["score"], row["attention"]) for row in graded(tmp_path).values()] == [
        ("100", ""),
        ("100", other),
    ]
    assert cases(tmp_path, "attention") == [other]
    soup = BeautifulSoup(page(tmp_path, "ada"), "html.parser")
    assert soup.select(".notice") == [] and "not answered" not in soup.text
    card = soup.find(id="shapes.volume")
    assert (card.pre.text, card.blockquote.p.text) == (task.detail, "Neat.")


@pytest.mark.parametrize(("points", "grade"), [(2, 92), (0, None)])
def test_an_item_that_was_added_while_the_question_had_no_points_never_gives_a_zero(tmp_path, points, grade):
    add_answer(tmp_path, "ada", "Because.", worth=0)
    file = json.loads(saved(write_pages(tmp_path, "ann", comments=True)["ann"], items=["own"]))
    file["items"] = [{"id": "own", "question": WHY, "says": "Good.", "points": points, "out_of": 0}]
    (tmp_path / "a.json").write_text(json.dumps(file))
    assert ada(tmp_path).comments == {WHY: ["Good."]}
    update_policy(tmp_path, explanation_points=2)
    assert ada(tmp_path).final == grade


def test_a_rubric_whose_name_fits_nothing_is_named_until_it_is_corrected(tmp_path, pages):
    (tmp_path / "rubrics.toml").write_text("[WHYY]\n")
    assert cases(tmp_path, "rubrics") == [
        "rubrics.toml has [WHYY], which is no task or explanation here. Did you mean [WHY]?"
    ]
    (tmp_path / "rubrics.toml").write_text("[WHY]\n")
    assert cases(tmp_path, "rubrics") == []


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-8-sig"])
def test_a_file_is_read_as_an_editor_may_have_saved_it(tmp_path, pages, encoding):
    file = json.loads(saved(pages["ann"], points=1, comment="Très 好"))
    text = json.dumps(file, indent=2, sort_keys=True, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "from ann.txt").write_bytes(text.encode(encoding))
    assert (ada(tmp_path).final, ada(tmp_path).comments) == (91, {WHY: ["Très 好"]})


@pytest.mark.parametrize(
    ("name", "content"),
    [("ann.json", ""), ("ann", ""), ("ann.json", '{"kind": "gra'), ("marks-ann.zip", "PK")],
)
def test_a_file_that_may_have_been_meant_to_hold_marks_is_named(tmp_path, pages, name, content):
    (tmp_path / name).write_text(content)
    assert [text.partition(" was not used")[0] for text in cases(tmp_path, "marks")] == [name]


def test_a_comment_on_a_line_follows_its_function_and_ends_when_that_changes(tmp_path):
    def comments(code):
        hand_in_answer(tmp_path, "ada", "One", work=code, code={"shapes": [("shapes.py", code)]})
        return [(note.line, note.code[-1], note.text) for note in ada(tmp_path).line_comments]

    assert comments(HELD) == []
    path = write_pages(tmp_path, "ann")["ann"]
    ((_, (block, *_), _),) = data_of(path)["code"].values()
    (tmp_path / "a.json").write_text(saved(path, question="line 1", answer=block, comment="Why?"))
    assert comments(f"import math\r\n{HELD}") == [(5, "    return x ** SIDES", "Why?")]
    assert comments(HELD.replace("**", "*")) == []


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


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_rubric_that_notepad_saved_is_read_and_added_to(tmp_path, encoding):
    typed = '[WHY.items]\r\nfull = { points = 2, says = "Très bien." }\r\n'
    (tmp_path / "rubrics.toml").write_bytes(typed.encode(encoding))
    new = Rubric(out_of=2, items={"full": Item(2, "好")})
    assert adopt_rubrics(tmp_path, {"HOW": new}, {"HOW": 2}) == {
        "WHY": Rubric(items={"full": Item(2, "Très bien.")}),
        "HOW": new,
    }


def test_the_lesson_has_a_rubric_whose_parts_add_up_for_the_proof_and_each_explanation():
    lesson = load_lesson()
    rubrics = read_rubrics(lesson.root / "rubrics.toml")
    for name in ["proof", *(item.name for item in lesson.explanations)]:
        whole, *parts = [item.points for item in rubrics[name].items.values() if item.points > 0]
        assert whole == sum(parts) == rubrics[name].out_of


def test_a_file_past_the_limit_is_called_too_large(tmp_path, pages, monkeypatch):
    monkeypatch.setattr("grader.grades.marks.record._LARGEST", 100)
    (tmp_path / "a.json").write_text(saved(pages["ann"], items=["right"]))
    with pytest.raises(InputError, match="a.json is larger than the limit"):
        ada(tmp_path)
