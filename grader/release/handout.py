"""The students' README.md: the author's own, or else one made from the tasks."""

from ..lesson import Lesson, read_text
from ..lesson.selection import Selection
from .stubs import without_dropped_rows

_PLAIN = """\
# {title}

Fill in the files in `exercises/`, wherever you find `raise NotImplementedError`. Each docstring says what
is asked for. You need Python 3.10 or later, and `pip install torch numpy pytest`.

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


def handout_text(lesson: Lesson, selection: Selection) -> str:
    if (path := lesson.prose("handout")).is_file():
        return without_dropped_rows(read_text(path), selection)
    notes = ""
    if repairs := [f"`{task.name}`" for task in lesson.tasks if task.planted]:
        notes += f"\n\nThese are written for you, but with a fault to find and mend: {', '.join(repairs)}."
    if carried := [f"`{task.name}` in `{task.module}.py`" for task in lesson.carried]:
        notes += f"\n\nFirst copy in your earlier answers, which earn no points here: {', '.join(carried)}."
    rows = [f"| `{task.module}.py` | `{task.name}` | {task.points:g} |" for task in lesson.tasks]
    return _PLAIN.format(title=lesson.title, rows="\n".join(rows), total=lesson.max_score, notes=notes)
