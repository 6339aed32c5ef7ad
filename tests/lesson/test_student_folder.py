"""The released folder, used as a student uses it."""

import json
import re
import zipfile
from pathlib import Path

import pytest

from grader.grading.suite import Suite
from grader.kit.checks.values import decode
from grader.lesson import DEFAULT_LESSON, load_lesson
from grader.release.folder import folder_files
from grader.verify.leaks import find_leaks
from tests.engine.support.student_folder import Folder, WarmPython, bare_python


@pytest.fixture(scope="module")
def suite():
    return Suite(load_lesson())


@pytest.fixture(scope="module")
def files(suite):
    return folder_files(suite)


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    with WarmPython(bare_python(tmp_path_factory.mktemp("bare"))) as python:
        yield python


@pytest.fixture
def folder(files, python, tmp_path):
    return Folder(tmp_path, files, python, DEFAULT_LESSON)


def test_the_stubs_are_not_started_on_one_screen(folder):
    status, output = folder.pytest()
    assert status == 1
    assert "Tasks: 42 not started" in output
    assert re.search(r"not started lstm_cell +6 ", output) and "0 of 89 pass here (100 in all)" in output
    assert output.splitlines()[-1].startswith("Next: pytest --task rnn_forward")
    assert len(output.strip().splitlines()) <= 24
    assert max(map(len, output.splitlines())) <= 80


def test_few_files_are_in_sight_and_the_first_screen_says_where_to_start(files):
    assert "Start with `exercises/recurrence.py`" in "".join(files["README.md"].decode().splitlines()[:4])
    for name in ("recurrence", "ex3_memory"):
        opening = files[f"exercises/{name}.py"].decode().partition("\ndef ")[0]
        assert "__" not in opening and "globals" not in opening
    assert not any("stand_ins.py" in name and "/kit/" not in name for name in files)


def test_the_solutions_pass(folder):
    status, output = folder.solve().pytest()
    assert status == 0, output
    assert (
        "89 of 89 pass here (100 in all). Grading runs further checks.\nTasks: 38 passed, 4 answered"
        in output
    )


def test_one_task_runs_alone_and_names_the_next(folder):
    status, output = folder.solve().edit("cells", "(1 - z) * h", "z * h").pytest("--task", "lstm_cell")
    assert status == 0
    assert re.search(r"Tasks: 1 passed\nNext: pytest --task gru_cell", output)


def test_the_readme_shows_a_real_failure(folder):
    folder.solve().edit("cells", "cat([h, x])  # checkpoint: the joined vector", "cat([x, h])")
    status, output = folder.pytest("--task", "lstm_cell")
    shown = re.search(
        r"\$ pytest --task lstm_cell\n(.*?)```", (DEFAULT_LESSON / "README.md").read_text(), re.DOTALL
    )
    assert status == 1
    assert "Likely mistake" in output
    assert shown[1].strip() == output.strip()


def test_an_error_shows_the_students_line_and_what_waits_for_it(folder):
    folder.solve().edit(
        "spectral", "return torch.linalg.eigvals(W)", "print('here'); return torch.linalg.eigvals(Q)"
    )
    folder.edit("clipping", "import math", "import math\ninput()")
    folder.edit("recurrence", "n_h * n_x + n_h", "n_h * n_x + + * n_h")
    status, output = folder.pytest(
        "tests/test_spectral.py", "tests/test_clipping.py", "tests/test_recurrence.py"
    )
    assert status == 1
    assert re.search(r"Your line +spectral.py, line \d+: print", output)
    assert re.search(r"You printed +here\n\n", output)
    assert re.search(r"waiting +with_spectral_radius", output)
    assert re.search(r"Syntax error in recurrence.py, line \d+", output)
    assert "Tasks: 5 passed, 2 failed, 1 waiting" in output
    assert "kit" not in output and "Traceback" not in output


def test_a_file_name_runs_its_tasks(folder):
    assert "Tasks: 4 not started" in folder.pytest("--task", "cells")[1]


def test_what_pytest_cannot_judge_is_said(folder):
    path = folder.solve().path / "exercises/ex4_clipping.py"
    path.write_text(path.read_text() + 'CLIPPING_EXPLANATION = " "\n')
    for other in path.parent.glob("ex[1235]_*.py"):
        names = re.findall(r"(?m)^\w+_EXPLANATION", other.read_text())
        other.write_text(other.read_text() + "".join(f'{name} = "Because."\n' for name in names))
    output = folder.pytest()[1]
    assert "Only grading can award those 11 points" in output
    assert (
        output.splitlines()[-1] == "Next: write CLIPPING_EXPLANATION in ex4_clipping.py, in your own words."
    )


