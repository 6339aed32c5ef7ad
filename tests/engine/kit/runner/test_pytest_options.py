"""pytest's own options and the kit's, in a released folder that has only torch, numpy and pytest."""

import os
import pty
import re
import shutil
from xml.etree import ElementTree

import pytest

RIGHT_LENGTHS = "return (x * x).sum(1).sqrt()"
WRONG_VALUE = "tests/test_vectors.py::test_row_lengths_measures_each_row"


@pytest.fixture
def begun(folder):
    """row_lengths gives a wrong value, affine raises inside torch, and the others are not started."""
    folder.answer("vectors.row_lengths", "squares = x * x", "print('mine')", "return squares.sum(1)")
    return folder.answer("layers.affine", "shifted = x + 1", "return torch.nn.Linear(7, 7)(shifted)")


def tasks_in(screen):
    return re.findall(r"(?m)^(?:passed|failed|not started|waiting) +(\w+)", screen)


def test_by_default_each_failed_task_has_one_account_and_the_table_shows_points(begun):
    status, screen = begun.pytest()
    assert status == 1
    assert re.findall(r"FAILED (\S+)", screen) == ["vectors.row_lengths", "layers.affine"]
    assert re.search(r"failed +affine +3 points\n", screen)
    assert "Points: 0 of 10 pass here. Grading runs further checks.\n" in screen
    assert "test session starts" not in screen and "kit" not in screen


def test_help_lists_the_kits_options(folder):
    status, screen = folder.pytest("--help")
    assert status == 0
    assert all(option in screen for option in ("--task", "--hint", "--watch", "--hand-in"))


@pytest.mark.parametrize(
    ("arguments", "inside", "tasks"),
    [
        (["exercises/layers.py"], ".", ["affine", "cosines"]),
        (["exercises/layers.py::cosines", WRONG_VALUE], ".", ["row_lengths", "cosines"]),
        (["vectors.py"], "exercises", ["row_lengths", "unit_rows"]),
        (["exercises"], ".", ["row_lengths", "unit_rows", "affine", "cosines"]),
        (["-k", "unit_rows or affine"], ".", ["unit_rows", "affine"]),
        (["-x"], ".", ["row_lengths"]),
    ],
)
def test_paths_and_options_select_tasks(begun, arguments, inside, tasks):
    status, screen = begun.pytest(*arguments, inside=inside)
    assert (status, tasks_in(screen)) == (1, tasks), screen


def test_last_failed_runs_only_what_failed(begun):
    begun.pytest()
    assert tasks_in(begun.pytest("--lf")[1]) == ["row_lengths", "affine"]
    begun.edit("vectors", "return squares.sum(1)", RIGHT_LENGTHS).pytest("--lf")
    assert tasks_in(begun.pytest("--lf")[1]) == ["affine"]


def test_an_editor_can_list_the_checks_and_run_each(begun):
    status, screen = begun.pytest("--collect-only", "-q")
    ids = re.findall(r"(?m)^tests/\S+::\S+$", screen)
    assert (status, len(ids), ids[0]) == (0, 6, WRONG_VALUE)
    screen = begun.pytest("-v", "--tb=no", *ids[:3])[1]
    assert re.findall(r"(?m)^tests/\S+ (\w+)", screen) == ["FAILED", "PASSED", "SKIPPED"]


def test_junit_has_a_case_for_each_check(begun):
    begun.pytest("--junitxml", "report.xml")
    cases = list(ElementTree.parse(begun.path / "report.xml").iter("testcase"))
    assert [[part.tag for part in case] for case in cases] == [
        ["failure"], [], ["skipped"], ["failure"], ["failure"], ["skipped"]
    ]  # fmt: skip
    assert "The length is its square root" in cases[0][0].text
    assert "exercises/layers.py" in cases[3][0].text


def test_tracebacks_and_locals_are_the_students_alone(begun):
    screen = begun.pytest("--tb=short", "-l")[1]
    assert re.findall(r"(?m)^\S*?(\w+\.py):\d+: in (\w+)", screen) == [
        ("vectors.py", "row_lengths"), ("layers.py", "affine"), ("layers.py", "affine")
    ]  # fmt: skip
    assert re.search(r"squares += tensor", screen) and re.search(r"shifted += tensor", screen)
    assert screen.count("The length is its square root") == 1
    assert re.search(r"Captured stdout call -+\nmine\n", screen)


@pytest.mark.parametrize(("task", "local"), [("affine", "shifted"), ("row_lengths", "squares")])
def test_pdb_stops_in_the_students_frame_and_one_q_leaves(begun, task, local):
    screen = begun.pytest("--pdb", "--task", task, typed=f"p 'rows', len({local})\nq\n")[1]
    assert re.search(rf"> \S*exercises/\w+\.py\(\d+\){task}\(\)", screen)
    assert "('rows', 1)" in screen
    assert screen.count("(Pdb)") == 2


