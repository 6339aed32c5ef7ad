"""The generated notebook: what goes into it, and how it runs by itself."""

import os
import re
import stat

import pytest
from nbclient import NotebookClient
from nbformat import v4
from nbgrader.preprocessors import CheckCellMetadata, ClearHiddenTests, ClearSolutions

from grader.cli.release import Format, release
from grader.errors import InputError
from grader.grading.suite import Suite
from grader.lesson import load_lesson
from grader.platforms.gradescope import Visibility
from grader.release.notebook import source_notebook

from ..support.authoring import Draft
from ..support.nbgrader_course import cell_of, environment
from ..support.small import copy_lesson

PROSE = """## Layers
<!-- affine -->
Between.
```text
<!-- not_a_place -->
```
```python affine
print("quick ran")
```
```python slow affine
print("slow ran")
```
```python cosines
print("blocked ran")
```
"""


@pytest.fixture
def root(tmp_path):
    return copy_lesson(tmp_path / "lesson").root


def notebook_of(root):
    return source_notebook(Suite(load_lesson(root)))


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def run_all(notebook, folder):
    """Return all that is printed. Any cell that raises fails the test."""
    with environment(folder):
        NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(folder)}}).execute()
    return "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", []))


def test_run_all_goes_through_unfinished_work(root, tmp_path):
    (root / "prose/layers.md").write_text(PROSE)
    notebook = notebook_of(root)
    cell_of(notebook, "vectors-row_lengths-answer").source = "def row_lengths(x):\n    return x.no_such_thing"
    cell_of(notebook, "layers-cosines-answer").source = "def cosines(x, y):\n    raise NotImplementedError()"
    notebook.cells += [
        v4.new_code_cell(
            "torch.manual_seed(5); torch.set_num_threads(2); before = torch.get_rng_state()\n"
            "kit.check('affine'); kit.check('afine')\n"
            "assert torch.equal(before, torch.get_rng_state()) and torch.get_num_threads() == 2\n"
            "import os; os.environ['NBGRADER_EXECUTION'] = 'autograde'; kit.check('cosines')"
        )
    ]
    printed = run_all(notebook, tmp_path)
    assert re.findall(r"\w+ ran", printed) == ["quick ran"]
    for expected in (
        "the cell of row_lengths, line 2: return x.no_such_thing",
        "WAITING vectors.unit_rows",
        "PASSED layers.affine",
        "NOT STARTED layers.cosines",
        "Change start=False to start=True",
        "First get these to pass: cosines",
        "Tasks: 1 passed, 1 failed, 1 waiting, 1 not started",
        "Did you mean affine?",
        "lacks the c.KitExporter lines",
    ):
        assert expected in printed


def test_prose_places_the_tasks(root):
    (root / "prose/layers.md").write_text(PROSE)
    sources = [cell.source for cell in notebook_of(root).cells]
    starts = ["## vectors", "## Layers", "def affine", "Between.", "def cosines", "COSINES_EXPLANATION"]
    places = [next(at for at, text in enumerate(sources) if text.startswith(start)) for start in starts]
    assert places == sorted(places)
    assert "<!-- not_a_place -->" in sources[places[3]]
    assert not any("from .vectors" in text for text in sources)


def test_any_spelling_of_a_marker_becomes_the_one_that_nbgrader_cuts(root):
    replace(root / "solutions/layers.py", "# BEGIN SOLUTION", "## begin-solution")
    assert "    # BEGIN SOLUTION\n" in cell_of(notebook_of(root), "layers-affine-answer").source


def test_a_task_left_out_is_given_or_gone(root):
    (root / "prose/layers.md").write_text(PROSE)
    head, _, _, _, cosines = (root / "lesson.toml").read_text().split("[[tasks]]")
    (root / "lesson.toml").write_text(f"{head}[[tasks]]{cosines}")
    notebook = notebook_of(root)
    [given] = [cell for cell in notebook.cells if "def unit_rows" in cell.source]
    assert "return x / row_lengths(x)" in given.source
    assert "SOLUTION" not in given.source and "nbgrader" not in given.metadata
    text = "\n".join(cell.source for cell in notebook.cells)
    assert "def affine" not in text and "quick ran" not in text and "blocked ran" in text


@pytest.mark.parametrize(
    ("prose", "complaint"),
    [
        ("Text\n<!-- afine -->", "layers.md:2: solutions/layers.py does not define afine"),
        ("```python afine\n1\n```", "layers.md:1: the lesson has no task afine"),
        ("\n```python\n1", "layers.md:2: this fenced block is never closed"),
        ("```python\n1\n(\n```", "layers.md:3: "),
    ],
)
def test_faulty_prose_is_refused_at_its_line(root, tmp_path, prose, complaint):
    (root / "prose/layers.md").write_text(prose)
    with pytest.raises(InputError, match=complaint):
        release(tmp_path / "out", Format.nbgrader, lesson=root)
    assert not (tmp_path / "out").exists()


