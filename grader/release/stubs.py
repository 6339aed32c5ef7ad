"""Stubs: the solutions with their marked regions cut out."""

import os
import re
import textwrap
from pathlib import Path

from ..lesson import Lesson, read_text
from ..lesson.hidden import handed_out, without_hidden
from ..lesson.notebooks import handout_of
from ..lesson.selection import Selection, select
from ..lesson.solutions import Solution


def read_solutions(lesson: Lesson) -> dict[str, Solution]:
    """Return the modules that students get, with those that hold only supplied code, in the order of work."""
    return select(lesson).solutions


def stub_files(lesson: Lesson) -> dict[str, bytes]:
    """Return the students' `exercises` package, by path within it."""
    folder = lesson.root / "solutions"
    files = {
        path.relative_to(folder).as_posix(): handed_out(path.read_bytes(), path)
        for path in lesson.given_files()
    }
    for module, solution in read_solutions(lesson).items():
        name = lesson.label_of(module)
        text = "" if solution.is_notebook else without_hidden(solution.source(), folder / name)
        files[name] = handout_of(folder / name) if solution.is_notebook else text.encode()
    return {"__init__.py": b""} | files


def stale_stubs(lesson: Lesson) -> list[str]:
    """Return the files in exercises/ that differ from what the solutions give."""
    folder = lesson.root / "exercises"
    present = {path.relative_to(folder).as_posix(): path.read_bytes() for path in lesson.files("exercises")}
    wanted = stub_files(lesson)
    return sorted(
        name
        for name in {*present, *wanted}
        if name not in present
        or name not in wanted
        or present[name].splitlines() != wanted[name].splitlines()
    )


def left_out_notes(selection: Selection) -> list[str]:
    """Say what lesson.toml leaves out, so that a forgotten entry does not pass unseen."""
    forgotten = [task_id for task_id in selection.dropped if task_id not in selection.elsewhere]
    groups = {
        "Not in lesson.toml, and handed out as working code": selection.supplied,
        "Not in lesson.toml, and not handed out": forgotten,
        "From another part, and handed out as stubs for students to copy in": selection.carried,
    }
    notes = []
    for fate, ids in groups.items():
        whole = [
            module
            for module, solution in selection.written.items()
            if solution.spans and all(f"{module}.{name}" in ids for name in solution.spans)
        ]
        names = [f"{module}.*" for module in whole] + [id for id in ids if id.partition(".")[0] not in whole]
        if names:
            note = f"{fate}: {', '.join(names)}."
            notes.append(textwrap.fill(note, 100, subsequent_indent="  "))
    return notes


def without_dropped_rows(markdown: str, selection: Selection) -> str:
    """Remove each table row that is headed by a file which students do not get."""
    gone = [f"{module}.py" for module in selection.written if module not in selection.solutions]
    return "".join(
        line
        for line in markdown.splitlines(keepends=True)
        if not (line.startswith("|") and line.split("|")[1].strip(" `") in gone)
    )


def stale_mentions(lesson: Lesson, selection: Selection) -> list[str]:
    """Point to the words that students will read about something they do not get."""
    names = [task_id.partition(".")[2] for task_id in selection.dropped]
    modules = [module for module in selection.written if module not in selection.solutions]
    # A task's name may be a plain word too, so only its uses as code count.
    forms = [rf"(?:(?<=`)|(?<=--task )){name}\b|\b{name}(?=\()" for name in names]
    forms += [rf"\b{module}\.py\b|\bexercises\.{module}\b" for module in modules]
    pages = filter(Path.is_file, map(lesson.prose, ["handout", "intro", *lesson.modules]))
    texts = {str(path).removeprefix(f"{lesson.root}{os.sep}"): read_text(path) for path in sorted(pages)}
    texts |= {f"exercises/{module}.py": item.source() for module, item in selection.solutions.items()}
    return [
        f"{name}:{number} still mentions {found[0]}."
        for name, text in texts.items()
        for number, line in enumerate(text.splitlines(), 1)
        if forms and (found := re.search("|".join(forms), line))
        if not name.endswith("handout.md") or without_dropped_rows(line, selection)
    ]