def test_pdb_has_nowhere_to_stop_after_a_syntax_error(folder):
    screen = folder.answer("layers.affine", "return x +").pytest("--pdb", "--task", "affine")[1]
    assert "FAILED layers.affine" in screen and "(Pdb)" not in screen


def test_one_q_leaves_a_breakpoint(folder):
    screen = folder.answer("layers.affine", "breakpoint()", "return x").pytest(typed="q\n")[1]
    assert screen.count("(Pdb)") == 1 and "Quitting debugger" in screen


def test_trace_steps_through_the_failing_call_where_nothing_raised(folder):
    # Right for the first case, which has one row.
    folder.answer("vectors.row_lengths", "squares = x * x", "return squares.sum(1).sqrt()[:1]")
    status, screen = folder.pytest("--trace", typed="s\np 'rows', len(squares)\n" + "s\n" * 2)
    assert re.findall(r"> \S*?(\w+\.py)\(\d+\)", screen) == ["vectors.py"] * 3
    assert re.search(r"FAILED vectors.row_lengths.*-> squares = x \* x.*\('rows', 2\)", screen, re.DOTALL)
    assert (status, screen.count("FAILED")) == (1, 1)
    assert "No call failed" in folder.pytest("--trace", "--task", "affine")[1]


def test_a_rule_for_every_task_fails_each_of_its_checks(folder):
    folder.answer("vectors.row_lengths", "x *= x", "return x.sum(1).sqrt()")
    status, screen = folder.pytest(WRONG_VALUE)
    assert status == 1 and "changed its argument x" in screen


def test_a_students_own_test_fails_as_in_any_project(folder):
    (folder.solve().path / "tests/test_mine.py").write_text("def test_mine():\n    assert 1 + 1 == 3\n")
    status, screen = folder.pytest()
    assert status == 1 and "assert 1 + 1 == 3" in screen and "Tasks: 4 passed" in screen
    assert folder.pytest("--task", "affine")[0] == 0


def test_a_file_runs_as_a_script_from_anywhere(folder, tmp_path):
    folder.answer("vectors.row_lengths", RIGHT_LENGTHS).answer("vectors.unit_rows", "return x / 2")
    with (folder.path / "exercises/layers.py").open("a") as file:
        file.write('\nif __name__ == "__main__":\n    print(unit_rows(8))\n')
    screen, _ = folder.start(folder.path / "exercises/layers.py", cwd=tmp_path).communicate()
    assert screen == "4.0\nTo check your work in layers.py, type: pytest --task layers.py\n"
    assert tasks_in(folder.pytest("--task", "layers.py")[1]) == ["affine", "cosines"]


def test_an_endless_loop_is_stopped_where_there_is_no_timer_signal(folder):
    conftest = folder.path / "conftest.py"
    as_on_windows = "import signal\ndel signal.setitimer, signal.SIGVTALRM\n"
    quicker = "from tests.kit.runner import local\nlocal._SECONDS_A_CALL = 0.2\n"
    conftest.write_text(conftest.read_text() + as_on_windows + quicker)
    folder.answer("vectors.row_lengths", "while True:", "    try: x + 1", "    except Exception: pass")
    folder.answer("layers.affine", "return x @ W.T + b").edit("layers", "import torch", "while 1: pass")
    screen = folder.pytest()[1]
    assert "Is there an endless loop?" in screen and "it ran too long for top-level code" in screen
    assert "Tasks: 1 passed, 1 failed" in screen


def test_a_copy_without_the_hidden_folder_says_so(folder):
    shutil.rmtree(folder.path / "tests/.kit")
    screen, _ = folder.start("-c", "import tests").communicate()
    assert screen == "The hidden folder tests/.kit is missing. Copy tests/ from the handout again.\n"


def test_watch_takes_single_keys_and_moves_on_when_a_save_passes(begun):
    def until_it_waits():
        lines = []
        while not lines or not lines[-1].startswith("Watching"):
            lines.append(watcher.stdout.readline())
            assert lines[-1], lines
        return "".join(lines)

    def press(keys):
        os.write(keyboard, keys.encode())
        return until_it_waits()

    keyboard, terminal = pty.openpty()
    with begun.start("-m", "pytest", "--watch", stdin=terminal) as watcher:
        try:
            assert "row_lengths is worth 2 of 10 points" in until_it_waits()
            assert re.findall(r"Hint \d", press("h")) == ["Hint 1"]
            assert re.findall(r"Hint \d", press("h")) == ["Hint 1", "Hint 2"]
            begun.edit("vectors", "return squares.sum(1)", RIGHT_LENGTHS)
            screen = until_it_waits()
            assert "PASSED vectors.row_lengths\nNOT STARTED vectors.unit_rows" in screen
            assert "Hint" not in screen
            assert "FAILED layers.affine" in press("n")
            os.write(keyboard, b"q")
            assert watcher.wait() == 0
        finally:
            watcher.kill()
            os.close(keyboard)
            os.close(terminal)
