"""What can need the instructor's attention, and how each case is settled."""

from collections.abc import Iterator
from typing import NamedTuple

from ..grades.arithmetic import Grade, describe_dispute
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
        "Give the score in overrides.csv, or settle it on a page from `grader mark`. "
        "A score in the formgrader has to be made equal to the other, or cleared.",
    ),
    "late twice": (
        "Late work that nbgrader has charged for",
        "The kit has a late penalty or an extension too, so the grade is blank. Handle lateness in one "
        "place. After a change in nbgrader, run `autograde --force`.",
    ),
    "stale mark": ("Answers to mark again", "Run `grader mark`, or give each score in overrides.csv."),
    "marks": ("Files of marks that were not used", "Have the marker save again, or move the file away."),
    "rubrics": ("Rubrics that are not used", "Correct the name in rubrics.toml, or delete the table."),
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
        "The student has changed what you scored, so the grade is blank. Delete the row or change it; "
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
        "Grade and settle the earlier assignments, or set slip_days = 0 for one that is graded elsewhere. "
        "For namesakes, give the gradebooks with their emails.",
    ),
    "waiting": (
        "Rows for students who have handed nothing in",
        "They apply when the work comes. If it has come, correct the name.",
    ),
    "mixed": ("Results from different versions of the lesson", "Grade the whole class again."),
}
# Holds of which there is no more to say.
_PLAIN = {"not graded", "newer work", "attempts unclear", "slip days unknown", "late twice"}


class Case(NamedTuple):
    # Empty where the case is about no one student.
    student: str
    text: str
    # Rows for overrides.csv that settle it, once the word in capitals is filled in.
    settle: str = ""
    # The task or explanation whose answer is to be shown with it.
    about: str = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.student, self.text]))


def cases_of(grade: Grade) -> Iterator[tuple[str, Case]]:
    """Each open case in one grade, with its key in CONCERNS. Complaints are gathered for the whole class."""
    student, result, holds = grade.result.student, grade.result, grade.holds
    if "time unknown" in holds:
        cells = ["", "", "TIME"] if grade.lateness.state == "no deadline" else ["", "", "", "TIME"]
        yield grade.lateness.state, Case(student, "", csv_line(student, *cells))
    for doubt in _PLAIN.intersection(holds):
        yield doubt, Case(student, "")
    if grade.is_shared or "not graded" in holds:
        return  # the rest is settled once, under the member who handed in

    def scoring(text: str, *ids: str) -> Case:
        return Case(student, shorten(text, 400), "\n".join(csv_line(student, id, "SCORE") for id in ids))

    def open_tasks(status: str) -> list[str]:
        return [task.id for task in grade.open_tasks if task.status == status]

    if attention := grade.attention:
        ids = list(dict.fromkeys(id for each in attention.values() for id in each))
        yield "attention", scoring(" ".join(attention), *(ids if len(ids) <= 5 and all(ids) else [""]))
    for id, rows in grade.disputes.items():
        case = scoring(f"{id}: {describe_dispute(rows)}", *[id] * (not any(row.insists for row in rows)))
        yield "markers disagree", case._replace(about=id)
    for id, why in grade.lapsed.items():
        yield "stale mark", scoring(f"{id}: {why}", id)
    for hold, ids in {
        "grader error": open_tasks("grader_error"),
        "needs review": open_tasks("needs_review"),
        "explanations to mark": [item.id for item in grade.unmarked],
    }.items():
        if hold in holds and (ids := [id for id in ids if id not in grade.disputes | grade.lapsed]):
            yield hold, scoring(", ".join(ids), *(ids if len(ids) <= 5 else [""]))
    if "unreadable" in holds:
        yield "unreadable", scoring(result.problem or "", "")
    if "group work unclear" in holds:
        rivals = ": ".join(filter(None, [grade.group, ", ".join(grade.rivals)]))
        yield "group work unclear", Case(student, rivals)
    if grade.outdated:
        yield "outdated override", Case(student, "; ".join(grade.outdated))
