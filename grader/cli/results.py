"""The commands that work on the results in an output folder."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ..course.formgrader import open_link
from ..errors import InputError, KitError
from ..grades.course import COURSE, Course, update_settings
from ..grades.folder import Folder
from ..grades.history import move, offer
from ..grades.marks import rubric
from ..grades.store import Arrived, locked, moving, require_results
from ..grades.values import count
from ..grading import workers
from ..integrity.quiz.pages import Question, write_quizzes
from ..lesson import load_lesson
from ..marking.page import write_marking_pages
from ..marking.piles import Split, choose_questions
from ..platforms.export import take_gradebook
from ..platforms.moodle import read_gradebook
from ..report.build import write_reports
from ..report.defence import print_grade, print_moves
from ..report.screen import note, print_warnings, say
from ..report.summary import Summary
from ..report.term import write_term
from ..report.terminal import print_summary
from . import options
from .known import Known, keep_fingerprints
from .options import Out, flag, grading_settings, held, lesson_in, option, settings_of, with_policy

Names = list[str] | None
Student = Annotated[str, Argument(help="As in grades.csv, or a full name, an email or an id.")]
_QUESTIONS = "Only this task, explanation or module. May be repeated."
_SINCE = Option(min=1, metavar="ROUND", help="Compare with the end of this round. Default: the last but one.")


@with_policy
def report(
    out: Annotated[Path, Argument(metavar="DIR", help="A folder that `grader grade` wrote, or a course.")],
    lesson: options.LessonPath = None,
    known: Known = None,
    part: options.Part = None,
    worksheet: options.Worksheet = None,
    zero_missing: Annotated[bool, flag("--zero-missing", "In a course, count missing work as 0.")] = False,
    **policy: Any,
) -> None:
    """Apply marks, overrides.csv and the policy, and write the reports again, without grading."""
    if (out / COURSE).is_file():
        if lesson or known or part or worksheet:
            raise InputError(f"{out} is a course. Give that option with one of its assignments' folders.")
        return _report_term(out, zero_missing, policy)
    if zero_missing:
        raise InputError("--zero-missing is for a course. For one assignment, give it to `grader export`.")
    require_results(out)
    loaded = lesson_in(settings_of(out, lesson=lesson, part=part)) if lesson or known else None
    require_results(out, loaded.name if loaded else None)
    with locked(out):
        update_settings(out, **policy)
        if known and loaded:
            keep_fingerprints(out, loaded, known)
        summary = renew_reports(Folder(out, open_link), worksheet)
    return conclude(summary)


def renew_reports(folder: Folder, worksheet: Path | None, arrived: Arrived | None = None) -> Summary:
    if worksheet:
        folder = take_gradebook(folder, book := read_gradebook(worksheet), arrived)
        outcome = f"Read the times of {count(len(book.lines), 'student')} from {worksheet}."
        print_warnings(book.warnings or {}, outcome)
    return write_reports(folder)


def conclude(summary: Summary) -> None:
    print_summary(summary)
    if "faulty override" in summary.attention:
        raise InputError(f"Not every row in {summary.out} could be applied. Correct those listed.")
    if "grader error" in summary.attention:
        raise Exit(1)


def _report_term(out: Path, zero_missing: bool, policy: dict[str, Any]) -> None:
    with locked(out):
        update_settings(out, **policy)
        term = write_term(Course(out), open_link, zero_missing)
    for each in term.assignments:
        graded = sum(row.cells[each.name].score is not None for row in term.rows if each.name in row.cells)
        say(f"{each.name}: {count(graded, 'grade')} for {count(len(term.rows), 'student')}", "bold")
        for heading, size, _ in each.concerns:
            say(f"  {heading} ({size})", "yellow")
    say(f"Falling behind: {count(len(term.behind), 'student')}.")
    say(f"\nThe term: {out / 'report.html'} (beside it: grades.csv)")
    if faults := [f"{each.name}: {each.fault}" for each in term.assignments if each.fault]:
        raise InputError("\n".join(faults))


def explain(out: Out, student: Student) -> None:
    """Explain one student's grade: the sum, the points lost, and every change with its cause."""
    require_results(out)
    folder = Folder(out, open_link)
    print_grade(folder, folder.one(student))


