"""Questions on a student's own code."""

import ast
import html
import json
import random
import re
import textwrap
import types
from pathlib import Path

import msgspec
import numpy as np
import pytest

from grader.grades.folder import Folder
from grader.grades.results import Explanation, write_result
from grader.grading.grader import Grader
from grader.intake import read_class, read_submission
from grader.integrity import observing
from grader.integrity.planting import bare_lines, printed, slips
from grader.integrity.quiz.pages import write_quizzes
from grader.integrity.quiz.runs import ask_about_table
from grader.integrity.quiz.setting import set_quiz
from grader.lesson import load_lesson

from ..ordinary import notebooks
from ..ordinary.conftest import ASSIGNMENT, adopted, written
from ..support import small
from ..support.browser import browser, clipped, opened  # noqa: F401
from ..support.classes import run_here

CLASS = Path(__file__).parents[3] / "examples" / "class"
REFERENCE = '''
import numpy as np

answer = 42

def dense(x, w):
    """Multiply each row by w, and add up each column."""
    return np.einsum("nd,dm->m", x, w)

def gap(a, b):
    return np.subtract(a, b) * 2

def jitter(x):
    return np.add(x, np.random.RandomState(0).randint(0, 2, len(x)))

def secret(n):
    return n * (n + 1) // 2

class Tally:
    def __init__(self):
        self.seen = []

    def add(self, n):
        self.seen.extend([n, n])
        return sum(self.seen)
'''
TESTS = """
import numpy as np
from work import *

def test_answer():
    assert answer == 42

def test_dense():
    x, w = np.arange(6.0).reshape(2, 3), np.arange(12.0).reshape(3, 4)
    assert dense(x, w).tolist() == [76, 91, 106, 121]

def test_gap():
    assert gap(7, 3) == 8
    ### BEGIN HIDDEN TESTS
    assert gap(171, 133) == 76
    ### END HIDDEN TESTS

def test_jitter():
    assert jitter(np.array([3.0, 3.0])).tolist() == [3, 4]

def test_tally():
    tally = Tally()
    assert (tally.add(2), tally.add(3)) == (4, 10)

### BEGIN HIDDEN TESTS
def test_secret():
    assert secret(137) == 9453
### END HIDDEN TESTS
"""
WORK = '''
import numpy as np

answer = 6 * 7

def dense(x, w):
    """My notes: the product is (n, m)."""
    product = x @ w  # a giveaway: (n, m)
    total = np.zeros(w.shape[1])
    for row in product:
        total += row
    return total

def gap(a, b):
    apart = a-b
    return apart+apart

def jitter(x):
    noise = np.random.RandomState(0).randint(0, 2, len(x))
    return x + noise

def secret(n):
    so_far = 0
    for k in range(1, n + 1):
        so_far += k
    return so_far

class Tally:
    def __init__(self):
        self.total = 0

    def add(self, n):
        label = "<script>#1</script>"
        self.total = self.total + 2 * n
        return self.total
'''


def quiz(grader, result, seed=0, count=5, only=None):
    return set_quiz(grader, (result, only or [task.id for task in grader.lesson.tasks], count, seed))


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    """Of an imported lesson, with functions, a class, a variable, and a task whose tests are all hidden."""
    source = written(
        tmp_path_factory.mktemp("quiz") / "source", {"work.py": REFERENCE, "test_work.py": TESTS}
    )
    with Grader(adopted(source)[0]) as made:
        yield made


@pytest.fixture(scope="module")
def submission(grader, tmp_path_factory):
    return read_submission(written(tmp_path_factory.mktemp("work") / "ada", {"work.py": WORK}), grader.lesson)


@pytest.fixture(scope="module")
def result(grader, submission):
    result = grader.grade(submission)
    assert result.score == result.max_score
    return result


@pytest.fixture(scope="module")
def quizzes(grader, result):
    return [quiz(grader, result, seed, count) for seed, count in enumerate([5, 9, 9])]


