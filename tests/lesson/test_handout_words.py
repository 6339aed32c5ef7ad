"""The practice questions and the opening words of both homeworks."""

import math
import re

import numpy as np
import pytest

from grader.lesson import load_lesson
from grader.release.prose import read_practice
from tests.hidden.deeper_findings import KEY

LESSONS = [load_lesson(), load_lesson(None, "deeper")]
PRACTICE = {name: questions for lesson in LESSONS for name, questions in read_practice(lesson).items()}


def softmax(*logits):
    return np.exp(logits) / np.exp(logits).sum()


def test_every_findings_task_has_questions_with_one_right_choice_in_varying_places():
    assert PRACTICE.keys() == KEY.keys()
    marks = [[is_right for _, is_right, _ in choices] for asked in PRACTICE.values() for _, choices in asked]
    assert all(sum(row) == 1 and len(row) >= 3 for row in marks)
    assert {row.index(True) for row in marks} >= {0, 1, 2}


@pytest.mark.parametrize("task", KEY)
def test_no_question_names_a_scored_question_or_option(task):
    scored = {name for question, accepted in KEY[task].items() for name in {question}.union(*accepted)}
    assert not {name for name in scored if "_" in name} & set(re.findall(r"\w+", str(PRACTICE)))


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("0.99^100 = {:.2f}", 0.99**100),
        ("0.99^50 = {:.2f}", 0.99**50),
        ("after ten {:.2f}", 0.99**10),
        ("only {:.1f} times as long", math.hypot(3, 2) / math.hypot(1, 1)),
        ("about {:.0f}0 million", 1.5**50 / 1e7),
        ("passes 75 at step {}", math.ceil(math.log(75, 1.5))),
        ("[10, 11] give [0.27, {:.2f}]", softmax(10, 11)[1]),
        ("('{:.0%}', True", softmax(1, 3)[1]),
        ("it would give each {:.0%}", softmax(0, 3)[1]),
        ("the inputs 1, 0 end at {:.2f}", math.tanh(0.5 * math.tanh(1))),
        ("and 0, 1 at {:.2f}", math.tanh(1)),
        ("{:.2f} if h_1 = 0.9", 1 - 0.9**2),
        ("since the mean is {:.0f}%", np.mean([55, 80, 95, 96, 99])),
        ("The mean reaches {:.0f}%", np.mean([80, 80, 95, 96, 99])),
    ],
)
def test_a_counterexamples_number_is_right(words, value):
    assert words.format(value) in str(PRACTICE)


@pytest.mark.parametrize("page", ["intro", "handout"])
@pytest.mark.parametrize("lesson", LESSONS, ids=["first", "deeper"])
def test_the_opening_words_say_that_a_students_files_are_graded(lesson, page):
    assert "your code has the files that you hand in" in " ".join(lesson.prose(page).read_text().split())


@pytest.mark.parametrize("lesson", LESSONS, ids=["first", "deeper"])
def test_the_handout_gives_the_command_of_every_experiment(lesson):
    modules = {task.id.partition(".")[0] for task in lesson.tasks if task.points}
    runnable = {name for name in modules if "lab.main(" in (lesson.root / f"solutions/{name}.py").read_text()}
    assert set(re.findall(r"python -m exercises\.(\w+)", lesson.prose("handout").read_text())) == runnable
