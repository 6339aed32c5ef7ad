"""What can need the instructor's attention, and how each case is settled."""

from collections.abc import Iterator
from typing import NamedTuple

from ..grades.arithmetic import Grade
from ..grades.policy import Policy
from ..grades.tables import csv_line
from ..kit.loader.text import shorten

# The most urgent first: a heading, and what to do about it.
CONCERNS = {
    "shared error": (
        "One error that many students share",
        "The cause may lie in the handout or on this machine. If so, mend it and grade again, or give the "
        "points in overrides.csv.",
    ),
    "attention": (
        "Work that may not have been graded",
        "Look at the submission. Then grade a mended copy, or give the points in overrides.csv.",
    ),
    "grader error": (
        "Grader errors",
        "The grader's fault, not the student's. Mend it and grade again, or score the task in overrides.csv.",
    ),
    "faulty override": (
        "Rows of overrides.csv that could not be applied",
        "Correct them. Nothing can be exported until then.",
    ),
    "unread file": (
        "Files that may not have had their effect",
        "Save what you meant under the file's own name; from a spreadsheet, as CSV UTF-8.",
    ),
    "unreadable": (
        "Submissions that could not be read",
        "Grade a new copy, or give a whole score in overrides.csv.",
    ),
    "hard task": (
        "Tasks that almost nobody passes",
        "Read a few failures. If a test or the wording is at fault, mend it and grade again, or give "
        "everyone the points in overrides.csv.",
    ),
    "markers disagree": (
        "Markers who disagree",
        "One of them changes the mark and saves again, or you give the score in overrides.csv.",
    ),
    "stale mark": ("Marks that no longer count", "Run `grader mark` again, and mark these anew."),
    "marks": ("Files of marks that were not used", "Move each into the output folder that it belongs to."),
    "needs review": ("Tasks that need review", "Run `grader mark`, or give each score in overrides.csv."),
    "explanations to mark": (
        "Explanations to mark",
        "Run `grader mark`, or give their points in overrides.csv.",
    ),
    "group work unclear": (
        "Groups that handed in different work",
        "In groups.csv, write x in a column `counts`, beside the member whose work counts.",
    ),
    "outdated override": (
        "Scores in overrides.csv that are older than the work",
        "The student handed in again, and your score still applies. Delete its row or change it; "
        "to keep the score, edit its comment.",
    ),
    "marked late": (
        "Marked late, with no penalty taken",
        "With a due date set, enter the time under `submitted` in overrides.csv, or write `waived` under "
        "`extension`.",
    ),
    "no zone": (
        "Times without a zone, or in another one",
        "No penalty was taken. Give the course's zone with --timezone, or enter the time under `submitted` "
        "in overrides.csv.",
    ),
    "no time": (
        "No submission time",
        "No penalty was taken. Enter the time of any late work under `submitted` in overrides.csv.",
    ),
    "waiting": (
        "Rows for students who have handed nothing in",
        "They apply when the work comes. If it has come, correct the name.",
    ),
    "mixed": ("Results from different versions of the lesson", "Grade the whole class again."),
}


class Case(NamedTuple):
    # Empty where the case is about no one student.
    student: str
    text: str
    # Rows for overrides.csv that settle it, once the word in capitals is filled in.
    settle: str = ""


def cases_of(grade: Grade) -> Iterator[tuple[str, Case]]:
    """Each open case in one grade, with its key in CONCERNS. Complaints are gathered for the whole class."""
    student, result, holds = grade.result.student, grade.result, grade.holds
    if concern := timing_concern(grade, grade.policy):
        yield concern, Case(student, "", csv_line(student, "", "", "", "TIME"))
    if grade.is_shared:
        return  # the rest is settled once, under the member who handed in

    def scoring(text: str, *ids: str) -> Case:
        return Case(student, shorten(text, 400), "\n".join(csv_line(student, id, "SCORE") for id in ids))

    def open_tasks(status: str) -> list[str]:
        return [task.id for task in grade.open_tasks if task.status == status]

    if result.attention:
        text = " ".join(result.attention)
        if holds or not any(kind == "score" for kind, _, _ in grade.applied):
            ids = open_tasks("needs_review")
            yield "attention", scoring(text, *(ids if 0 < len(ids) <= 5 else [""]))
        else:
            yield "attention", Case(student, f"{shorten(text, 400)} (A score was given by hand.)")
    disputed = [mark for mark in grade.unused_marks if mark.state == "disputed"]
    for mark in grade.unused_marks:
        kind = "markers disagree" if mark in disputed else "stale mark"
        yield kind, scoring(f"{mark.task}: {mark.problem}", mark.task)
    for hold, ids in {
        "grader error": open_tasks("grader_error"),
        "needs review": open_tasks("needs_review"),
        "explanations to mark": [item.id for item in grade.unmarked],
    }.items():
        if hold in holds and (ids := [id for id in ids if all(mark.task != id for mark in disputed)]):
            yield hold, scoring(", ".join(ids), *(ids if len(ids) <= 5 else [""]))
    if "unreadable" in holds:
        yield "unreadable", scoring(result.problem or "", "")
    if "group work unclear" in holds:
        yield "group work unclear", Case(student, f"{grade.group}: {', '.join(grade.rivals)}")
    if grade.outdated:
        yield "outdated override", Case(student, "; ".join(grade.outdated))


def timing_concern(grade: Grade, policy: Policy) -> str | None:
    """The key in CONCERNS, where lateness could not be judged and that matters."""
    state = grade.lateness.state
    # Canvas marks every late file, so there no mark means on time.
    unknown = state == "no time" and policy.penalises and grade.result.origin.marked_late is None
    unknown = unknown and grade.result.origin.system != "canvas"
    return state if unknown or state in ("marked late", "no zone") else None