def of_kind(quizzes, *kinds):
    found = [question for each in quizzes for question in each if question.kind in kinds]
    assert {question.kind for question in found} == set(kinds)
    return found


def assert_planted_changes_fail(grader, submission, questions):
    for question in questions:
        modules = {module: list(file) for module, file in submission.modules.items()}
        for file in modules.values():
            for at, (label, text) in enumerate(file):
                lines = text.split("\n")
                if label == question.file and len(lines) >= question.line:
                    lines[question.line - 1] = question.changed
                    file[at] = label, "\n".join(lines)
        changed = msgspec.structs.replace(submission, modules=modules)
        [row] = grader.grade(changed, [question.task], explain=False).tasks
        assert row.status == "failed", question


def test_every_planted_change_makes_its_task_fail(grader, submission, quizzes):
    assert_planted_changes_fail(grader, submission, of_kind(quizzes, "planted"))


def test_a_shape_or_a_value_follows_from_what_is_printed(quizzes):
    for question in of_kind(quizzes, "shape", "value"):
        names = {"np": np, "self": type("Self", (), {})()}
        for given in question.given:
            exec(
                re.sub(r"= (\[.*)", r"= np.array(\1)", re.sub(r"<shape (.*)>", r"np.ones(\1)", given)), names
            )
        start = max(number for number, text in question.code.items() if "def " in text)
        name = re.search(r"`(.*)`", question.text)
        lines = []
        for number, text in question.code.items():
            lines += [text.replace("return ", "returned = ")] * (number > start)
            if number == question.line:
                lines.append(
                    re.match(" *", text)[0] + f"seen.append(np.array({name[1] if name else 'returned'}))"
                )
        exec(textwrap.dedent("\n".join(lines)), names | {"seen": (seen := [])})
        value = seen[
            max(0, *(at * (word in question.text) for at, word in enumerate(["first", "second", "third"])))
        ]
        assert ast.literal_eval(question.answer) == (
            value.shape if question.kind == "shape" else value.tolist()
        )


def test_the_sizes_of_a_shape_question_all_differ(quizzes):
    for question in of_kind(quizzes, "shape"):
        assert len(set(re.findall(r"\d+", " ".join(question.given)))) == 3


@pytest.mark.long
def test_leaving_a_line_out_has_one_right_option_among_real_outcomes(grader, result):
    outcomes = {8: "has no value", 9: "has no value", 11: "the result has the same shape with other values"}
    asked = (each for seed in range(20) for each in quiz(grader, result, seed, 4, ["work.dense", "work.gap"]))
    question = next(each for each in asked if each.kind == "left_out")
    [right] = [option for option in question.options if outcomes[question.line] in option]
    assert question.answer == f"{'ABCD'[question.options.index(right)]}. {right}"
    assert len(set(question.options)) == 3


def test_no_page_holds_its_key_the_references_code_or_a_hidden_case(result, quizzes, tmp_path):
    write_result(tmp_path, result)
    for questions in quizzes:
        place = write_quizzes(Folder(tmp_path), {"ada": questions}, keep_others=False)
        for path in (place / "ada.html", place / "print" / "class.html"):
            source = path.read_text(encoding="utf-8").partition("<body>")[2]
            page = html.unescape(re.sub(r'<code class="given">.*?</code>|<[^>]*>', "", source))
            assert "<script" not in source and all(each.text.replace("`", "") in page for each in questions)
            assert not re.search(r"einsum|subtract|np\.add|extend|171|133|137|9453|giveaway|My notes", page)
            for each in questions:
                assert each.answer.replace("`", "") not in page or each.answer.isdigit()
                assert (
                    each.kind != "planted"
                    or WORK.split("\n")[each.line - 1].partition("#")[0].strip() not in page
                )
        key = html.unescape(
            re.sub(r"<[^>]*>", "", (place / "print" / "key.html").read_text(encoding="utf-8"))
        )
        assert all(each.answer.replace("`", "") in key for each in questions)


