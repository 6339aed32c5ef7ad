"""The file that an LMS imports: its own export, with one column filled in."""

from collections.abc import Iterable
from pathlib import Path

from ...errors import InputError
from ...grades.claim import locked
from ...grades.folder import Folder
from ...grades.results import Origin
from ...grades.times import add_times
from ...grades.values import count, with_name
from ...report.build import write_reports
from ...report.concerns import CONCERNS, timing_concern
from ...report.stamps import Stamps
from . import feedback_zip as zips
from .absences import find_absent, refuse_unsafe_zeros
from .comments import comment_on
from .matching import Matches, match
from .rosters import Person, Roster, choose_column, read_roster
from .sheet import Export, Outcome, Sheet, render
from .worksheet import read_facts

_ANONYMOUS = (
    "Canvas hid the authors of this download, and its gradebook does not give their anonymous ids. "
    "Turn anonymous grading off, download the submissions again, and grade them into a new folder. "
    "Or add a column `Anonymous ID` to the roster, with the ids in the first column of grades.csv."
)


def export_grades(
    out: Path,
    system: str,
    roster_path: Path,
    wanted: str | None = None,
    scale: bool = True,
    *,
    zero_missing: bool = False,
    comments: bool = True,
    feedback_zip: Path | None = None,
    group_folders: bool = False,
) -> Export:
    if feedback_zip:
        zips.check_zip(system, feedback_zip, roster_path)
    roster, folder, export = read_roster(system, roster_path), Folder(out), Export()
    facts = read_facts(folder, roster) if system == "moodle" else None
    if facts and facts.times and folder.policy.due:
        # Stored, and the reports made again, so that the pages show the penalty that the gradebook gets.
        with locked(out):
            add_times(out, facts.times)
            write_reports(out)
        folder = Folder(out)
    outcomes, origins, names = _read_grades(export, folder)
    for heading, cases in facts.warnings.items() if facts else ():
        export.warn(heading, *cases)
    column = choose_column(roster, wanted, *names)
    matches = match({name: origins[name] for name in origins if name not in folder.group_entries}, roster)
    if not matches.students and not matches.ambiguous:
        raise InputError(_ANONYMOUS if matches.anonymous else _nobody_matches(matches, roster))
    absent = find_absent(folder, roster, matches)
    sheet = Sheet(export, roster, column, roster.maximum(column) if scale else None, comments)
    for person, student in matches.students.items():
        sheet.fill(person, student, outcomes[student])
    # Where groups.csv names the other members, they have the grade too.
    matches.lone = {name: text for name, text in matches.lone.items() if not outcomes[name].in_group}
    _report_matches(export, matches)
    if zero_missing:
        refuse_unsafe_zeros(folder, matches, absent)
    for person in _without_work(roster, matches):
        sheet.fill_missing(
            person, folder.absent[absent[person]].reason if person in absent else "", zero_missing
        )
    export.content = render(roster, column)
    export.outcome = sheet.describe({outcome.maximum for outcome in outcomes.values()}, scale)
    if facts and facts.times and folder.policy.due:
        export.outcome += (
            f" Took {count(len(facts.times), 'time')} from the worksheet, and renewed the reports."
        )
    if feedback_zip:
        settled = {name: origins[name] for name, outcome in outcomes.items() if outcome.score is not None}
        folders = _zip_folders(export, system, settled, matches, group_folders)
        zips.write_zip(feedback_zip, folders, folder)
        export.outcome += f" Wrote {count(len(folders), 'feedback page')} into {feedback_zip}."
    return export


def _read_grades(
    export: Export, folder: Folder
) -> tuple[dict[str, Outcome], dict[str, Origin], tuple[str, str]]:
    """Also returns the lesson's name and title."""
    outcomes, origins, names = {}, {}, ("", "")
    complaints, stale, stamps = set(folder.complaints), [], Stamps(folder.out)
    for grade in folder.grades():
        result = grade.result
        timing = timing_concern(grade, folder.policy)
        outcomes[result.student] = Outcome(
            grade.final,
            grade.maximum,
            grade.holds,
            grade.excused,
            timing,
            grade.outdated,
            comment_on(grade),
            bool(grade.group),
        )
        origins[result.student] = result.origin
        who = with_name(result.student, result.origin.name)
        export.warn(CONCERNS["attention"][0], *(f"{who}: {sentence}" for sentence in result.attention))
        if (page := folder.page(result.student)).is_file() and not stamps.has_page(page, grade):
            stale.append(result.student)
        complaints.update(grade.complaints)
        names = (f"{result.lesson} {result.part}".strip(), result.title)
    if complaints:
        lines = [f"Nothing was exported. In {folder.out}, correct:", *map(str, sorted(complaints))]
        raise InputError("\n  ".join(lines))
    for notice in folder.notices:
        export.warn(CONCERNS[notice.kind][0], notice.text)
    export.warn(f"Feedback that is out of date until you run `grader report {folder.out}`", *stale)
    return outcomes, origins, names


def _nobody_matches(matches: Matches, roster: Roster) -> str:
    return (
        f"No submission, such as {', '.join(matches.unmatched[:3])}, is in {roster.table.path}. "
        "Export the gradebook of this course and assignment, with names, usernames and emails. "
        "If these are groups, name their members in groups.csv."
    )


def _report_matches(export: Export, matches: Matches) -> None:
    export.warn("Matched by name or likeness, not by an id", *matches.weak)
    export.warn("Ambiguous, so not exported", *matches.ambiguous)
    export.warn("Submitted, but not in the roster", *matches.unmatched)
    export.warn("Anonymous, and not under `Anonymous ID` in the roster", *matches.anonymous)
    export.warn("Seems to be group work; name the other members in groups.csv", *matches.lone.values())


def _without_work(roster: Roster, matches: Matches) -> Iterable[Person]:
    for person in roster.people:
        is_test_student = roster.system == "canvas" and person.known_as.get("name") == "Student, Test"
        if person not in matches.students and person not in matches.contested and not is_test_student:
            yield person


def _zip_folders(
    export: Export, system: str, settled: dict[str, Origin], matches: Matches, by_group: bool
) -> dict[str, str]:
    """For each folder of the zip, the student whose page goes there."""
    if system == "moodle":
        students = {person: name for person, name in matches.students.items() if name in settled}
        if matches.groups and not by_group:
            export.warn(
                "Check the zip before you upload it",
                "It has a folder for each member of a group. If your Moodle's download has one for each "
                "group, its importer may read their numbers as groups': export again with --group-folders.",
            )
        return dict(zips.moodle_folders(students, settled, set(matches.groups) if by_group else set()))
    found = {student: zips.brightspace_folder(origin) for student, origin in settled.items()}
    export.warn("Not from a Brightspace download, so not in the zip", *(s for s in found if not found[s]))
    return {name: student for student, name in found.items() if name}
