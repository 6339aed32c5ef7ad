"""Whether a lesson has passed `verify` since it was last changed."""

import pytest

from grader.cli.release import release
from grader.lesson import TEMPLATE, load_lesson
from grader.verify import stamp

from ..support.authoring import Draft


@pytest.fixture
def draft(tmp_path):
    draft = Draft(tmp_path / "lesson")
    draft.append("lesson.toml", '\n[parts.second]\nseparate = true\ntasks = ["layers"]\n')
    return draft


def passes(lesson):
    stamp.record(lesson, lesson.content_digest())


def test_an_unedited_copy_of_a_shipped_lesson_needs_none(tmp_path):
    assert not stamp.needs_verifying(Draft(tmp_path / "copy", TEMPLATE).load())


def test_a_pass_holds_until_something_that_is_graded_changes(draft):
    assert stamp.needs_verifying(draft.load())
    passes(draft.load())
    draft.append("prose/handout.md", "Good luck.\n")
    assert not stamp.needs_verifying(draft.load())
    draft.append("tests/hidden/test_vectors.py", "# changed\n")
    assert stamp.needs_verifying(draft.load())


def test_a_pass_covers_its_own_tasks_in_any_part(draft):
    draft.write("../week.toml", 'tasks = ["unit_rows"]\ntotal = 5\n')
    passes(draft.load())
    assert not stamp.needs_verifying(load_lesson(draft.root, str(draft.root.parent / "week.toml")))
    assert stamp.needs_verifying(second := load_lesson(draft.root, "second"))
    passes(second)
    assert not stamp.needs_verifying(second) and not stamp.needs_verifying(draft.load())


def test_a_later_miss_or_a_damaged_record_undoes_a_pass(draft):
    passes(lesson := draft.load())
    stamp.forget(lesson, lesson.tasks[:1])
    assert stamp.needs_verifying(lesson)
    draft.write(".verified", "[")
    assert stamp.needs_verifying(lesson)


def test_release_warns_and_still_writes(draft, tmp_path, capsys):
    release(tmp_path / "first", lesson=draft.root, part="second")
    assert "has not passed `grader verify`" in (said := capsys.readouterr().err) and "--part second" in said
    assert "copy in your earlier answers" in (tmp_path / "first/README.md").read_text()
    passes(load_lesson(draft.root, "second"))
    release(tmp_path / "again", lesson=draft.root, part="second")
    assert "grader verify" not in capsys.readouterr().err