def test_the_same_seed_gives_the_same_quiz_and_another_a_new_one(grader, result, quizzes):
    assert quiz(grader, result) == quizzes[0]
    assert [(q.text, q.given, q.changed) for q in quizzes[1]] != [
        (q.text, q.given, q.changed) for q in quizzes[2]
    ]
    assert len(quizzes[0]) == 5


def with_code(result, old, new):
    assert old in WORK
    return msgspec.structs.replace(result, code={"work": [("work.py", WORK.replace(old, new))]})


def test_a_change_that_another_line_could_undo_is_not_planted(grader, result):
    # Turning either subtraction round is undone by turning the other round too.
    other = with_code(result, "a-b\n    return apart+apart", "b-a\n    return 0-(apart+apart)")
    changes = {quiz(grader, other, seed, 1, ["work.gap"])[0].changed.strip() for seed in range(5)}
    assert len(changes) > 1 and not changes & {
        "apart = a-b",
        "return (apart+apart)-0",
        "return 0+(apart+apart)",
    }


def test_drawn_numbers_are_never_asked_for(grader, result):
    for seed in range(2):
        questions = quiz(grader, result, seed, 4, ["work.jitter", "work.secret"])
        assert questions and "value" not in {each.kind for each in questions}


def test_a_change_that_makes_a_loop_endless_is_not_planted(grader, result):
    other = with_code(result, "a-b\n", "0\n    while b < a:\n        a -= 1\n        apart += 1\n")
    changes = {quiz(grader, other, seed, 1, ["work.gap"])[0].changed.strip() for seed in range(4)}
    assert "a += 1" not in changes


def test_code_that_does_not_pass_here_gets_no_question(grader, result):
    assert quiz(grader, with_code(result, "apart+apart", "apart+b"), only=["work.gap", "work.answer"]) == []


def test_a_planted_line_keeps_the_students_spacing_and_a_hash_in_a_string_stays():
    source = ["def f(é, b):", '    "notes"', '    return g( é*b,"#" ,axis = 1 )  # why']
    node = ast.parse("\n".join(source)).body[0]
    lines = bare_lines(source, node)
    assert printed(lines, node) == {1: source[0], 3: '    return g( é*b,"#" ,axis = 1 )'}
    changed = {text for _, text in slips(lines, [3], random.Random(0))}
    assert {'    return g( é/b,"#" ,axis = 1 )', '    return g( é*b,"#" )'} <= changed


TABLE = """Exercise 3, ten seeds

test accuracy  plain  clipped  gated
-------------  -----  -------  -----
seed 0         50.1%    99.0%  91.0%
seed 1         48.0%    51.0%  99.0%
median         49.0%    75.0%  95.0%
"""


def test_a_run_is_asked_about_only_where_a_setting_and_not_luck_made_the_difference():
    found = list(ask_about_table(Explanation("a.WHY", "", table=TABLE), "runs/a.txt", random.Random(0)))
    assert [(each.line, each.answer) for each in found] == [
        (7, "“plain”: 49.0%; “clipped”: 75.0%"),
        (7, "“plain”: 49.0%; “gated”: 95.0%"),
    ]
    assert found[0].about.strip() == "Exercise 3, ten seeds"


def test_any_text_may_stand_in_for_a_table():
    chance, words = random.Random(0), ["1", "-2e3", "nan", "0", "x", "  ", "\t", "|", "\n", "\n", "--", "9%"]
    for _ in range(500):
        table = "".join(chance.choices(words, k=40))
        for each in ask_about_table(Explanation("a.WHY", "", table=table), "a.txt", chance):
            assert 0 < each.line <= table.count("\n") + 1


