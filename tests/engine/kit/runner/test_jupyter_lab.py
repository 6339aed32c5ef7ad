"""A student's slips in real JupyterLab. No check may pass what the saved notebook does not hold."""

import json
import zipfile

import pytest

from grader.release.notebook import source_notebook
from tests.engine.support.browser import browser as browser
from tests.engine.support.jupyter_lab import Notebook, jupyter_lab

RIGHT = "# the answer\ndef affine(x, W, b):\n    return x @ W.T + b"
WRONG = RIGHT.replace("+", "-")
PASSED = "PASSED layers.affine\n"

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def root(suite, tmp_path_factory):
    notebook, root = source_notebook(suite), tmp_path_factory.mktemp("student")
    for cell in notebook.cells:
        if cell.source.startswith("def"):
            cell.source = cell.source.partition("# BEGIN")[0] + "raise NotImplementedError()"
        if cell.source.startswith("def affine"):
            cell.source = f"# the answer\n{cell.source}"
    (root / "lab.ipynb").write_text(json.dumps(notebook))
    (root / "blank.json").write_text(json.dumps(notebook))
    return root


@pytest.fixture(scope="module")
def opened(browser, root, tmp_path_factory):
    with jupyter_lab(root, tmp_path_factory.mktemp("jupyter")) as address:
        notebook = Notebook(browser.new_page(), address, "lab.ipynb")
        assert notebook.go_to("# kit:").run() == "The checks are ready."
        notebook.go_to("import torch").run()
        yield notebook
        notebook.close()


@pytest.fixture
def lab(opened):
    """affine is right, run and saved, and its cell is the current one."""
    opened.go_to("# the answer").write(RIGHT).run()
    opened.save()
    assert opened.check("affine") == PASSED
    return opened.go_to("# the answer")


def zipped(root, name):
    return zipfile.ZipFile(root / "hand-in.zip").read(name).decode()


def test_a_cell_that_is_changed_and_saved_but_not_run(lab):
    lab.write(WRONG).save()
    assert "this cell has changed" in lab.check("affine")
    lab.go_to("# the answer").run()
    assert lab.check("affine").startswith("FAILED")


def test_a_right_answer_passes_only_once_it_is_saved(lab):
    lab.write(RIGHT.replace("x @ W.T + b", "b + x @ W.T")).run()
    assert lab.check("affine").startswith("NOT SAVED layers.affine: It meets every check")
    lab.save()
    assert lab.check("affine") == PASSED
    lab.go_to("# the answer").write(RIGHT.replace("x @ W.T + b", "b+x@W.T  # as before\nprint(1)")).run()
    assert lab.check("affine") == PASSED


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("def", "df", "stopped with SyntaxError"),
        ("affine", "affin", "but affin at the cell of affin"),
        ("def affine(", "deff affine (", "stopped with SyntaxError"),
        ("affine", "layer", "No cell defines affine"),
        ("def", "1 / 0\ndef", "stopped with ZeroDivisionError"),
        ("    return", "return", "stopped with IndentationError"),
        ("def", "if False:\n  def", "inside another block"),
    ],
)
def test_a_spoilt_cell_does_not_pass_on_its_old_definition(lab, old, new, cause, is_saved):
    lab.write(RIGHT.replace(old, new)).run()
    if is_saved:
        lab.save()
    assert cause in " ".join(lab.check("affine").split())


def test_the_set_up_cell_does_not_make_the_kit_forget(lab):
    lab.write(RIGHT + " +").run()
    lab.go_to("# kit:").run()
    assert "stopped with SyntaxError" in lab.check("affine")


def test_a_helper_file_is_read_anew(lab, root):
    (root / "helper.py").write_text("def times(x, W):\n    return x @ W.T\n")
    lab.write(RIGHT.replace("x @ W.T", "times(x, W)").replace("def", "from helper import times\ndef")).run()
    lab.save()
    assert lab.check("affine") == PASSED
    (root / "helper.py").write_text("def times(x, W):\n    return x @ W.Z\n")
    assert "helper.py, line 2: return x @ W.Z" in lab.check("affine")
    (root / "helper.py").write_text("def times(x, W)\n    return x @ W.T\n")
    assert "Syntax error in helper.py, line 1" in lab.check("affine")
    (root / "helper.py").unlink()
    assert "No module named 'helper'" in lab.check("affine")


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_broken_scratch_copy_counts_only_until_it_is_deleted(lab, is_saved):
    lab.add("# scratch\ndef affine(x, W, b)\n    return x").run()
    if is_saved:
        lab.save()
    assert "stopped with SyntaxError" in lab.check("affine")
    lab.go_to("# scratch").delete()
    assert lab.check("affine") == PASSED


