"""What a large class rests on: the benchmarks' synthetic students, and reports that forget common code."""

import itertools

import pytest

from benchmarks import synthetic
from grader.intake import read_class
from grader.integrity.copies import classmates
from grader.integrity.copies.fingerprints import fingerprint
from grader.lesson import load_lesson


@pytest.fixture(scope="module")
def lesson():
    return load_lesson()


@pytest.fixture(scope="module")
def students(lesson):
    return list(itertools.islice(synthetic.students(lesson), 60))


def test_synthetic_students_all_differ_and_a_third_have_mistakes(students):
    assert len({tuple(work.modules.values()) for work in students}) == 60
    assert sum(bool(work.faulty) for work in students) == 20


def test_a_synthetic_class_is_read_in_all_its_forms(lesson, students, tmp_path):
    faulty = synthetic.write_class(tmp_path / "class", 4, lesson)
    assert faulty == {work.student: work.faulty for work in students[:4]}
    read = [entry.read() for entry in read_class(tmp_path / "class", lesson)]
    assert [each.origin.entry for each in read] == ["s0001", "s0002", "s0003.zip", "s0004.ipynb"]
    assert [each.problem for each in read] == [None] * 4


@pytest.mark.long
def test_forgetting_common_code_changes_no_pair(lesson, students, monkeypatch):
    def compare():
        made = classmates.Group()
        for number, work in enumerate([*students, *students[1:5]]):
            made.add(str(number), fingerprint(list(work.modules.items()), [task.id for task in lesson.tasks]))
        kept = sum(map(len, made._traits))
        return list(made.pairs(64)), kept

    pairs, kept = compare()
    monkeypatch.setattr(classmates.Group, "_forget_common_traits", lambda self: None)
    pairs_unforgotten, kept_unforgotten = compare()
    assert pairs == pairs_unforgotten
    assert ("1", "60") in [(pair.first, pair.second) for pair in pairs]
    assert kept < kept_unforgotten / 2
