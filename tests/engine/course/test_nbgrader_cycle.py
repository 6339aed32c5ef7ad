"""nbgrader's whole cycle on the lesson that ships, with three synthetic students."""

import ast
import base64
import copy
import html
import io
import json
import re
import shutil
import zipfile
from types import SimpleNamespace

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat import v4
from nbgrader.api import Gradebook

from grader.cli.release import Format, release
from grader.course.cells import answer_id, grade_id
from grader.grades.results import read_result
from grader.grading.grader import Grader
from grader.intake import read_submission
from grader.lesson import load_lesson
from grader.lesson.selection import select

from ..support.nbgrader_course import cell_of, command, environment, exported, grades, mark, nbgrader, read

LESSON = load_lesson()
SOLUTIONS = select(LESSON).solutions
RIGHT = {t.name: "".join(SOLUTIONS[t.module].lines[SOLUTIONS[t.module].spans[t.name]]) for t in LESSON.tasks}
# bo and cy write the same code, and cy mangles the notebook.
PARTLY = {
    "rnn_forward": RIGHT["rnn_forward"],
    "rnn_parameter_count": "def rnn_parameter_count(n_x, n_h):\n"
    "    import warnings\n    warnings.warn('careful')\n    return n_h * (n_x + n_h + 1)",
    "lstm_cell": RIGHT["lstm_cell"].replace("[h, x])", "[x, h])"),
    "gru_cell": RIGHT["gru_cell"],
    "proof": "def proof():\n    return 'Each of the fifty gates is small, so their product is tiny indeed.'",
}
CODE = {"ada": RIGHT, "bo": PARTLY, "cy": PARTLY}

pytestmark = pytest.mark.long


def fill(notebook, code):
    for name, source in code.items():
        cell_of(notebook, answer_id(LESSON.task(name).id)).source = source
    cell_of(notebook, "ex2_rotation-ROTATION_EXPLANATION").source = 'ROTATION_EXPLANATION = "It turns."'


def mangle(notebook):
    cells = notebook.cells
    early_try = copy.deepcopy(cell_of(notebook, "cells-gru_cell-answer"))
    early_try.source = "def gru_cell(x, h, W_z, W_r, W_h):\n    return h"
    cells.remove(cell_of(notebook, "recurrence-rnn_forward"))
    cells.remove(cell_of(notebook, "spectral-is_eigenpair-answer"))
    cell_of(notebook, "cells-lstm_cell").update(source="6.0")
    cell_of(notebook, "cells-gru_cell").metadata.nbgrader.points = 50
    cell_of(notebook, "recurrence-rnn_forward-answer").metadata = {}
    cell_of(notebook, "kit").metadata = {}
    cells.reverse()
    cells.insert(0, early_try)
    cells += [
        copy.deepcopy(cell_of(notebook, "cells-gru_cell")),
        v4.new_code_cell("%matplotlib inline\n!pip install nothing"),
        v4.new_markdown_cell("A remark <script>alert(1)</script>"),
    ]


