"""The students' folder: stubs, public tests and the handout."""

import re
from pathlib import Path

from ..errors import InputError
from ..grading.suite import Suite
from ..lesson import PACKAGE_DIR, read_text
from .recordings import recordings
from .stubs import stub_files, without_dropped_rows

_CONFTEST = '''"""Connects pytest to the checks in tests/. There is nothing to fill in here."""

import gc

# Collecting garbage while torch is imported only slows every run down.
gc.disable()
import torch  # noqa: E402, F401

gc.freeze()
gc.enable()

pytest_plugins = ["tests.kit.runner.plugin"]
'''
_PYTEST_INI = """[pytest]
testpaths = tests
addopts = -qq --assert=plain -p no:cacheprovider -p no:warnings
console_output_style = classic
"""
_KIT_IMPORT = re.compile(r"^(\s*)from grader\.kit\b", re.MULTILINE)
_OTHER_IMPORT = re.compile(r"^\s*(from|import) +(grader|solutions|hypothesis|\S*\.hidden)\b", re.MULTILINE)


def test_files(suite: Suite) -> dict[str, bytes]:
    """Return the package of public tests, by path within it. It works under any name."""
    files = {"__init__.py": b""}
    for path in suite.lesson.files("tests/public"):
        name = path.relative_to(suite.lesson.root / "tests/public")
        files[name.as_posix()] = (
            _standalone(path, len(name.parts)) if path.suffix == ".py" else path.read_bytes()
        )
    for path in sorted((PACKAGE_DIR / "kit").rglob("*.py")):
        files[path.relative_to(PACKAGE_DIR).as_posix()] = path.read_bytes()
    return files | {f"recorded/{name}": content for name, content in recordings(suite).items()}


def folder_files(suite: Suite) -> dict[str, bytes]:
    handout = suite.lesson.root / "prose/handout.md"
    if not handout.is_file():
        raise InputError(f"{handout} is missing. It becomes the students' README.md.")
    return {
        "README.md": without_dropped_rows(read_text(handout), suite.selection).encode(),
        "conftest.py": _CONFTEST.encode(),
        "pytest.ini": _PYTEST_INI.encode(),
        **{f"exercises/{name}": content for name, content in stub_files(suite.lesson).items()},
        **{f"tests/{name}": content for name, content in test_files(suite).items()},
    }


def _standalone(path: Path, depth: int) -> bytes:
    """Point a test's imports at the copy of the kit that goes out with it."""
    text = _KIT_IMPORT.sub(rf"\1from {'.' * depth}kit", read_text(path))
    if found := _OTHER_IMPORT.search(text):
        line = text.count("\n", 0, found.end()) + 1
        raise InputError(
            f"{path}:{line}: students will not have {found[2]}. Import from grader.kit.api only."
        )
    return text.encode()
