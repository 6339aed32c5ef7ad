"""A lesson's cache changes no result, and students' code cannot read it."""

import pytest

from grader.drawing import drawn
from grader.grading import suite
from grader.grading.cache import Cache, cache_root
from grader.grading.grader import Grader

from ..support import small

WRONG = small.submission(layers=small.LAYERS.replace("x @ W.T + b", "x @ W + b"))


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_a_warm_grader_gives_the_same_result_without_working_anything_out(tmp_path, monkeypatch):
    lesson = small.copy_lesson(tmp_path / "lesson")
    with Grader(lesson, on_disk=True) as grader:
        cold = grader.grade(WRONG)
    assert small.task(cold, "affine").mistake
    monkeypatch.delattr(suite, "read_catalogue")
    monkeypatch.delattr(drawn, "draw")
    for check in (check for checks in grader.suite.checks["hidden"].values() for check in checks):
        check.drawn.clear()
    with Grader(lesson, on_disk=True) as grader:
        assert grader.grade(WRONG) == cold
        (file,) = cache_root().glob("*/layers.affine")
        thief = small.LAYERS.replace("x @ W.T + b", f"open({str(file)!r}, 'rb').read()")
        monkeypatch.undo()
        stolen = grader.grade(small.submission(layers=thief))
    assert "PermissionError" in small.task(stolen, "affine").detail
    assert file.parents[1].stat().st_mode & 0o077 == 0


def test_a_damaged_file_is_worked_out_again():
    cache = Cache("lesson")
    cache.remember("task", "answer", lambda: 1234)
    cache.save()
    assert Cache("lesson").remember("task", "answer", lambda: "again") == 1234
    file = cache_root() / "lesson/task"
    file.write_bytes(file.read_bytes().replace(b"1234", b"1235"))
    assert Cache("lesson").remember("task", "answer", lambda: "again") == "again"


def test_workers_share_what_each_has_found_and_old_lessons_go():
    first, second = Cache("lesson"), Cache("lesson")
    for key, cache in enumerate([first, second]):
        cache.remember("task", str(key), lambda: "found")
    first.save()
    second.save()
    assert [Cache("lesson").remember("task", key, lambda: "again") for key in "01"] == ["found"] * 2
    for edit in range(20):
        (cache := Cache(f"edit{edit}")).remember("task", "answer", lambda: 1)
        cache.save()
    assert len(list(cache_root().iterdir())) == 12