def test_a_students_own_trials_do_not_disturb_the_check(lab):
    for trial in ("assert affine(1, 2, 3)", "torch.manual_seed(1)", "%%capture\nx = 3", "print(1 +"):
        lab.go_to("# the answer").add(trial).run()
        assert lab.check("affine") == PASSED
        lab.go_to(trial).write("# edited").save()
        assert lab.check("affine") == PASSED
        lab.go_to("# edited").delete()


def test_an_import_must_be_saved_too(lab):
    lab.write(RIGHT.replace("x @ W.T + b", "operator.add(x @ W.T, b)")).run()
    lab.save()
    lab.add("import operator").run()
    assert lab.check("affine").startswith("NOT SAVED")
    lab.go_to("import operator").delete()
    assert "'operator' is not defined" in lab.check("affine")


def test_a_duplicate_is_not_taken_for_the_open_notebook(lab, root):
    lab.write(RIGHT.replace("x @ W.T + b", "b + x @ W.T")).run()
    (root / "lab-Copy1.ipynb").write_bytes((root / "lab.ipynb").read_bytes())
    shown = lab.check("affine")
    (root / "lab-Copy1.ipynb").unlink()
    assert shown.startswith("NOT SAVED")


def test_a_variable_whose_cell_is_gone_is_missed(lab):
    lab.add("ONE = 1").run()
    lab.go_to("# the answer").write(f"{RIGHT} * ONE").run()
    lab.save()
    assert lab.check("affine") == PASSED
    lab.go_to("ONE = 1").write("ONE = 2").save()
    assert "Since you ran ONE, this cell has changed" in lab.check("affine")
    lab.go_to("ONE = 2").delete()
    lab.save()
    assert "name 'ONE' is not defined" in lab.check("affine")


def test_the_copy_that_grading_takes_is_the_one_that_is_checked(lab):
    lab.add(WRONG.replace("the answer", "a copy")).run()
    lab.go_to("# the answer").run()
    lab.save()
    shown = lab.check("affine")
    lab.go_to("# a copy").delete()
    assert shown.startswith("FAILED") and "several cells define affine" in shown


def test_a_check_runs_none_of_the_students_trials_and_leaves_their_modules(lab, root):
    lab.add("import exercises\nbefore = exercises\nopen('log.txt', 'a').write('ran')").run()
    assert lab.check("affine") == PASSED
    shown = lab.go_to("log.txt").write("import exercises; exercises is before").run()
    lab.delete()
    assert (shown, (root / "log.txt").read_text()) == ("True", "ran")


@pytest.mark.parametrize(
    ("cell", "source", "name"),
    [
        ("# the answer", WRONG, "affine"),
        ("COSINES_EXPLANATION =", 'COSINES_EXPLANATION = "Mended."', "COSINES_EXPLANATION"),
    ],
)
def test_hand_in_warns_of_what_is_not_saved(lab, root, cell, source, name):
    lab.go_to(cell).write(source).run()
    shown = lab.go_to("    kit.hand_in()").run()
    assert f"not saved: the zip lacks your latest {name}." in shown and "Upload it" not in shown
    lab.save()
    assert "Upload it" in lab.run()
    assert json.dumps(source.split("\n")[-1]) in zipped(root, "lab.ipynb")


def test_hand_in_names_a_syntax_error_that_costs_a_task(lab):
    lab.write(RIGHT + " +").save()
    shown = lab.go_to("    kit.hand_in()").run()
    assert "affine: Syntax error in the cell of affine, line 3" in shown.partition("WOULD NOT COUNT")[2]
    assert "Upload it" not in shown


def test_hand_in_takes_the_open_notebook_after_a_rename(lab, root):
    lab.rename("mine.ipynb")
    (root / "lab.ipynb").write_text((root / "blank.json").read_text())
    try:
        assert lab.check("affine") == PASSED
        assert "Wrote hand-in.zip, which holds mine.ipynb" in lab.go_to("    kit.hand_in()").run()
        assert "x @ W.T + b" in zipped(root, "mine.ipynb")
    finally:
        (root / "lab.ipynb").unlink()
        lab.rename("lab.ipynb")