def changes(out: Out, since: Annotated[int | None, _SINCE] = None) -> None:
    """List whose grades moved, on which task and why. Each run that changes a grade is a round."""
    require_results(out)
    folder = Folder(out, open_link)
    last = folder.history.round - 1
    if since is not None and since > last:
        raise InputError(f"There is no round {since}: {out} has had {count(last, 'round')}.")
    start = since or max(1, last - 1)
    found = (move(name, folder.history.entries(name), start + 1) for name in folder.students)
    moves = sorted(filter(None, found), key=lambda each: each.change)
    if last < 2:
        say("No grade has moved: there has been no second round.")
        return
    say(f"{count(len(moves), 'grade')} moved between rounds {start} and {last}.", "bold")
    print_moves(moves)
    if not folder.policy.keep_higher and (sentence := offer(moves)):
        say(sentence, "yellow")


def drop(
    out: Out, student: Student, undo: Annotated[bool, flag("--undo", "Take the student back.")] = False
) -> None:
    """Take a student out of the results, the reports and the exports. Grading again leaves them out."""
    with held(out) as folder, moving(folder, found := folder.one(student), drop=not undo):
        write_reports(Folder(out, open_link))
    if undo:
        say(f"{found} is back. If they have handed in since, run `grader grade` again.")
    else:
        say(f"Dropped {found}. To undo: {shlex.join(['grader', 'drop', str(out), found, '--undo'])}")


def mark(
    out: Out,
    marker: Annotated[Names, option("NAME", "Who marks. Repeat it, or write ann,bo. Default: you.")] = None,
    by: Annotated[Split, Option(help="How to share the work. `none` gives everyone all of it.")] = "question",
    question: Annotated[Names, option("ID", _QUESTIONS)] = None,
    anonymous: Annotated[bool, flag("--anonymous", "Leave the students' names out.")] = False,
    comments: Annotated[bool, flag("--comments", "Add answers without points, to comment on them.")] = False,
    lesson: options.LessonPath = None,
) -> None:
    """Write a page for each marker, with the answers that a person must mark."""
    loaded, kept = load_lesson(lesson), out / rubric.FROM_LESSON
    with held(out, lesson) as folder:
        # A folder that an earlier grader wrote has no copy of the lesson's rubrics.
        is_theirs = folder.blank("not_started").lesson == loaded.name
        source = loaded.root / rubric.FILE if is_theirs and (lesson or not kept.exists()) else kept
        rubrics, markers = rubric.read_rubrics(source), _listed(marker) or ["instructor"]
        _, said = write_marking_pages(folder, rubrics, markers, by, _listed(question), anonymous, comments)
    say("\n".join(said))


def _listed(values: Names) -> list[str]:
    return [part.strip() for value in values or [] for part in value.split(",") if part.strip()]


def quiz(
    out: Out,
    task: Annotated[Names, option("ID", _QUESTIONS)] = None,
    student: Annotated[Names, option("NAME", "Only this student. May be repeated.")] = None,
    size: Annotated[int, Option("--count", min=1, max=20, help="Questions for each student.")] = 5,
    seed: Annotated[int, Option(help="Another number gives other questions.")] = 0,
    jobs: options.Jobs = None,
    unconfined: options.Unconfined = False,
    lesson: options.LessonPath = None,
    part: options.Part = None,
) -> None:
    """Write each student a page of questions on their own code, and a key."""
    from ..integrity.quiz.setting import set_quiz  # it imports torch, which no other command must wait for

    require_results(out)
    loaded = lesson_in(settings_of(out, lesson=lesson, part=part))
    require_results(out, loaded.name)
    ids = [*(item.id for item in loaded.tasks), *(item.id for item in loaded.explanations)]
    chosen, quizzes, faults = choose_questions(task or ids, ids), dict[str, list[Question]](), []
    with held(out) as folder, workers.Pool(loaded, grading_settings({}, unconfined, out), jobs) as pool:
        names = list(dict.fromkeys(map(folder.one, student))) if student else folder.students
        note(f"Setting questions for {count(len(names), 'student')}.")
        orders = ((grade.result, chosen, size, seed) for grade in folder.grades(names))
        for (result, *_), future in pool.run(set_quiz, orders):
            try:
                quizzes[result.student] = future.result()
            except workers.NeverStarted:
                raise
            except KitError as error:
                cause = str(error).strip().rpartition("\n")[2]
                faults.append(f"No quiz could be set for {result.student}. {cause}")
        place = write_quizzes(folder, quizzes, keep_others=bool(student))
    short = [f"{name}: {len(own) or 'none'}" for name, own in sorted(quizzes.items()) if len(own) < size]
    outcome = f"{count(sum(map(bool, quizzes.values())), 'page')} set. To print: {place / 'print'}"
    print_warnings({f"Too little working code for {count(size, 'question')}": short}, outcome, say)
    if faults:
        raise KitError("\n".join(faults))
