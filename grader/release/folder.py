"""The students' folder: stubs, public tests and the handout."""

import ast
import json
import re
from itertools import takewhile
from pathlib import Path

from ..errors import InputError
from ..grading.suite import Suite
from ..lesson import PACKAGE_DIR, read_text
from .handout import handout_text
from .recordings import recordings
from .stubs import stub_files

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
addopts = --assert=plain -p no:warnings
console_output_style = classic
"""
_TAKE_WORK = '''"""Copies your work from an older folder into this one."""

from .kit.runner.updating import main

if __name__ == "__main__":
    main()
'''
_FOR_NOTEBOOKS = "kit/runner/notebook"
_RUN_FILE = "kit/runner/run_file.py"
_RUN_BUTTON = """\
if __name__ == "__main__" and not __package__ and "__file__" in globals():
    __import__("run_file").run(__file__)  # This lets an editor's Run button work.
"""
_KIT_IMPORT = re.compile(r"^(\s*)from grader\.kit\b", re.MULTILINE)
_OTHER_IMPORT = re.compile(r"^\s*(from|import) +(grader|solutions|hypothesis|\S*\.hidden)\b", re.MULTILINE)


def test_files(suite: Suite) -> dict[str, bytes]:
    """Return the package of public tests, by path within it. It works under any name."""
    files = {"__init__.py": b""}
    for path in suite.public_files():
        name = path.relative_to(suite.lesson.root / "tests/public")
        files[name.as_posix()] = (
            _standalone(path, len(name.parts)) if path.suffix == ".py" else path.read_bytes()
        )
    with_checks = sorted(name.removesuffix(".py") for name in files if re.fullmatch(r"test_\w+\.py", name))
    files["recorded/test-files.json"] = json.dumps(with_checks).encode()
    files["recorded/given.json"] = json.dumps(sorted(suite.given)).encode()
    for path in sorted((PACKAGE_DIR / "kit").rglob("*.py")):
        if (inner := path.relative_to(PACKAGE_DIR).as_posix()) != _RUN_FILE:
            files[inner] = path.read_bytes()
    return files | {f"recorded/{name}": content for name, content in recordings(suite).items()}


def folder_files(suite: Suite) -> dict[str, bytes]:
    return {
        "README.md": handout_text(suite.lesson, suite.selection).encode(),
        "conftest.py": _CONFTEST.encode(),
        "pytest.ini": _PYTEST_INI.encode(),
        "tests/take_work.py": _TAKE_WORK.encode(),
        **{f"exercises/{name}": content for name, content in _runnable_stubs(suite).items()},
        **{
            f"tests/{name}": content
            for name, content in test_files(suite).items()
            if not name.startswith(_FOR_NOTEBOOKS)
        },
    }


def _runnable_stubs(suite: Suite) -> dict[str, bytes]:
    """Run as a script, a file could not import the others, so it starts again as a module."""
    files = stub_files(suite.lesson)
    for name in (f"{module}.py" for module in suite.solutions):
        text = files[name].decode()
        # Under the docstring and any import from __future__, which have to come first.
        opening = list(takewhile(_comes_first, ast.parse(text).body))
        lines, end = text.split("\n"), opening[-1].end_lineno if opening else 0
        parts = ["\n".join(lines[:end]) + "\n" * bool(end), _RUN_BUTTON, "\n".join(lines[end:]).lstrip("\n")]
        files[name] = "\n".join(filter(None, parts)).encode()
    return files | {Path(_RUN_FILE).name: (PACKAGE_DIR / _RUN_FILE).read_bytes()}


def _comes_first(node: ast.stmt) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or (isinstance(node, ast.ImportFrom) and node.module == "__future__")


def _standalone(path: Path, depth: int) -> bytes:
    """Point a test's imports at the copy of the kit that goes out with it."""
    text = _KIT_IMPORT.sub(rf"\1from {'.' * depth}kit", read_text(path))
    if found := _OTHER_IMPORT.search(text):
        line = text.count("\n", 0, found.end()) + 1
        raise InputError(
            f"{path}:{line}: students will not have {found[2]}. Import from grader.kit.api only."
        )
    return text.encode()
