"""A student's hour in the notebook, in one real kernel."""

import json
import zipfile

import pytest
from jupyter_client.manager import start_new_kernel
from nbformat import v4

from grader.release.notebook import source_notebook
from tests.engine.support.nbgrader_course import cell_of, environment

AFFINE = "def affine(x, W, b):\n    product = x @ W.T\n    return product + b"


class Session:
    def __init__(self, notebook, folder, client):
        self.notebook, self.folder, self._client = notebook, folder, client

    def run(self, code, typed=()):
        """Return all that a cell shows."""
        shown, answers = [], iter(typed)

        def show(message):
            content = message["content"]
            shown.append(content.get("text", "") + content.get("ename", "") + content.get("evalue", ""))

        def answer(message):
            self._client.input(next(answers))

        self._client.execute_interactive(
            code, output_hook=show, stdin_hook=answer, allow_stdin=True, timeout=600
        )
        return "".join(shown)

    def check(self, name):
        return self.run(
            next(cell.source for cell in self.notebook.cells if f'check("{name}")' in cell.source)
        )


@pytest.fixture(scope="module")
def session(suite, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    with environment(folder):
        manager, client = start_new_kernel(cwd=folder, startup_timeout=600)
        try:
            session = Session(source_notebook(suite), folder, client)
            session.before_the_set_up = session.check("affine")
            for cell in [cell for cell in session.notebook.cells if cell.cell_type == "code"][:2]:
                assert session.run(cell.source) == ""
            yield session
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


def test_a_check_in_a_new_kernel_says_what_to_run(session):
    assert session.before_the_set_up.endswith("The kernel is new. Run the cells above first.")


@pytest.mark.parametrize(
    ("broken", "error"), [(AFFINE + " +", "SyntaxError"), (f"1 / 0\n{AFFINE}", "ZeroDivisionError")]
)
def test_a_cell_that_failed_leaves_no_old_definition_passing(session, broken, error):
    session.run(AFFINE)
    assert session.check("affine") == "PASSED layers.affine\n"
    session.run(broken)
    assert f"FAILED layers.affine\n  What happened   The cell that defines affine stopped with {error}" in (
        session.check("affine")
    )
    session.run(f"{AFFINE}\n1 / 0")
    session.run("T = 1 +")
    assert session.check("affine") == "PASSED layers.affine\n"


def test_a_helpers_failed_cell_counts_too(session):
    session.run("def times(x, W):\n    return x @ W.T")
    session.run("def affine(x, W, b):\n    return times(x, W) + b")
    session.run("def times(x, W)\n    return x")
    assert "The cell that defines times stopped with SyntaxError" in session.check("affine")


def test_a_check_leaves_the_kernels_imports_as_they_were(session):
    session.run("import exercises, sys; before = exercises, sys.meta_path[:]")
    session.check("affine")
    assert session.run("import exercises; print(before == (exercises, sys.meta_path))") == "True\n"


def test_debug_steps_through_the_failing_call(session):
    session.run(AFFINE.replace("+", "-"))
    assert 'run kit.debug("affine")' in session.check("affine")
    shown = session.run('kit.debug("affine")', typed=["n", "p 'rows', len(product)", "q"])
    assert "('rows', 1)" in shown and "Error" not in shown


def test_hand_in_loads_the_saved_file_and_takes_only_the_files_that_it_names(session):
    answer = AFFINE.replace("+ b", "+ b * float(open('one.txt').read())")
    cell_of(session.notebook, "layers-affine-answer").source = answer
    cell_of(
        session.notebook, "layers-cosines-answer"
    ).source = "def cosines(x, y):\n    raise NotImplementedError()"
    session.notebook.cells.append(v4.new_code_cell("%matplotlib inline\nprint(leftover)"))
    for name, text in {
        "one.txt": "1",
        "private.txt": "",
        "proof.pdf": "",
        "work.ipynb": json.dumps(session.notebook),
    }.items():
        (session.folder / name).write_text(text)
    session.run(answer)
    session.run("def cosines(x, y):\n    return torch.cosine_similarity(x[:, None], y[None], dim=2)")
    shown = session.run('kit.hand_in("proof.pdf")')
    assert "Tasks: 3 passed, 1 not started" in shown
    assert "Skipped the cell that begins `%matplotlib inline`, line 2: it raised NameError" in shown
    assert "not saved: the zip lacks your latest cosines" in shown
    assert zipfile.ZipFile(session.folder / "hand-in.zip").namelist() == [
        "work.ipynb",
        "proof.pdf",
        "one.txt",
        "hand-in.json",
    ]
    assert "There is no file" in session.run('kit.hand_in("nothing.pdf")')


def test_on_colab_the_check_goes_by_the_cells_that_ran(session):
    (session.folder / "work.ipynb").write_text(json.dumps(session.notebook))
    session.run("import sys; sys.modules['google.colab'] = sys")
    session.run(AFFINE)
    assert session.check("affine") == "PASSED layers.affine\n"
    session.run(AFFINE.replace("def", "df"))
    assert "stopped with SyntaxError" in session.check("affine")
    session.run("del sys.modules['google.colab']")


def test_a_check_that_nbgrader_interrupts_says_that_it_costs_nothing(session):
    session.run("def affine(x, W, b):\n    raise KeyboardInterrupt")
    session.run("import os; os.environ['NBGRADER_EXECUTION'] = 'validate'")
    shown = session.check("affine") + session.run("kit.hand_in(); del os.environ['NBGRADER_EXECUTION']")
    assert shown.startswith("nbgrader's time limit stopped this check") and shown.count("\n") == 1
