"""Writing hand-in.zip, and checking the work from that zip alone, in a Python of its own."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..loader import files
from ..loader.cells import named_pieces
from ..loader.outline import NOTEBOOK, PACKAGE
from ..loader.statements import all_statements, parse
from ..loader.text import printable, shorten
from ..loader.work import Options
from . import screen
from .local import EXERCISES, TESTS, LocalRunner, Refusal, no_breakpoints, recorded

_LISTED = 20
_FINDINGS = TESTS / "findings.json"
# What every grader has, beside the standard library.
_INSTALLED = {"torch", "numpy", "matplotlib", "tqdm", "IPython", "ipywidgets", "__main__", PACKAGE}


def hand_in(
    runner: LocalRunner,
    root: Path,
    notebook: str = "",
    beside: Sequence[str] = (),
    unsaved: Sequence[str] = (),
) -> tuple[str, bool]:
    """Zip a folder, or a notebook and some files. Return what to say, and whether all work counts."""
    tables = {table: module for module, table in recorded("tables").items()}
    # An editor's Run button may start an experiment inside the package.
    ran = [t for t in tables if (root / t).is_file() or (root / PACKAGE / t).is_file()]
    paths = [*beside, *(t for t in ran if (root / t).is_file())] if notebook else list(files.own_files(root))
    code = [*(text for _, text in _pieces(runner.sources)), *recorded("ordinary").get("modules", [])]
    left_out = files.left_out(root, paths, "\n".join(code))
    for name in recorded("ordinary").get("notebooks", {}).values():
        left_out.pop(f"{PACKAGE}/{name}", None)
    names = [name for name in dict.fromkeys([notebook, *paths]) if name and name not in left_out]
    try:
        with zipfile.ZipFile(root / files.ZIP, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name in names:
                archive.write(root / name, name)
            archive.writestr(files.RECORD, json.dumps(recorded("record")))
    except OSError as error:
        raise Refusal(f"{files.ZIP} could not be written: {error}") from None
    found = _examine_apart(root / files.ZIP, notebook)
    losses = [*unsaved, *found["losses"]]
    with no_breakpoints():
        losses += [
            f"{task.name} works here, but not from the zip.\n{found['unfinished'][task.name]}"
            for task in runner.tasks
            if task.name in found["unfinished"] and runner.verdict(task).standing in ("passed", "answered")
        ]
    last = {task.module: task.name for task in runner.tasks}
    how = "The experiment above {task}" if notebook else "python -m exercises.{module}"
    sections = {
        "Skipped or in doubt when your work is loaded:": found["notes"],
        "Left out of the zip:": [f"{path}: {why}." for path, why in left_out.items()],
        "Not written yet:": found["empty"],
        "Experiments that were never run, so your marker will see no table of yours:": [
            how.format(module=module, task=last[module])
            for table, module in tables.items()
            if table not in ran
        ],
        "WOULD NOT COUNT. Mend this, and check again:": losses,
    }
    lines = [*found["overview"], ""]
    for heading, items in sections.items():
        shown = items[:_LISTED] + [f"... and {len(items) - _LISTED} more."] * (len(items) > _LISTED)
        lines += [heading, *("  " + item.replace("\n", "\n  ") for item in shown), ""] * bool(items)
    others = (name for name in names if not (name.startswith(f"{PACKAGE}/") and name.endswith(".py")))
    held = dict.fromkeys(re.sub(rf"^(?!{PACKAGE}/)(.*?/).*", r"\1", name) for name in others)
    said = ", ".join([f"the code in {PACKAGE}/"] * (not notebook) + list(held))
    lines.append(f"Wrote {files.ZIP}, which holds {shorten(said, 300)}.")
    lines += [] if losses else ["Upload it. If you change anything, run this check again first."]
    return printable("\n".join(lines)), not losses


def _examine_apart(archive: Path, notebook: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="hand-in-") as place:
        kit, work = Path(place, "kit"), Path(place, "work")
        shutil.copytree(TESTS, kit / TESTS.name)
        if notebook:
            # The files that the lesson gives, which the grader has too.
            shutil.copytree(EXERCISES, work / PACKAGE)
        shutil.unpack_archive(archive, work)
        run = subprocess.run(
            [sys.executable, "-m", __name__, notebook],
            cwd=work,
            env=os.environ | {"PYTHONPATH": str(kit), "PYTHONBREAKPOINT": "0", "MPLBACKEND": "Agg"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if not (findings := kit / TESTS.name / _FINDINGS.name).is_file():
            cause = run.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise Refusal(
                f"Wrote {files.ZIP}, but Python ended while it ran your work from there "
                f"({printable(cause) or f'status {run.returncode}'}). Mend that before you upload it."
            )
        return json.loads(findings.read_bytes())


def _examine(notebook: str) -> dict[str, Any]:
    """Load the unpacked hand-in in the working folder, as grading does."""
    folder = Path(PACKAGE).resolve()
    sources = files.read_sources(folder)
    if notebook:
        sources[NOTEBOOK] = named_pieces(json.loads(Path(notebook).read_bytes())["cells"])
    runner = LocalRunner(sources, Options(recorded("prelude"), folder=folder))
    work, tasks = runner.work, runner.tasks
    unfinished = [task for task in tasks if task.points and not runner.verdict(task).holds]
    slips = {task.name: slip for task in unfinished if (slip := runner.slip(task))}
    losses = [slip if slip.startswith(name) else f"{name}: {slip}" for name, slip in slips.items()]
    empty = []
    for name, home in {name: task.module for task in tasks for name in task.explanations}.items():
        if work.text(home, name):
            continue
        if garbled := work.garbled_text(home, name):
            losses.append(f"{name} in {garbled[0]} is not a whole string. Look for a stray quote.")
        else:
            empty.append(f"{name} is empty.")
    notes = [note for note in map(str, work.notes()) if note not in slips.values()]
    accounts = {t.name: screen.account(t, runner.verdict(t)) for t in unfinished if t.name not in slips}
    return {
        "overview": screen.overview(runner, tasks),
        "unfinished": accounts,
        "empty": empty,
        "notes": [*notes, *dict.fromkeys(_libraries(sources))],
        "losses": losses,
    }


def _pieces(sources: files.Sources) -> list[tuple[str, str]]:
    return [piece for module in sources if module not in recorded("given") for piece in sources[module]]


def _libraries(sources: files.Sources) -> Iterator[str]:
    known = {*_INSTALLED, *sys.stdlib_module_names, *(module.partition(".")[0] for module in sources)}
    for label, text in _pieces(sources):
        for node in (node for item in parse(label, "", text)[0] for node in all_statements(item.node)):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module or ""] if isinstance(node, ast.ImportFrom) and not node.level else []
            for name in sorted({name.partition(".")[0] for name in names} - known):
                yield f"{label} imports {name}, which the grader may lack. Do not let a task rely on it."


if __name__ == "__main__":
    _FINDINGS.write_text(json.dumps(_examine(sys.argv[1])), encoding="utf-8")
