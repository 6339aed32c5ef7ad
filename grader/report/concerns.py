"""What can need the instructor's attention, and how each case is settled."""

from collections.abc import Iterator
from typing import NamedTuple

from ..grades.arithmetic import Grade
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
        "Rows that could not be applied",
        "Correct them. Nothing can be exported until then.",
    ),
    "not graded": ("Work whose result is missing", "Run `grader grade` again, or `grader drop` the student."),
    "newer work": (
        "Handed in again since the download",
        "Download and grade again, or give the attempt that counts under `attempt` in overrides.csv.",
    ),
    "attempts unclear": (
        "Attempts whose order is not known",
        "`grader explain` lists them. Give the one that counts under `attempt` in overrides.csv.",
    ),
    "stranger": (
        "Submissions that fit nobody in the roster, or several people",
        "In the course's roster.csv, add the student, or write the submission's name under `aliases`.",
    ),
    "not here": ("Handed in, but not in the download", "Download and grade again."),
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
        "In groups.csv, write x in a column `counts`, beside the member whose work counts. "
        "Of one student's two submissions, `grader drop` the other.",
    ),
    "outdated override": (
        "Scores in overrides.csv that are older than the work",
        "The student handed in again, and your score still applies. Delete its row or change it; "
        "to keep the score, edit its comment.",
    ),
    "marked late": (
        "Marked late, with no time",
        "The grade is blank. Enter the time under `submitted` in overrides.csv, or write `waived` under "
        "`extension`. `grader canvas post` reads the times by itself.",
    ),
    "no zone": (
        "Times without a zone, or in another one",
        "The grade is blank. Give the course's zone with --timezone, or enter the time under `submitted` "
        "in overrides.csv.",
    ),
    "no time": (
        "No time of submission",
        "The grade is blank. Give Moodle's worksheet with --worksheet, or enter times under "
        "`submitted` in overrides.csv. The row for `*` counts all work that has no time as in time.",
    ),
    "no deadline": (
        "Extensions whose date could not be read",
        "The grade is blank. Write the student's deadline under `extension` in overrides.csv.",
    ),
    "slip days unknown": (
        "Late work whose slip days are not known",
        "Settle this student's earlier assignments. For namesakes, give the gradebooks with their emails.",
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
    if "time unknown" in holds:
        cells = ["", "", "TIME"] if grade.lateness.state == "no deadline" else ["", "", "", "TIME"]
        yield grade.lateness.state, Case(student, "", csv_line(student, *cells))
    for doubt in {"not graded", "newer work", "attempts unclear", "slip days unknown"}.intersection(holds):
        yield doubt, Case(student, "")
    if grade.is_shared or "not graded" in holds:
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
        yield (
            "group work unclear",
            Case(student, ": ".join(filter(None, [grade.group, ", ".join(grade.rivals)]))),
        )
    if grade.outdated:
        yield "outdated override", Case(student, "; ".join(grade.outdated))
