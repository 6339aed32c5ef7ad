"""Stubs: the solutions with their marked regions cut out."""

import os
import re
import textwrap
from pathlib import Path

from ..lesson import Lesson, read_text
from ..lesson.hidden import handed_out, without_hidden
from ..lesson.notebooks import handout_of
from ..lesson.selection import Selection, select


def stub_files(lesson: Lesson) -> dict[str, bytes]:
    """Return the students' `exercises` package, by path within it."""
    files = {name: handed_out(path.read_bytes(), path) for name, path in lesson.given_files().items()}
    for module, solution in select(lesson).solutions.items():
        path = lesson.path_of(module)
        stub = handout_of(path) if solution.is_notebook else without_hidden(solution.source(), path).encode()
        files[lesson.label_of(module)] = stub
    return {"__init__.py": b""} | files


def stale_stubs(lesson: Lesson) -> list[str]:
    """Return the files in exercises/ that differ from what the solutions give."""
    present = {name: path.read_bytes().splitlines() for name, path in lesson.files_in("exercises").items()}
    wanted = {name: content.splitlines() for name, content in stub_files(lesson).items()}
    return sorted(name for name in present | wanted if present.get(name) != wanted.get(name))


def left_out_notes(selection: Selection) -> list[str]:
    """Say what lesson.toml leaves out, so that a forgotten entry does not pass unseen."""
    forgotten = [task_id for task_id in selection.dropped if task_id not in selection.elsewhere]
    groups = {
        "Not in lesson.toml, and handed out as working code": selection.supplied,
        "Not in lesson.toml, and not handed out": forgotten,
        "From another part, and handed out as stubs for students to copy in": selection.carried,
    }
    tasks = {m: {f"{m}.{name}" for name in item.spans} for m, item in selection.written.items()}
    notes = []
    for fate, ids in groups.items():
        whole = [module for module, own in tasks.items() if own and own.issubset(ids)]
        names = [f"{module}.*" for module in whole] + [id for id in ids if id.partition(".")[0] not in whole]
        if names:
            notes.append(textwrap.fill(f"{fate}: {', '.join(names)}.", 100, subsequent_indent="  "))
    return notes


def without_dropped_rows(markdown: str, selection: Selection) -> str:
    """Remove each table row that is headed by a file which students do not get."""
    gone = [f"{module}.py" for module in selection.written if module not in selection.solutions]
    rows = markdown.splitlines(keepends=True)
    return "".join(row for row in rows if not (row.startswith("|") and row.split("|")[1].strip(" `") in gone))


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
