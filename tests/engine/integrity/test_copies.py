"""Copies of a classmate, of the reference and of known solutions."""

import ast
import csv
import random
import re
from pathlib import Path

import pytest

from grader.cli.known import keep_fingerprints
from grader.errors import InputError
from grader.grades.results import TaskResult
from grader.intake import read_class
from grader.integrity.copies.known import keep_reference
from grader.integrity.copies.search import find_pairs
from grader.kit.loader.definitions import pieces
from grader.lesson import load_lesson

from ..support.report_support import add, graded, write_reports

CLASS = Path(__file__).parents[3] / "examples" / "class"
TEXTBOOK = Path(__file__).with_name("textbook_answers.txt")


@pytest.fixture(scope="module")
def lesson():
    return load_lesson()


@pytest.fixture(scope="module")
def reference(lesson):
    return [(f"{name}.py", (lesson.root / "solutions" / f"{name}.py").read_text()) for name in lesson.modules]


@pytest.fixture(scope="module")
def out(lesson, tmp_path_factory):
    keep_fingerprints(out := tmp_path_factory.mktemp("out"), lesson, None)
    return out


def disguised(code):
    """With other names for every variable, another layout and no comments."""
    trees = [(label, ast.parse(source)) for label, source in code]
    for node in (node for _, tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Name):
            node.id = f"my_{node.id}"
    return [(label, ast.unparse(tree)) for label, tree in trees]


def found(out, lesson, **work):
    tasks = {task.id: "" for task in lesson.tasks}
    pairs = find_pairs(out, [(student, code, tasks) for student, code in work.items()])
    return [(pair.first, pair.second) for pair in pairs]


def test_a_disguised_reference_is_found_in_a_class_of_one_and_when_everyone_has_it(out, lesson, reference):
    copy = disguised(reference)
    assert found(out, lesson, ada=copy) == [("ada", "reference")]
    everyone = dict.fromkeys("abcdef", copy)
    assert found(out, lesson, **everyone) == [(student, "reference") for student in everyone]


def test_the_output_folder_holds_no_code_of_the_reference(out):
    assert "sigmoid" not in (out / "known" / "reference.json").read_text()


def test_answers_that_anyone_would_write_raise_nothing(out, lesson, reference):
    assert found(out, lesson, ada=[("all.py", TEXTBOOK.read_text())]) == []
    for module in disguised(reference):
        assert found(out, lesson, ada=[module], bo=[module]) == []


def test_the_references_comments_give_a_partial_copy_away(out, lesson, reference):
    own = [("all.py", TEXTBOOK.read_text())]
    assert found(out, lesson, ada=own + reference[:5]) == [("ada", "reference")]


def test_the_example_class_has_its_one_pair_and_no_other(out, lesson):
    work = {entry.student: pieces(entry.read().modules) for entry in read_class(CLASS, lesson)}
    assert found(out, lesson, **work) == [("s003", "s008")]


@pytest.mark.parametrize(("known", "name"), [(CLASS, "class/s001"), (CLASS / "s001", "s001")])
def test_a_copy_of_a_known_solution_is_found(tmp_path, lesson, known, name):
    keep_fingerprints(tmp_path, lesson, [known])
    copy = disguised([(path.name, path.read_text()) for path in (CLASS / "s001").rglob("*.py")])
    assert found(tmp_path, lesson, ada=copy, bo=[("all.py", TEXTBOOK.read_text())]) == [("ada", name)]


def test_a_known_path_without_answers_is_refused(tmp_path, lesson):
    (tmp_path / "notes.py").write_text("x = 1\n")
    for name in ["notes.py", "missing"]:
        with pytest.raises(InputError, match=name):
            keep_fingerprints(tmp_path / "out", lesson, [tmp_path / name])


def answer(seed, name="x"):
    """Two functions: half what everybody writes, half in a manner of the seed's own."""
    rng = random.Random(seed)
    source = ""
    for task in ["area", "volume"]:
        source += f'def {task}({name}):\n    """Given with the stub."""\n'
        source += "".join(f"    {name} = {name}.step{step}({name} * {step}) + 1\n" for step in range(12))
        for _ in range(6 if seed else 0):
            source += (
                f"    {name} = ({name}.m{rng.randrange(99)}() {rng.choice('+-*/')} {rng.randrange(99)})\n"
            )
    return source


def similar(out):
    with (out / "similar.csv").open(encoding="utf-8-sig", newline="") as file:
        return [tuple(row) for row in csv.reader(file)]


def test_a_disguised_copy_of_a_classmate_is_paired_and_the_usual_answer_is_not(tmp_path):
    for number in range(10):
        add(tmp_path, f"s{number}", code=answer(max(0, number - 4)))
    add(tmp_path, "broken", code="def area(:")
    add(tmp_path, "=twin", code=answer(5, name="renamed").replace("\n", "  # mine\n\n") + "def oops(:")
    assert {row["score"] for row in graded(tmp_path).values()} == {"90"}
    assert similar(tmp_path) == [("student", "other", "share"), ("'=twin", "s9", "1.00")]
    shown = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.search(r"<mark.*renamed\.m\d", shown) and not re.search(r"<mark.*step3", shown)
    assert "Given with the stub" not in shown


def test_code_that_was_handed_out_is_no_copy_and_new_fingerprints_take_effect(tmp_path):
    tasks = ["shapes.area", "shapes.volume"]
    add(tmp_path, "ada", code=answer(1))
    for stub, rows in [(answer(1).replace("step3", "fault"), []), ("", [("ada", "reference", "1.00")])]:
        keep_reference(tmp_path, tasks, [("shapes.py", answer(1))], [("shapes.py", stub)])
        write_reports(tmp_path)
        assert similar(tmp_path)[1:] == rows


def many_tasks(out, student, seeds, name="x", failure=None):
    """A submission with one function for each seed, of which the first may fail."""
    texts = [answer(seed, name).partition("def volume")[0] for seed in seeds]
    code = "".join(text.replace("area", f"f{at}") for at, text in enumerate(texts))
    tasks = [
        TaskResult(id=f"shapes.f{at}", status="passed", score=1, max_score=1) for at in range(len(seeds))
    ]
    if failure:
        tasks[0].status, tasks[0].error = "failed", failure
    add(out, student, code=code, tasks=tasks)


def test_two_copied_functions_among_a_students_own_are_found_with_their_names_and_mistake(tmp_path):
    for number in range(1, 21):
        many_tasks(tmp_path, f"s{number}", range(10 * number, 10 * number + 6))
    many_tasks(tmp_path, "ada", [901, 902, 903, 904, 905, 906], "wobble", "ZeroDivisionError")
    many_tasks(tmp_path, "bo", [901, 902, 803, 804, 805, 806], "wobble", "ZeroDivisionError")
    graded(tmp_path)
    assert [row[:2] for row in similar(tmp_path)[1:]] == [("ada", "bo")]
    shown = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "2 of 6 tasks nearly the same" in shown
    assert "in common: <code>wobble</code>" in shown
    assert shown.count("Both fail in the same way") == 1


def test_the_report_shows_the_code_of_every_task_that_a_pair_shares(tmp_path):
    for number, student in enumerate(["ada", "ada2", "bo", "cy", "di"]):
        many_tasks(tmp_path, student, [100 * max(number, 1) + at for at in range(17)])
    graded(tmp_path)
    section = (tmp_path / "report.html").read_text(encoding="utf-8").partition('id="similar"')[2]
    assert "17 of 17 tasks" in section
    assert section.count('<pre class="excerpt">') == 2 * 17
