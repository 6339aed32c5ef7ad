"""The students' folder. In sight are the README, the exercises and the test files, and the rest is hidden."""

import ast
import json
import re
from itertools import takewhile
from pathlib import Path

from ..errors import InputError
from ..grading.suite import Suite
from ..kit.checks.ordinary.checks import OTHER_TASKS
from ..kit.loader.files import RECORD, RUN_BUTTON
from ..kit.loader.outline import PACKAGE
from ..lesson import PACKAGE_DIR, Lesson, read_text
from ..lesson.hidden import TEST_FILE, handed_out, without_hidden
from .prose import read_practice
from .recordings import recordings
from .stubs import stub_files, without_dropped_rows

# Inside tests/, because a copy made with `*` would miss a hidden folder at the top.
HIDDEN = ".kit"
_PLAIN = """\
# {title}

Start with `exercises/{first}`, and write the code that is missing there.
You need Python 3.10 or later, and `pip install torch numpy pytest{more}`.

| file | task | points |
|---|---|---|
{rows}

The tasks are worth {total:g} points in all.{notes}

Run these commands in this folder:

```sh
pytest                # check every task
pytest --task NAME    # check one task
pytest --hint         # get a hint, if the task has one
pytest --hand-in      # check the work as the grader will load it, and write hand-in.zip
```
"""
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
addopts = --assert=plain -p no:warnings -p no:hypothesispytest
console_output_style = classic
"""
_INIT = f'''"""The checks. What they import is kept out of your way, in the hidden folder {HIDDEN}."""

from pathlib import Path

__path__.append(str(Path(__file__).with_name("{HIDDEN}")))
if not Path(__path__[-1]).is_dir():
    raise SystemExit("The hidden folder tests/{HIDDEN} is missing. Copy tests/ from the handout again.")
'''
_OTHER_TASKS = '''"""pytest lists here the tasks whose tests stand in a notebook, or are all hidden."""\n'''
_TAKE_WORK = "from .kit.runner.updating import main\n\nmain()\n"
_RUN_BUTTON = f"import {PACKAGE}  # This line lets your editor's Run button work."
_KIT_IMPORT = re.compile(r"^(\s*)from grader\.kit\b", re.MULTILINE)
_OTHER_IMPORT = re.compile(r"^\s*(from|import) +(grader|solutions|\S*\.hidden)\b", re.MULTILINE)


def record(lesson: Lesson) -> dict[str, object]:
    """What a hand-in says of the assignment that it was written for."""
    points = {task.id: task.points for task in lesson.tasks}
    return {"format": 1, "lesson": lesson.name, "part": lesson.part, "points": points}


def test_files(suite: Suite) -> dict[str, bytes]:
    """Return the package of public tests, by path within it. It works under any name."""
    lesson, files, ordinary = suite.lesson, dict[str, bytes](), {}
    for path in suite.public_files():
        name = path.relative_to(lesson.root / "tests/public").as_posix()
        content = handed_out(path.read_bytes(), path)
        files[name] = _standalone(path, content, name.count("/") + 1) if path.suffix == ".py" else content
    if suite.tests:
        ordinary = {"files": sorted(files.keys() - {"__init__.py"}), **suite.tests.public_layout()}
    with_checks = sorted(name for name in files if TEST_FILE.fullmatch(name.rpartition("/")[2]))
    native = [name for name in with_checks if re.fullmatch(r"test_\w+\.py", name) and b".kit" in files[name]]
    if suite.tests and (lesson.notebooks or not all(suite.checks["public"].values())):
        files[OTHER_TASKS] = _OTHER_TASKS.encode()
        with_checks.append(OTHER_TASKS)
    # A helper may open a data file beside it, so then everything stays where its author put it.
    in_sight = with_checks if all(name.endswith(".py") for name in files) else list(files)
    # pytest would load a conftest.py before the student's modules can be imported.
    shown = {name: files.pop(name) for name in in_sight if not name.endswith("conftest.py")}
    init = files.pop("__init__.py", b"") + shown.pop("__init__.py", b"")
    about = {
        "record": record(lesson),
        "test files": [name.removesuffix(".py") for name in (native if ordinary else with_checks)],
        "ordinary": ordinary,
        "data": sorted(suite.data),
        "given": sorted(suite.given),
        "prelude": suite.prelude,
        "tables": {item.module: item.table for item in lesson.explanations if item.table},
        "practice": read_practice(lesson),
    }
    files["recorded/handout.json"] = json.dumps(about, indent=1).encode()
    files |= {f"recorded/{name}": content for name, content in recordings(suite).items()}
    for path in sorted((PACKAGE_DIR / "kit").rglob("*.py")):
        files[path.relative_to(PACKAGE_DIR).as_posix()] = path.read_bytes()
    hidden = {f"{HIDDEN}/{name}": content for name, content in files.items()}
    return {"__init__.py": _INIT.encode() + init, **shown, **hidden}


def folder_files(suite: Suite) -> dict[str, bytes]:
    stubs = stub_files(suite.lesson)
    for name in (f"{module}.py" for module in suite.solutions if "/" not in module):
        if name in stubs and not (suite.lesson.root / "starter" / name).exists():
            stubs[name] = _runnable(stubs[name].decode()).encode()
    return {
        "README.md": _readme(suite).encode(),
        "conftest.py": _CONFTEST.encode(),
        "pytest.ini": _PYTEST_INI.encode(),
        RUN_BUTTON: (PACKAGE_DIR / "kit/runner/run_button.py").read_bytes(),
        f"{PACKAGE}/{RECORD}": json.dumps(record(suite.lesson), indent=1).encode(),
        f"tests/{HIDDEN}/take_work.py": _TAKE_WORK.encode(),
        **{f"{PACKAGE}/{name}": content for name, content in stubs.items()},
        **{f"tests/{name}": content for name, content in test_files(suite).items()},
    }


def _readme(suite: Suite) -> str:
    """The author's own, or else one made from the tasks."""
    lesson = suite.lesson
    if (path := lesson.prose("handout")).is_file():
        return without_dropped_rows(without_hidden(read_text(path), path), suite.selection)
    notes = ""
    if repairs := [f"`{task.name}`" for task in lesson.tasks if task.planted]:
        notes += f"\n\nThese are written for you, but with a fault to find and mend: {', '.join(repairs)}."
    if carried := [f"`{task.name}` in `{task.module}.py`" for task in lesson.carried]:
        notes += f"\n\nFirst copy in your earlier answers, which earn no points here: {', '.join(carried)}."
    if helpers := [f"`{id}`" for id in lesson.helpers if "._" not in id]:
        notes += f"\n\nThe tasks also need these, which are yours to write: {', '.join(helpers)}."
    if (path := lesson.prose("intro")).is_file() and (lesson.root / "starter").is_dir():
        notes += "\n\n" + without_hidden(read_text(path), path).strip()
    tests = b"".join(suite.tests.files["public"].values()) if suite.tests else b""
    rows = (
        f"| `{lesson.label_of(task.module)}` | `{task.name}` | {task.points:g} |" for task in lesson.tasks
    )
    return _PLAIN.format(
        title=lesson.title,
        first=lesson.label_of(lesson.modules[0]),
        more=" hypothesis" * (b"hypothesis" in tests),
        rows="\n".join(rows),
        total=lesson.max_score,
        notes=notes,
    )


def _runnable(text: str) -> str:
    """Add the Run button's line, above the first statement that may import another exercise."""
    body = ast.parse(text).body
    opening = takewhile(lambda node: isinstance(node, ast.Expr) or "__future__" in ast.dump(node), body)
    lines, end = text.split("\n"), max((node.end_lineno or 0 for node in opening), default=0)
    below = "\n".join(lines[end:]).lstrip("\n")
    gap = "\n" if below.startswith(("import ", "from ")) else "\n\n"
    return "\n".join([*lines[:end], "", _RUN_BUTTON + gap + below]).lstrip("\n")


def _standalone(path: Path, content: bytes, depth: int) -> bytes:
    """Point a test's imports at the copy of the kit that goes out with it."""
    text = _KIT_IMPORT.sub(rf"\1from {'.' * depth}kit", content.decode("utf-8-sig"))
    if found := _OTHER_IMPORT.search(text):
        line = text.count("\n", 0, found.end()) + 1
        raise InputError(f"{path}:{line}: students will not have {found[2]}. Import grader.kit.api only.")
    return text.encode()