@pytest.mark.long
def test_the_command_lists_who_has_too_little_and_a_make_up_quiz_keeps_the_key(tmp_path, capsys):
    small.copy_lesson(tmp_path / "lesson")
    work = {"vectors.py": small.VECTORS, "layers.py": small.LAYERS}
    for name, files in {
        "ada": work,
        "bo": work,
        "cy": {"vectors.py": "def row_lengths(x):\n    return x"},
    }.items():
        written(tmp_path / "class" / name, files)
    out = tmp_path / "out"

    def run(*arguments):
        status = run_here(*arguments, "--jobs", 1)
        return status, "".join(capsys.readouterr())

    def key():
        return json.loads((out / "quiz" / "key.json").read_bytes())

    run("grade", tmp_path / "class", "--out", out, "--lesson", tmp_path / "lesson")
    assert "cy: none" in run("quiz", out, "--count", 2)[1]
    first = key()
    assert [each["student"] for each in first] == ["ada", "ada", "bo", "bo"]
    assert all({"task", "kind", "file", "line", "answer"} <= each.keys() for each in first)
    assert sorted(path.name for path in (out / "quiz").glob("*.html")) == ["ada.html", "bo.html"]
    run("quiz", out, "--student", "BO", "--task", "affine", "--seed", 1, "--count", 1)
    assert key()[:2] == first[:2] and [each["task"] for each in key()[2:]] == ["layers.affine"]
    status, said = run("quiz", out, "--task", "layers.afine")
    assert status == 2 and "Did you mean layers.affine?" in said


@pytest.mark.long
@pytest.mark.parametrize("kind", ["package", "notebooks"])
def test_imported_assignments_get_quizzes(tmp_path, kind):
    source, work = ASSIGNMENT, {name: text for name, text in ASSIGNMENT.items() if name.startswith("nets/")}
    if kind == "notebooks":
        loop = "so_far = 0\n    for each in squares(n):\n        so_far += each\n    return so_far"
        source, work = notebooks.files(), notebooks.files(("return sum(squares(n))", loop))
    with Grader(adopted(written(tmp_path / "source", source))[0]) as grader:
        submission = read_submission(written(tmp_path / "ada", work), grader.lesson)
        result = grader.grade(submission)
        quizzes = [quiz(grader, result, seed) for seed in range(2)]
        assert len({each.kind for questions in quizzes for each in questions}) > 1
        assert_planted_changes_fail(grader, submission, of_kind(quizzes, "planted"))


@pytest.mark.long
def test_the_example_class_prints_on_a_page_each_and_its_planted_changes_fail(tmp_path, browser):  # noqa: F811
    quizzes = {}
    with Grader(load_lesson()) as grader:
        for entry in read_class(CLASS, grader.lesson):
            write_result(tmp_path, result := grader.grade(submission := entry.read(), explain=False))
            quizzes[entry.student] = quiz(grader, result)
            assert_planted_changes_fail(grader, submission, of_kind([quizzes[entry.student]], "planted"))
    assert [len(each) for each in quizzes.values()] == [5] * 8
    place = write_quizzes(Folder(tmp_path), quizzes, keep_others=False)
    with opened(browser, place / "print" / "class.html", 360) as tab:
        assert clipped(tab) == []
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", tab.pdf(format=paper))) == 8


def test_a_line_is_not_left_out_if_a_variable_off_the_page_would_take_its_place(tmp_path):
    def asked(name, source):
        (path := tmp_path / name).write_text(source)
        exec(compile(source, path, "exec"), names := {})
        task, lines = types.SimpleNamespace(function=names["f"]), set()
        for seed in range(30):
            observing.listen(task)
            task.function(3)
            lines.add((observing.offer(task, "left_out", seed, [2], []) or {}).get("line"))
        return lines - {None}

    source = "def f(n):\n    x = n + 1\n    y = 2\n    n += x\n    return n * y\n"
    assert asked("plain.py", source) == {2}
    assert asked("notebook.py", source + "x = 7\n") == set()
