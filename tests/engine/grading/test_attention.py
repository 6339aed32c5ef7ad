"""No silent zero, and no noise about plain wrong or unfinished work. Every submission here is synthetic."""

import json
import re

import pytest

from grader.grades.arithmetic import make_grade
from grader.grades.policy import Policy
from grader.grading.grader import Grader
from grader.lesson import load_lesson
from grader.release.notebook import source_notebook

from ..support.handing_in import (
    AFFINE,
    AFFINE_STUB,
    FULL,
    OTHER_CELLS,
    PROOF_STUB,
    WORK,
    Text,
    grade_files,
    in_cells,
    in_layers,
    long_but,
    make_lesson,
    notebook,
)
from ..support.small import LAYERS, VECTORS, task

WRONG = AFFINE.replace("+ b", "- b")
NO_PROOF = WORK | {"argument.py": PROOF_STUB}
WORDS = 'Doubling a row doubles its "length" too.'
BLANK = 'COSINES_EXPLANATION = r"""\n\n"""'
PARTS = '[parts.more]\nseparate = true\ntasks = ["argument"]\n'


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with Grader(make_lesson(tmp_path_factory.mktemp("small") / "lesson")) as opened:
        yield opened


@pytest.fixture
def grade(grader, tmp_path):
    return lambda files: grade_files(grader, tmp_path / "s1", files, explain=False)


def is_blank(result):
    return make_grade(result, [], Policy()).final is None


def needing(line):
    return in_layers(AFFINE.replace("    return", f"    {line}\n    return"))


# Each has what its sentence must say. The grade stays blank.
HELD = {
    "an answer in Markdown": (
        in_cells(Text(AFFINE)),
        "Cell 4 of lab.ipynb holds an answer for affine.*not a code",
    ),
    "an answer in a fence": (
        in_cells(AFFINE_STUB, Text(f"It's this (I think:\n```python\n{AFFINE}```")),
        "Cell 5 of lab.ipynb holds",
    ),
    "an answer in a cell that is switched off": (
        in_cells("%%script false\n" + AFFINE),
        "Cell 4 of lab.ipynb",
    ),
    "an answer in a text file": (
        in_layers(AFFINE_STUB) | {"code.txt": AFFINE},
        "code.txt holds an answer for affine",
    ),
    "a deleted answer": (
        in_layers(AFFINE + "del affine"),
        "layers.py, line 5 deletes it, so it was not graded",
    ),
    "an answer under the main guard": (
        in_layers("if __name__ == '__main__':\n    def affine(x, W, b): return x"),
        "affine at layers.py, line 4 is inside another block",
    ),
    "a misspelt name": (in_cells(AFFINE.replace("affine", "afine")), "afine at cell 4, line 1 may be meant"),
    "another course's homework": ({"hw3.py": "def quicksort(xs):\n    return xs\n"}, "wrong file.*hw3.py"),
    "another course's notebook": ({"lab.ipynb": notebook("print(1)")}, "wrong file.*lab.ipynb"),
    "a scanned proof": (
        NO_PROOF | {"proof.pdf": "%PDF"},
        "No answer was found for proof. It may be in proof.pdf",
    ),
    "a photo": (NO_PROOF | {"scans/IMG_0042.JPG": "x"}, "for proof. It may be in IMG_0042.JPG"),
    "a proof in Markdown": (
        {"lab.ipynb": notebook(*OTHER_CELLS[:2], AFFINE, PROOF_STUB, Text("By induction on the length."))},
        "proof is not answered in code, but the text in cell 5 of lab.ipynb",
    ),
    "a file that Python cannot read": (
        WORK | {"layers.py": LAYERS.encode("utf-16")},
        "layers.py was not read: .*It may hold affine and cosines",
    ),
    "an empty file": (WORK | {"layers.py": ""}, "layers.py was not read: it is empty"),
    "an archive that is not opened": (
        NO_PROOF | {"rest.rar": "Rar!"},
        "rest.rar was not read.*It may hold proof",
    ),
    "a dropped copy": (
        in_layers(AFFINE_STUB) | {"layers (1).py": AFFINE + "def cosines(x, y): pass"},
        r"layers \(1\).py was not graded, and has another answer for affine",
    ),
    "a data file that is too large": (
        needing("open('big.bin').close()") | {"big.bin": bytes(9 * 2**20)},
        "affine failed because it needs big.bin, which was handed in but left out: data files may hold 8 MB",
    ),
    "a helper that is left out": (
        in_layers("from tests.mine import ONE\n" + AFFINE.replace("+ b", "+ b * ONE"))
        | {"tests/mine.py": "ONE = 1"},
        "needs tests/mine.py, which was handed in but left out",
    ),
    "an empty notebook beside a good copy": (
        {"lab.ipynb": "", ".ipynb_checkpoints/lab-checkpoint.ipynb": in_cells(AFFINE)["lab.ipynb"]},
        "lab.ipynb was not read: it is empty.*lab-checkpoint.ipynb holds an answer",
    ),
    "a library that is not installed": (
        in_layers("import not_installed as lib\n" + AFFINE.replace("+ b", "+ lib.same(b)")),
        r"needs a module .* \(not_installed\)",
    ),
    "an empty proof beside a photo": (
        WORK | {"argument.py": 'def proof():\n    return ""', "proof.jpg": "x"},
        "for proof. It may be in proof.jpg",
    ),
    "a proof that points to a photo": (
        WORK | {"argument.py": 'def proof():\n    return "See the photo."', "IMG_1.jpg": "x"},
        "for proof. It may be in IMG_1.jpg",
    ),
    "nothing but a PDF": ({"work.pdf": "%PDF"}, "could not be read.*work.pdf"),
}

