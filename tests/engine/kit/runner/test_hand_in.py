"""`pytest --hand-in` in a released folder."""

import shutil
import zipfile

from grader.intake import read_submission
from grader.kit.loader.files import DATA_BYTES

SCALED = "return (x * x).sum(1).sqrt() * float(Path(__file__).with_name({!r}).read_text()[0])"


def test_the_zip_holds_what_the_grader_takes_and_the_rest_is_listed(folder, suite):
    folder.answer("vectors.row_lengths", "from pathlib import Path", SCALED.format("one.txt"))
    folder.answer("layers.affine", "from helper import product", "return product(x, W) + b")
    folder.edit("layers", "import torch\n", "import torch\nimport pandas\n")
    (folder.path / "exercises/one.txt").write_text("1")
    (folder.path / "helper.py").write_text("def product(x, W):\n    return x @ W.T\n")
    (folder.path / "exercises/layers (1).py").write_text("")
    shutil.copytree(folder.path / "exercises", folder.path / "spare", ignore=shutil.ignore_patterns("*.txt"))
    (folder.path / "first try.zip").write_text("")
    (folder.path / "scan.pdf").write_bytes(bytes(DATA_BYTES + 1))
    status, screen = folder.pytest("--hand-in")
    assert status == 0, screen
    for line in (
        "Tasks: 2 passed, 2 not started",
        "Grading runs further checks",
        "Skipped layers.py, line 5: it raised ModuleNotFoundError",
        "layers.py imports pandas, which the grader may lack",
        "exercises/layers (1).py: Python cannot import it under this name",
        "spare/layers.py: your code imports nothing from that folder",
        "first try.zip: it is a zip that your code does not open",
        "COSINES_EXPLANATION is empty",
        "Wrote hand-in.zip, which holds the code in exercises/, helper.py, scan.pdf, exercises/one.txt.",
        "Upload it.",
    ):
        assert line in screen
    taken = read_submission(folder.path / "hand-in.zip", suite.lesson)
    assert {"vectors", "layers", "helper"} <= set(taken.modules) and set(taken.files) == {"one.txt"}
    assert "exercises" not in taken.modules and "scan.pdf" in taken.attachments
    assert not any(
        name.startswith("tests") for name in zipfile.ZipFile(folder.path / "hand-in.zip").namelist()
    )


def test_work_that_would_not_count_is_named(folder):
    folder.answer("vectors.row_lengths", "from pathlib import Path", SCALED.format("big.txt"))
    (folder.path / "exercises/big.txt").write_text("1" * (DATA_BYTES + 1))
    folder.answer("layers.affine", "return x @ W.T + b").edit("layers", "def affine", "def Affine")
    folder.answer("vectors.unit_rows", "return x /")
    folder.edit("layers", 'COSINES_EXPLANATION = ""', 'COSINES_EXPLANATION = "Both "grow" alike."')
    status, screen = folder.pytest("--hand-in")
    assert status == 1
    assert "exercises/big.txt: data files may hold 8 MB" in screen
    losses = screen.partition("WOULD NOT COUNT")[2]
    assert "row_lengths works here, but not from the zip" in losses and "FileNotFoundError" in losses
    assert "affine is not answered, but Affine at layers.py" in losses
    assert "unit_rows: Syntax error in vectors.py" in losses
    assert "COSINES_EXPLANATION in layers.py is not a whole string" in losses
    assert "Upload it" not in screen
