"""Writing hand-in.zip, and checking the work from that zip alone."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from ..loader.files import KIT_FILES, read_folder
from ..loader.outline import PACKAGE
from ..loader.text import printable, shorten
from .as_graded import FINDINGS, Findings
from .local import EXERCISES, TESTS, LocalRunner, Refusal, no_breakpoints

ZIP = "hand-in.zip"
_LISTED = 20


def hand_in_folder(runner: LocalRunner) -> tuple[str, bool]:
    root, folder = EXERCISES.parent, read_folder(EXERCISES)
    modules = [f"{module.replace('.', '/')}.py" for module in folder.sources]
    paths = [EXERCISES / name if (EXERCISES / name).is_file() else root / name for name in modules]
    paths += folder.files.values()
    known = {*paths, *(path for path, _ in folder.left_out)}
    passed_over = [
        path for home in (EXERCISES, root) for path in sorted(home.glob("*.*py*")) if path not in known
    ]
    reasons = {
        ".py": "Python cannot import it under this name",
        ".ipynb": "this hand-in is the folder's files",
    }
    left_out = folder.left_out + [
        (path, reasons[path.suffix])
        for path in passed_over
        if path.suffix in reasons and path.name not in KIT_FILES
    ]
    return hand_in(runner, root, paths, left_out, None)


def hand_in(
    runner: LocalRunner, root: Path, paths: list[Path], left_out: list[tuple[Path, str]], notebook: str | None
) -> tuple[str, bool]:
    """Zip these files. Return what to tell the student, and whether all their work would count."""
    names = [path.relative_to(root).as_posix() for path in paths]
    try:
        with zipfile.ZipFile(root / ZIP, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for path, name in zip(paths, names, strict=True):
                archive.write(path, name)
    except OSError as error:
        raise Refusal(f"{ZIP} could not be written: {error}") from None
    found = _examine(root / ZIP, notebook)
    with no_breakpoints():
        losses = [*found.losses, *_lost_on_the_way(runner, found, bool(notebook))]
    empty = [f"{name} is empty." for name, text in found.explanations.items() if not text.strip()]
    sections = {
        "Skipped or in doubt when your work is loaded:": found.notes,
        "Left out of the zip:": [f"{path.relative_to(root).as_posix()}: {why}." for path, why in left_out],
        "Not written yet:": empty,
        "WOULD NOT COUNT. Mend this, and check again:": losses,
    }
    lines = [*found.overview, ""]
    for heading, items in sections.items():
        shown = items[:_LISTED] + [f"... and {len(items) - _LISTED} more."] * (len(items) > _LISTED)
        lines += [heading, *("  " + item.replace("\n", "\n  ") for item in shown), ""] * bool(items)
    others = [name for name in names if not re.fullmatch(rf"{PACKAGE}/.*\.py", name)]
    held = ([] if notebook else [f"the code in {PACKAGE}/"]) + others
    lines.append(f"Wrote {ZIP}, which holds {shorten(', '.join(held), 300)}.")
    lines += [] if losses else ["Upload it. If you change anything, run this check again first."]
    return printable("\n".join(lines)), not losses


def _examine(archive: Path, notebook: str | None) -> Findings:
    with tempfile.TemporaryDirectory(prefix="hand-in-") as place:
        kit, work = Path(place, "kit"), Path(place, "work")
        shutil.copytree(TESTS, kit / TESTS.name)
        if notebook:
            # The files that the lesson gives, which the grader has too.
            shutil.copytree(EXERCISES, work / PACKAGE)
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(work)
        run = subprocess.run(
            [sys.executable, "-m", f"{__package__}.as_graded", *filter(None, [notebook])],
            cwd=work,
            env=os.environ | {"PYTHONPATH": str(kit), "PYTHONBREAKPOINT": "0", "MPLBACKEND": "Agg"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if not (findings := kit / TESTS.name / FINDINGS).is_file():
            cause = run.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise Refusal(
                f"Wrote {ZIP}, but Python ended while it ran your work from there "
                f"({printable(cause) or f'status {run.returncode}'}). Mend that before you upload it."
            )
        return Findings(**json.loads(findings.read_bytes()))


def _lost_on_the_way(runner: LocalRunner, found: Findings, is_notebook: bool) -> Iterator[str]:
    """What is there as the student works, and not in the zip."""
    advice = " Is the notebook saved, with every cell that this needs?" * is_notebook
    for task in runner.tasks:
        if task.name in found.unfinished and runner.verdict(task).standing == "passed":
            yield f"{task.name} passes here, but not from the zip.{advice}\n{found.unfinished[task.name]}"
    for module, name in dict.fromkeys((t.module, name) for t in runner.tasks for name in t.explanations):
        if (text := runner.work.text(module, name).strip()) and text != found.explanations[name].strip():
            yield f"{name} reads differently in the zip.{advice}"