# These have a grade, and a person is told.
TOLD = {
    "an answer that a later cell deletes": (
        in_cells(AFFINE, "del affine"),
        "cell 5, line 1 deletes it",
        FULL,
    ),
    "a stray byte": (
        WORK | {"layers.py": ("# café\n" + LAYERS).encode("cp1252")},
        "Line 1 of layers.py is not UTF-8",
        FULL,
    ),
    "a name bound again in a module": (in_layers(AFFINE + "affine = abs"), "line 5 binds the name again", 8),
    "another copy answers otherwise": (
        in_layers(WRONG) | {"layers-1.py": AFFINE},
        "layers-1.py was not graded",
        8,
    ),
    "a document beside unanswered code": (in_layers(AFFINE_STUB) | {"report.docx": "PK"}, "report.docx", 8),
    "a file that was not handed in": (needing("open('mine.csv')"), r"needs a file .* \(mine.csv\)", 8),
    "a file that top-level code misses": (
        in_layers("T = [0]\nT[0] = int(open('one.txt').read())\n" + AFFINE.replace("+ b", "+ b * T[0]")),
        r"needs a file .* \(one.txt\)",
        8,
    ),
    "a process": (needing("__import__('subprocess').run(['true'])"), "something that grading refuses", 8),
    "a checkpoint outside its folder": (
        needing("torch.save(x, '../x.pt')"),
        "something that grading refuses",
        8,
    ),
    "a float for an index": (needing("range(len(x) / 1)"), "unless it was written for Python 2", 8),
    "much output": (needing("print('x' * 20_000_000)"), "a limit of grading", 8),
    "slow top-level code": (
        in_layers("ONE = min(1 for _ in range(10**10))\n" + AFFINE.replace("+ b", "+ b * ONE")),
        "a limit of grading",
        8,
    ),
    "slow but right": (needing("__import__('time').sleep(0.3)"), "still giving answers", None),
}

QUIET = {
    "right": WORK,
    "wrong": in_layers(WRONG),
    "unfinished": in_layers(AFFINE_STUB),
    "a missing file": {"vectors.py": VECTORS},
    "untouched": {"layers.py": AFFINE_STUB, "argument.py": PROOF_STUB},
    "a syntax error": in_layers(AFFINE.replace("x @", "(x @")),
    "a misspelt variable": in_layers(AFFINE.replace("W.T", "w.T")),
    "an endless loop": needing("while True: pass"),
    "an unused import that fails": in_layers("import not_installed\n" + WRONG),
    "a PDF beside finished work": WORK | {"proof.pdf": "%PDF"},
    "plots and paperwork": NO_PROOF | {"loss.png": "", "README.md": "Hello", "requirements.txt": "torch"},
    "an identical copy": in_layers(WRONG) | {"old/layers.py": in_layers(WRONG)["layers.py"] + "# old"},
    "a large file that nothing opens": in_layers(WRONG) | {"model.pt": bytes(9 * 2**20)},
    "notes in Markdown": in_cells(Text("I have no idea how this goes."), AFFINE_STUB, Text(AFFINE_STUB)),
    "a stale saved copy": in_cells(WRONG) | {".ipynb_checkpoints/lab-checkpoint.ipynb": notebook(AFFINE)},
}


