"""`grader quiz`"""

from typing import Annotated

import typer

from ..course.formgrader import open_link
from ..errors import InputError, KitError
from ..grades.folder import Folder
from ..grades.store import locked, require_results
from ..grades.values import count as counted
from ..grading.workers import NeverStarted, Pool
from ..integrity.quiz.pages import Question, write_quizzes
from ..kit.loader.text import printable
from ..lesson import Lesson
from ..lesson.reading import suggestion
from . import options
from .progress import say

_TASK = typer.Option("--task", metavar="ID", help="Only this task, explanation or module. May be repeated.")
_STUDENT = typer.Option("--student", metavar="NAME", help="Only this student. May be repeated.")


def quiz(
    out: options.OutArgument,
    tasks: Annotated[list[str] | None, _TASK] = None,
    students: Annotated[list[str] | None, _STUDENT] = None,
    count: Annotated[int, typer.Option(min=1, max=20, help="Questions for each student.")] = 5,
    seed: Annotated[int, typer.Option(help="Another number gives other questions.")] = 0,
    jobs: options.JobsOption = None,
    unconfined: options.UnconfinedOption = False,
    lesson: options.LessonOption = None,
    part: options.PartOption = None,
) -> None:
    """Write each student a page of questions on their own code, and a key."""
    from ..integrity.quiz.setting import set_quiz  # it imports torch, which --help must not wait for

    require_results(out)
    loaded = options.lesson_in(options.settings_of(out, lesson=lesson, part=part))
    require_results(out, loaded.name)
    chosen, quizzes, faults = _chosen(loaded, tasks), dict[str, list[Question]](), dict[str, str]()
    with locked(out), Pool(loaded, options.grading_settings({}, unconfined, out), jobs) as pool:
        folder = Folder(out, open_link)
        names = list(dict.fromkeys(map(folder.one, students))) if students else folder.students
        say(f"Setting questions for {counted(len(names), 'student')}.")
        orders = ((grade.result, chosen, count, seed) for grade in folder.grades(names))
        for (result, *_), future in pool.run(set_quiz, orders):
            try:
                quizzes[result.student] = future.result()
            except NeverStarted:
                raise
            except KitError as error:
                faults[result.student] = str(error).strip().rpartition("\n")[2]
        place = write_quizzes(folder, quizzes, keep_others=bool(students))
    lines = [f"{counted(sum(map(bool, quizzes.values())), 'page')} set. To print: {place / 'print'}"]
    if short := [name for name in names if name in quizzes and len(quizzes[name]) < count]:
        lines.append(f"Too little working code for {counted(count, 'question')}:")
    print(printable("\n".join([*lines, *(f"  {name}: {len(quizzes[name]) or 'none'}" for name in short)])))
    if faults:
        raise KitError("\n".join(f"No quiz could be set for {name}. {faults[name]}" for name in faults))


def _chosen(lesson: Lesson, typed: list[str] | None) -> list[str]:
    ids = [*(task.id for task in lesson.tasks), *(item.id for item in lesson.explanations)]
    found = {name: [id for id in ids if name in (id, *id.split(".", 1))] for name in typed or []}
    for unknown in (name for name in found if not found[name]):
        raise InputError(f"--task {unknown}: this lesson has no such task.{suggestion(unknown, ids)}")
    return [id for each in found.values() for id in each] or ids
