"""Reading lesson.toml."""

import pytest

from grader.errors import InputError
from grader.lesson import load_lesson
from grader.lesson.selection import select

from ..support.authoring import SMALL, Draft

UNIT, LAST = 'id = "vectors.unit_rows"', 'id = "layers.cosines"'


@pytest.fixture
def draft(tmp_path):
    return Draft(tmp_path / "lesson")


@pytest.mark.parametrize(
    ("old", "new", "line_with", "cause"),
    [
        ("points = 3", "points = 3,5", "3,5", "'points = 3,5'"),
        ("points = 3", 'points = "3"', '"3"', "tasks[2].points: Expected `float`, got `str`"),
        ("points = 3", "points = 0.001", "0.001", ">= 0.01"),
        ("points = 3", "points = nan", "nan", "tasks[2].points"),
        ("points = 3", "points = inf", "inf", "tasks[2].points"),
        ("points = 3", "points = true", "true", "got `bool`"),
        ("points = 3", "pionts = 3", "pionts", "no key `pionts` here. Did you mean points?"),
        ("points = 3", "points = 3\nseed = 1", "seed", "belongs at the top"),
        (f"{LAST}\npoints = 3", LAST, "[[tasks]]", "Missing the key `points`"),
        (f"[[tasks]]\n{LAST}", LAST, LAST, "Cannot overwrite"),
        ("[[explanations]]", "[explanations]", "[explanations]", "with two brackets"),
        ("format = 1", "format = 2", "format", "reads `format = 1` only"),
        ("format = 1", "seed = 9999999999", "seed", "seed: Expected `int` <="),
        ('name = "vectors"', 'name = "my lesson"', "my lesson", "letters, digits, - and _ only"),
        ('feedback = "input"', 'feedback = "all"', '"all"', "one of score, diagnosis, input"),
        ('"What is the dot product of two vectors of length 1?"', '" "', "hints", "some text"),
        ("manual_points = 0", "[limits]\ncpu_second = 1", "cpu_second", "Did you mean cpu_seconds?"),
        (UNIT, 'id = "unit_rows"', '"unit_rows"', "an id of the form module.name"),
        (UNIT, 'id = "vectors.unit_row"', 'unit_row"', "not define unit_row. Did you mean unit_rows?"),
        (UNIT, 'id = "Vectors.unit_rows"', "Vectors.", "no solutions/Vectors.py. Did you mean vectors?"),
        (LAST, 'id = "layers.affine"', "layers.affine", "two tasks are named affine"),
        (UNIT, f'{UNIT}\nneeds = ["layers.affine"]', "needs", "layers.affine is not an earlier task"),
        (UNIT, f'{UNIT}\nneeds = ["vectors.unit_rows"]', "needs", "is not an earlier task"),
        (UNIT, f'{UNIT}\nneeds = ["vectors.row_length"]', "needs", "Did you mean row_lengths?"),
        ("layers.COSINES_", "layers.COSINE_", "COSINE_", "Did you mean COSINES_EXPLANATION?"),
        ('"layers.COSINES_EXPLANATION"', '"layers.affine" # here', "# here", "does not define affine"),
        ("layers.COSINES_", "layer.COSINES_", "COSINES_", "no solutions/layer.py"),
        ("manual_points = 0", '[[explanations]]\nid="layers.COSINES_EXPLANATION"', "COSINES_", "two expl"),
        ("given = []", 'given = ["data"]', "given", "no data in solutions/"),
        ("given = []", 'given = ["../lesson.toml"]', "given", "no ../lesson.toml in solutions/"),
        ("given = []", 'given = ["."]', "given", "cannot be given"),
    ],
)
def test_a_mistake_is_reported_with_its_line_and_cause(draft, old, new, line_with, cause):
    draft.edit("lesson.toml", old, new)
    assert cause in draft.refusal(lambda lesson: lesson, "lesson.toml", line_with)


def test_a_task_cannot_need_a_plain_helper(draft):
    draft.append("solutions/vectors.py", "\n\ndef helper():\n    return 1\n")
    draft.edit("lesson.toml", LAST, f'{LAST}\nneeds = ["vectors.helper"]')
    assert "vectors.helper is no task" in draft.refusal(select, "lesson.toml", "needs")


@pytest.mark.parametrize("saved", [lambda t: t.replace("\n", "\r\n"), lambda t: "\ufeff" + t, str.rstrip])
def test_it_reads_the_same_however_an_editor_saves_it(draft, saved):
    before = draft.load()
    (draft.root / "lesson.toml").write_bytes(saved(draft.read("lesson.toml")).encode())
    assert draft.load() == before


def test_another_encoding_is_refused(draft):
    (draft.root / "lesson.toml").write_bytes(draft.read("lesson.toml").encode("utf-16"))
    with pytest.raises(InputError, match="Save it as UTF-8"):
        draft.load()


def test_a_path_that_is_no_lesson_gets_advice(tmp_path):
    with pytest.raises(InputError, match="`grader new DIR` starts a lesson"):
        load_lesson(tmp_path)
    with pytest.raises(InputError, match="Give the lesson's folder"):
        load_lesson(SMALL / "lesson.toml")


def test_the_total_follows_the_points(draft):
    draft.edit("lesson.toml", "points = 2", "points = 4.5")
    assert draft.load().max_score == 12.5


def test_the_digest_follows_the_content_and_not_the_place(draft):
    assert draft.load().digest() == load_lesson(SMALL).digest()
    draft.edit("lesson.toml", "points = 2", "points = 1")
    assert draft.load().digest() != load_lesson(SMALL).digest()


def test_the_digest_changes_when_a_file_moves_to_another_folder(draft):
    draft.write("tests/public/z/data.txt", "1")
    before = draft.load().digest(), draft.load().content_digest()
    (draft.root / "tests/public/z").rename(draft.root / "tests/hidden/0")
    assert {draft.load().digest(), draft.load().content_digest()}.isdisjoint(before)


def test_a_lesson_inside_the_package_is_no_part_of_the_engine(draft, tmp_path, monkeypatch):
    inside = Draft(tmp_path / "package/template")
    monkeypatch.setattr("grader.lesson.manifest.PACKAGE_DIR", tmp_path.resolve() / "package")
    before = draft.load().digest()
    inside.append("solutions/vectors.py", "# more\n")
    assert draft.load().digest() == before
    (tmp_path / "package/engine.py").write_text("")
    assert draft.load().digest() != before