def test_two_helpers_with_one_name_are_refused(root):
    for number, module in enumerate(["vectors", "layers"]):
        with (root / f"solutions/{module}.py").open("a") as file:
            file.write(f"\nSCALE = {number}\n")
    with pytest.raises(InputError, match="vectors.py and layers.py both define SCALE"):
        notebook_of(root)


def test_visibility_is_refused_for_other_formats(tmp_path):
    with pytest.raises(InputError, match="gradescope only"):
        release(tmp_path / "out", Format.nbgrader, Visibility.hidden)


def test_release_closes_the_answers_or_stops(root, tmp_path, capsys, monkeypatch):
    real = os.stat

    def as_if_shared(path, **options):
        # pytest's own folders are private, and are not this test's to open up.
        found = real(path, **options)
        is_above = isinstance(path, os.PathLike) and path in root.parents
        return os.stat_result((found.st_mode | stat.S_IXOTH, *found[1:])) if is_above else found

    monkeypatch.setattr(os, "stat", as_if_shared)
    for path in [root, *root.rglob("*")]:
        path.chmod(0o755)
    release(tmp_path / "out", Format.nbgrader, lesson=root)
    assert f"Closed {root / 'solutions'}" in capsys.readouterr().err
    assert [stat.S_IMODE((root / name).stat().st_mode) for name in ("solutions", "tests/hidden")] == [
        0o700
    ] * 2
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o700
    (root / "solutions").chmod(0o750)
    monkeypatch.setattr(os, "chmod", lambda *arguments, **options: None)  # as if it were another user's
    with pytest.raises(InputError, match="can read the answers in .*solutions, so nothing was released"):
        release(tmp_path / "second", Format.nbgrader, lesson=root)


@pytest.mark.long
def test_the_solved_lesson_passes_and_draws_its_quick_experiments(tmp_path):
    lesson = load_lesson()
    notebook = source_notebook(Suite(lesson))
    findings = sum(task.form_only for task in lesson.tasks)
    assert f"Tasks: {len(lesson.tasks) - findings} passed, {findings} answered\n" in run_all(
        notebook, tmp_path
    )
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 8


def test_a_slow_experiments_switch_is_in_sight(root):
    (root / "prose/layers.md").write_text("```python slow row_lengths unit_rows affine cosines\npass\n```\n")
    [source] = [cell.source for cell in notebook_of(root).cells if "kit.ready" in cell.source]
    assert "\n        start=False," in source and max(map(len, source.split("\n"))) <= 80


def test_nbgrader_releases_a_faulty_program_and_a_carried_stub_as_they_stand(root):
    replace(root / "lesson.toml", 'id = "layers.affine"', 'id = "layers.affine"\nplanted = [["+ b", "- b"]]')
    with (root / "lesson.toml").open("a") as file:
        file.write('\n[parts.second]\nseparate = true\ntasks = ["layers"]\n')
    notebook, resources = source_notebook(Suite(load_lesson(root, "second"))), {}
    for step in (CheckCellMetadata, ClearSolutions, ClearHiddenTests):
        notebook, resources = step().preprocess(notebook, resources)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert "W.T) - b" in cell_of(notebook, "layers-affine-answer").source and "W.T) + b" not in text
    assert 'NotImplementedError("vectors.unit_rows")' in text and 'kit.check("unit_rows")' in text
    assert sum(cell.metadata.get("nbgrader", {}).get("points", 0) for cell in notebook.cells) == 6


def test_prose_places_the_tasks_of_a_module_in_a_package(tmp_path):
    draft = Draft(tmp_path / "lesson", source=None)
    draft.write("lesson.toml", 'name = "x"\ntitle = "X"\ntasks = [{ id = "nets/stats.one", points = 1 }]')
    draft.write(
        "solutions/nets/stats.py", "def one():\n    # BEGIN SOLUTION\n    return 1\n    # END SOLUTION\n"
    )
    draft.write("tests/public/test_one.py", "from nets.stats import one\ndef test_one(): assert one() == 1\n")
    draft.write("prose/nets/stats.md", "Before.\n<!-- one -->\nAfter.\n")
    starts = [cell.source[:7] for cell in notebook_of(draft.root).cells]
    assert starts.index("Before.") < starts.index("def one") < starts.index("After.")