@pytest.fixture(scope="module")
def cycle(tmp_path_factory):
    root = tmp_path_factory.mktemp("nbgrader")
    course, seen = root / "course", SimpleNamespace(root=root, course=root / "course")
    (root / "exchange").mkdir()
    (root / "exchange").chmod(0o777)
    exchange = [f"--Exchange.root={root / 'exchange'}", "--course=course"]

    def as_student(student, *arguments):
        (root / student).mkdir(exist_ok=True)
        own = [f"--Exchange.cache={root / student / 'cache'}", f"--CourseDirectory.student_id={student}"]
        nbgrader(root / student, *arguments, *exchange, *own)

    def export():
        return {student: row["score"] for student, row in exported(course).items()}

    with environment(root):
        release(course, Format.nbgrader)
        nbgrader(course, "generate_assignment", "rnn")
        nbgrader(course, "release_assignment", "rnn", *exchange)
        for student, code in CODE.items():
            as_student(student, "fetch_assignment", "rnn")
            path = root / student / "rnn/rnn.ipynb"
            notebook = read(path)
            fill(notebook, code)
            if student == "bo":
                alone = copy.deepcopy(notebook)
                alone.cells.insert(0, v4.new_code_cell("import sys; sys.modules['grader'] = None"))
                nbformat.write(alone, root / "alone.ipynb")
                seen.validated = command(root, "nbgrader", "validate", "alone.ipynb", "--Execute.timeout=300")
            if student == "cy":
                mangle(notebook)
                path = path.rename(path.with_name("my lab (1).ipynb"))
            path.write_text(json.dumps(notebook))
            as_student(student, "submit", "rnn")
        nbgrader(course, "collect", "rnn", *exchange)
        seen.log = nbgrader(course, "autograde", "rnn")
        seen.grades = {student: grades(course, "rnn", student) for student in CODE}
        seen.first_export = export()
        mark(course, "rnn", "cy", "ex6_bound-proof", 3)
        seen.second_log = nbgrader(course, "autograde", "rnn", "--force", "--student=cy")
        seen.second_export = export()
        nbgrader(course, "generate_feedback", "rnn")
        nbgrader(course, "release_feedback", "rnn", *exchange)
        as_student("cy", "fetch_feedback", "rnn")
    return seen


@pytest.fixture(scope="module")
def as_folders(cycle):
    """The results for the same code, handed in as Python files."""
    results = {}
    with Grader(LESSON) as grader:
        for student in ("ada", "bo"):
            (folder := cycle.root / f"{student}-folder").mkdir()
            for module, solution in SOLUTIONS.items():
                own = [source for name, source in CODE[student].items() if name in solution.spans]
                (folder / f"{module}.py").write_text("\n\n".join([solution.source(), *own]))
            results[student] = grader.grade(read_submission(folder, LESSON))
    return results | {"cy": results["bo"]}


def told(task):
    """The message, less the names and numbers of its places, which a notebook counts in cells."""
    return re.sub(r"(?:\S+\.py,|cell \d+,)? lines? \d+", "", " ".join(task.message.split()))


@pytest.mark.parametrize("student", CODE)
def test_a_notebook_scores_as_a_folder_with_the_same_code(cycle, as_folders, student):
    folder, notebook = as_folders[student], read_result(cycle.course / f"reports/rnn/results/{student}.json")
    for task, twin in zip(folder.tasks, notebook.tasks, strict=True):
        assert cycle.grades[student][grade_id(task.id)][1] == task.score, task.id
        assert (twin.status, twin.mistake, told(twin)) == (task.status, task.mistake, told(task))
    assert (folder.score == 100) == (student == "ada")
    assert notebook.load_notes == []


def test_the_gradebook_agrees_with_grader_check_on_the_mangled_notebook(cycle):
    checked = json.loads(command(cycle.course, "grader", "check", "submitted/cy/rnn", "--json"))
    scores = {grade_id(task["id"]): task["score"] for task in checked["tasks"]}
    assert {name: cycle.grades["cy"][name][1] for name in scores} == scores
    assert (scores["recurrence-rnn_forward"], scores["cells-gru_cell"]) == (5, 5)
    assert scores["cells-lstm_cell"] < 6
    assert "Traceback" not in cycle.log


def test_validate_fails_wrong_and_unstarted_tasks_without_the_kit(cycle):
    failed = set(re.findall(r'kit\.check\("(\w+)"\)', cycle.validated))
    assert failed == set(RIGHT) - {"rnn_forward", "rnn_parameter_count", "gru_cell", "proof"}
    assert "FAILED cells.lstm_cell" in cycle.validated
    assert "NOT STARTED memory.Reader" in cycle.validated


def test_only_what_waits_for_a_person_is_flagged(cycle):
    flagged = {student: [n for n, g in found.items() if g[2]] for student, found in cycle.grades.items()}
    assert flagged == {"ada": [], "bo": ["ex6_bound-proof"], "cy": ["ex6_bound-proof"]}
    assert "bo needs a manual grade: ex6_bound.proof" in cycle.log