@pytest.mark.parametrize(
    "case",
    long_but(
        HELD,
        "an answer in Markdown",
        "a deleted answer",
        "another course's homework",
        "a scanned proof",
        "an empty proof beside a photo",
        "a library that is not installed",
        "a dropped copy",
        "a data file that is too large",
        "a helper that is left out",
        "an empty notebook beside a good copy",
    ),
)
def test_work_that_was_not_graded_is_named_and_holds_the_grade(grade, case):
    files, pattern = HELD[case]
    result = grade(files)
    assert re.search(pattern, " ".join(result.attention))
    assert is_blank(result)


@pytest.mark.parametrize(
    "case",
    long_but(
        TOLD,
        "an answer that a later cell deletes",
        "a stray byte",
        "a process",
    ),
)
def test_a_person_is_told(grade, case):
    files, pattern, score = TOLD[case]
    result = grade(files)
    [sentence] = result.attention
    assert re.search(pattern, sentence)
    assert not is_blank(result)
    assert result.score == score if score else result.score < FULL


@pytest.mark.parametrize(
    "case", long_but(QUIET, "wrong", "unfinished", "untouched", "a syntax error", "plots and paperwork")
)
def test_plain_work_needs_nobody(grade, case):
    result = grade(QUIET[case])
    assert (result.attention, is_blank(result)) == ([], False)


def test_only_the_task_in_doubt_is_held_and_its_attachment_is_kept(grade):
    result = grade(HELD["a scanned proof"][0] | {"layers.py": in_layers(AFFINE_STUB)["layers.py"]})
    assert [task(result, name).status for name in ("proof", "affine")] == ["needs_review", "not_started"]
    assert (task(result, "proof").message, result.attachments) == (result.attention[0], ["proof.pdf"])


@pytest.mark.parametrize(
    "files",
    [
        pytest.param(in_layers(AFFINE + f'COSINES_EXPLANATION = "{WORDS}"'), id="a stray quote in a module"),
        pytest.param(
            in_cells(AFFINE, f'COSINES_EXPLANATION = r"""\n{WORDS}""""'), id="a stray quote in a cell"
        ),
        pytest.param(in_cells(AFFINE, f"{BLANK}\n{WORDS}"), id="outside the quotes"),
        pytest.param(
            in_cells(AFFINE, Text(BLANK.replace("\n\n", f"\n{WORDS}\n"))), id="its cell made Markdown"
        ),
        pytest.param(in_cells(AFFINE, BLANK, Text(WORDS)), id="in a Markdown cell below"),
        pytest.param(in_cells(AFFINE, Text(WORDS), BLANK), id="in a Markdown cell above"),
    ],
)
def test_an_explanation_in_the_wrong_form_is_recovered(grade, files):
    result = grade(files)
    [sentence], [explanation] = result.attention, result.explanations
    assert (sentence.split()[0], explanation.text, result.score) == ("COSINES_EXPLANATION", WORDS, FULL)


def test_the_released_notebooks_own_text_is_nobodys_answer(grader, grade):
    released = source_notebook(grader.suite)
    proof = next(cell for cell in released.cells if cell.source.startswith("def proof"))
    proof.source = PROOF_STUB
    result = grade({"lab.ipynb": json.dumps(released)})
    assert (result.score, result.attention, result.load_notes) == (FULL - 1, [], [])


def test_work_for_another_part_says_how_to_grade_it(tmp_path):
    root = make_lesson(tmp_path / "lesson", PARTS).root
    with Grader(load_lesson(root)) as grader:
        result = grade_files(grader, tmp_path / "s1", {"argument.py": WORK["argument.py"]})
        assert result.attention == [
            "This looks like work for the part more, which is graded with --part more."
        ]
        assert is_blank(result)
        assert grade_files(grader, tmp_path / "s2", WORK).attention == []


def test_harmless_notes_are_folded_into_one_line(grade):
    scratch = [f"plot(run_{number})" for number in range(94)]
    needed, folded = grade(in_cells("ONE = 1 / 0", AFFINE.replace("+ b", "+ b * ONE"), *scratch)).load_notes
    assert needed.startswith("Skipped cell 4 (`ONE = 1 / 0`), line 1: it raised ZeroDivisionError")
    assert folded.startswith(
        "Skipped 94 top-level statements that no failed task uses: cell 6 (`plot(run_0)`)"
    )


def test_a_hidden_input_cannot_be_carried_out_in_a_files_name(grade):
    [sentence] = grade(needing("open(f'{x.sum().item():.6f}')")).attention
    assert not re.search(r"\d", sentence)