def test_wrong_findings_are_answered_and_earn_nothing_here(folder):
    wrong = 'dict(no_real_eigenvector="not_symmetric", length="shrinks", radius_one=["stays_bounded"])'
    folder.answer("ex2_rotation.rotation_findings", f"return {wrong}")
    status, output = folder.pytest("--task", "rotation_findings")
    assert status == 0 and "answered    rotation_findings" in output and "pass" not in output


def test_a_wrong_choice_in_practice_gets_a_counterexample_and_another_try(folder):
    output = folder.pytest("--task", "rotation_findings", "--practice", typed="C\nz\nb\n\nq\n")[1]
    replies = re.findall(r"Your choice: +(\w.*)", output)
    assert [reply[:24] for reply in replies] == [
        "No. M sends it to [0, 1]", "Type one of a, b, c, d.", "Yes. M sends it to [-1, "
    ]  # fmt: skip
    assert "3 of 3." in output
    assert "rotation_findings, memory_findings" in folder.pytest("--task", "bound", "--practice")[1]


def test_a_proof_that_only_states_its_goal_gets_a_nudge(folder):
    output = folder.answer("ex6_bound.proof", 'return "g(50) <= 0.9^50"').pytest("--task", "proof")[1]
    said = " ".join(output.partition("What happened")[2].partition("Revisit")[0].split())
    assert "for two steps?" in said and "product" not in said and "Add a link" not in said


def test_hand_in_takes_the_tables_and_names_the_experiments_that_were_not_run(folder):
    for place in ("runs/rotation.txt", "exercises/runs/windows.txt"):
        (folder.path / place).parent.mkdir()
        (folder.path / place).write_text("a table")
    status, output = folder.pytest("--hand-in")
    assert status == 0 and re.findall(r"python -m exercises.(\w+)", output) == ["ex3_memory", "ex4_clipping"]
    handed_in = zipfile.ZipFile(folder.path / "hand-in.zip")
    assert {"runs/rotation.txt", "exercises/runs/windows.txt"} <= set(handed_in.namelist())
    record = json.loads(handed_in.read("hand-in.json"))
    assert (record["lesson"], record["part"], sum(record["points"].values())) == ("rnn", "", 100)


def test_slips_of_python_are_put_into_words(folder):
    folder.solve().edit("clipping", "g**2", "g^2").edit(
        "ex3_memory", "torch.no_grad()", "torch.enable_grad()"
    )
    folder.edit("spectral", ".max().item()", ".max().item")
    output = " ".join(folder.pytest()[1].split())
    assert "a power is written **, not ^" in output
    assert "only inside `with torch.no_grad():`" in output
    assert "a method that was never called with ()" in output
    assert re.search(r"value = \S+ n_x = 1 n_h = 1 Test's set-up weights = \d+ ", output)


def test_hints_come_one_at_a_time(folder):
    first, second = folder.pytest("--hint")[1], folder.pytest("--task", "gru_cell", "--hint", "2")[1]
    assert "Hint 1 of 3 for rnn_forward" in first and "Hint 2" not in first
    assert "Hint 2 of 3 for gru_cell" in second and "--hint 3" in second


def test_a_misspelt_task_gets_advice(folder):
    assert "Did you mean lstm_cell?" in folder.pytest("--task", "lstmcel")[1]


@pytest.mark.parametrize("name", ["characteristic_polynomial", "eigenpairs", "tenth_power", "proof"])
def test_no_output_is_recorded_where_it_would_be_the_answer(files, name):
    assert decode(files[f"tests/.kit/recorded/{name}.json"])["answers"] == {}


def test_no_recording_of_a_findings_task_holds_a_choice(files, suite):
    for task in (task for task in suite.tasks if task.name.endswith("_findings")):
        recorded = decode(files[f"tests/.kit/recorded/{task.name}.json"])
        assert list(recorded["answers"].values()) == [suite.reference.find(task.name).__doc__]
        assert all(mistake["trace"][0] == ["every option"] for mistake in recorded["mistakes"])


@pytest.mark.parametrize(
    "secret", ["solutions/cells.py", "solutions/ex6_bound.py", "tests/hidden/findings_key.py"]
)
def test_the_search_for_leaks_finds_one(files, suite, secret):
    planted = {"notes.txt": Path(DEFAULT_LESSON / secret).read_bytes()}
    assert [leak for leak in find_leaks(suite, files | planted) if leak.startswith("notes.txt")]