def test_a_grade_is_blank_until_marked_and_the_mark_survives_a_regrade(cycle, as_folders):
    assert cycle.first_export == {"ada": "100.0", "bo": "", "cy": ""}
    assert float(cycle.second_export["cy"]) == pytest.approx(as_folders["cy"].score + 3)
    assert cycle.second_export["bo"] == ""
    assert "cy needs a manual grade" not in cycle.second_log


def test_a_mark_stays_with_the_words_that_it_was_given_for(cycle, tmp_path):
    course = shutil.copytree(cycle.course, tmp_path / "course")
    (path,) = (course / "submitted/cy/rnn").glob("*.ipynb")
    why, place = "ex2_rotation-ROTATION_EXPLANATION", ("rnn", "rnn", "cy")
    with environment(tmp_path), Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        gradebook.find_comment(why, *place).manual_comment = "Say more."
        gradebook.db.commit()
        mark(course, "rnn", "cy", why, 1)
        (course / "reports/rnn/policy.toml").write_text("explanation_points = 2\n")
        notebook = json.loads(path.read_text().replace("It turns.", "It spins."))
        notebook["cells"].append(v4.new_code_cell(RIGHT["proof"]))
        path.write_text(json.dumps(notebook))
        (path.parent / "timestamp.txt").write_text("2040-01-01 00:00:00.000000 UTC")
        nbgrader(course, "autograde", "rnn", "--force", "--student=cy")
        assert exported(course)["cy"]["score"] == ""
        found = grades(course, "rnn", "cy")
        assert (found["ex6_bound-proof"], found[why]) == ((4, 4, False), (None, 0, True))
        assert gradebook.find_comment(why, *place).manual_comment is None
        assert "Say more." not in (course / "reports/rnn/feedback/cy.html").read_text()
        mark(course, "rnn", "cy", why, 1)
        assert float(exported(course)["cy"]["score"]) == pytest.approx(float(cycle.second_export["cy"]) + 2)


def test_feedback_reaches_a_renamed_notebook_with_its_diagnosis(cycle, as_folders):
    [page] = (cycle.root / "cy/rnn/feedback").glob("*/*.html")
    wrong = next(task for task in as_folders["cy"].tasks if task.id == "cells.lstm_cell")
    assert wrong.mistake
    shown = BeautifulSoup(page.read_text(), "html.parser")
    assert wrong.account.mistake.replace("`", "") in shown.find(id="cells.lstm_cell").text
    assert "[x, h]" in shown.find(id="cells.lstm_cell").mark.text
    assert "3 / 4" in shown.find(id="ex6_bound.proof").text and "Waiting" not in shown.text
    assert "A remark &lt;script&gt;" in page.read_text()
    assert "<script>alert(1)" not in page.read_text()


def test_students_get_no_solution_and_no_hidden_test(cycle):
    released = read(cycle.course / "release/rnn/rnn.ipynb")
    parcel = re.search(r'_unpack\("(.*)"\)', cell_of(released, "kit").source)[1]
    archive = zipfile.ZipFile(io.BytesIO(base64.b64decode(parcel)))
    assert not [name for name in archive.namelist() if "hidden" in name or name.endswith(".toml")]
    assert not {f"exercises/{module}.py" for module in SOLUTIONS} & set(archive.namelist())
    page = (cycle.course / "feedback/bo/rnn/rnn.html").read_text()
    texts = [cell.source for cell in released.cells] + [html.unescape(re.sub("<[^>]*>", "", page))]
    assert not any("BEGIN SOLUTION" in cell.source or "HIDDEN" in cell.source for cell in released.cells[3:])
    stubs = "".join(solution.source() for solution in SOLUTIONS.values()) + "".join(PARTLY.values())
    secrets = {line.strip() for source in RIGHT.values() for line in source.splitlines()}
    secrets |= {
        f"def {node.name}("
        for path in (LESSON.root / "tests/hidden").glob("test_*.py")
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_")
    }
    secrets = {line for line in secrets if len(line) > 25 and line not in stubs}
    assert len(secrets) > 100
    assert [line for line in secrets if any(line in text for text in texts)] == []
    assert not list((cycle.course / "feedback").rglob("*.json"))
