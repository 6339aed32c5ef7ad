"""What posting would change. It goes by what Canvas holds now, so a run that was stopped needs no record."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from ...errors import InputError
from ...grades.arithmetic import Grade
from ...grades.folder import Folder
from ...grades.results import Origin
from ...grades.values import fold, hundredths
from ...report.feedback import feedback_page
from . import CANVAS_ID
from .site import Site, group_of, name_of

Score = float | Literal["excused"]
_PAGE = re.compile(r"feedback-([0-9a-f]{10})\b")


@dataclass
class Change:
    row: Any
    score: Score
    # The student whose feedback page is to be sent, unless Canvas has it already.
    page_of: str | None = None

    @property
    def before(self) -> Score | None:
        if getattr(self.row, "excused", None):
            return "excused"
        # `score` is what is left after Canvas's own late penalty.
        entered = getattr(self.row, "entered_score", self.row.score)
        return entered if entered is None else hundredths(entered)


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    unchanged: int = 0
    # Names and sentences, by heading.
    warnings: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def page_file(grade: Grade) -> tuple[str, bytes]:
    """The name tells one version of a page from another."""
    page = feedback_page(grade).encode()
    return f"feedback-{hashlib.sha256(page).hexdigest()[:10]}.html", page


def make_plan(site: Site, folder: Folder, scale: bool, zero_missing: bool) -> Plan:
    assignment, plan = site.assignment, Plan()
    if assignment.grading_type in ("pass_fail", "not_graded"):
        raise InputError(
            f"{assignment.name} takes no points. In Canvas, set it to display its grade as points."
        )
    rows = site.submissions()
    students, unmatched = _match(folder, rows, plan)
    if zero_missing and unmatched:
        raise InputError(
            f"--zero-missing might give a zero to the author of {unmatched[0]}. Match them first."
        )
    absent = {
        row.user_id: away for name, away in folder.absent.items() for row in _own(name, away.origin, rows)
    }
    has_penalty, wanted = site.takes_a_late_penalty(), []
    for row in rows:
        away = absent.get(row.user_id)
        if not getattr(row, "assignment_visible", True):
            plan.warnings["Not assigned in Canvas, so left alone"] += [name_of(row)] * (
                row.user_id in students
            )
        elif away and away.reason == "excused":
            wanted.append(Change(row, "excused"))
        elif away and away.reason == "dropped":
            continue
        elif row.user_id in students:
            grade = folder.grade(students[row.user_id])
            factor = assignment.points_possible / grade.maximum if scale and assignment.points_possible else 1
            if change := _change(row, grade, factor, plan):
                wanted.append(change)
                if getattr(row, "late", False) and has_penalty is not False and not grade.excused:
                    plan.warnings[_late_heading(has_penalty, grade)].append(name_of(row))
        elif row.submitted_at:
            plan.warnings["Handed in, but not graded here: fetch and grade again"].append(name_of(row))
        elif Change(row, 0).before is None:
            if zero_missing and not away:
                wanted.append(Change(row, 0))
            else:
                plan.warnings["Handed nothing in, so left blank"].append(name_of(row))
    if not getattr(assignment, "grade_group_students_individually", False):
        wanted = _without_split_groups(wanted, plan)
    plan.changes = [change for change in wanted if change.page_of or change.score != change.before]
    plan.unchanged = len(wanted) - len(plan.changes)
    return plan


def _match(folder: Folder, rows: list[Any], plan: Plan) -> tuple[dict[int, str], list[str]]:
    """Return the student here for each Canvas user, and those here who match nobody or more than one."""
    claims, unmatched, complaints = defaultdict(list), [], set(folder.complaints)
    for grade in folder.grades():
        student = grade.result.student
        complaints.update(grade.complaints)
        plan.warnings["Needs attention"] += [f"{student}: {sentence}" for sentence in grade.result.attention]
        if len(own := _own(student, grade.result.origin, rows)) == 1:
            claims[own[0].user_id].append(student)
        else:
            unmatched.append(student)
    if complaints:
        raise InputError(
            "\n".join(["Nothing was posted. Correct these first:", *map(str, sorted(complaints))])
        )
    unmatched += [student for rivals in claims.values() if len(rivals) > 1 for student in rivals]
    plan.warnings["No single student in Canvas matches"] += unmatched
    students = {user: rivals[0] for user, rivals in claims.items() if len(rivals) == 1}
    shared = {group_of(row).get("id"): students[row.user_id] for row in rows if row.user_id in students}
    partners = (row for row in rows if group_of(row).get("id", False) in shared and row.user_id not in claims)
    return students | {row.user_id: shared[group_of(row)["id"]] for row in partners}, unmatched


def _own(student: str, origin: Origin, rows: list[Any]) -> list[Any]:
    """Names are never used: two students can share one."""
    fetched = CANVAS_ID.search(student)
    if user := fetched[1] if fetched else origin.system == "canvas" and origin.ids.get("id"):
        return [row for row in rows if str(row.user_id) == user]
    keys = {
        fold(key) for key in [student, *(origin.ids.get(kind, "") for kind in ("username", "sid", "email"))]
    }

    def ids(row: Any) -> set[str]:
        user = getattr(row, "user", None) or {}
        return {fold(str(user[kind])) for kind in ("login_id", "sis_user_id", "email") if user.get(kind)}

    return [row for row in rows if keys & ids(row)]


def _change(row: Any, grade: Grade, factor: float, plan: Plan) -> Change | None:
    graded_at = (grade.passed_over or grade).result.origin.submitted_at
    handed_in = row.submitted_at and datetime.fromisoformat(row.submitted_at)
    if grade.excused:
        return Change(row, "excused")
    if grade.final is None:
        reason = "Not settled yet, so left alone"
    elif handed_in and graded_at and graded_at.tzinfo and handed_in > graded_at:
        reason = "Handed in again since the fetch, so left alone: fetch and grade again"
    elif getattr(row, "excused", None):
        reason = "Excused in Canvas, so left alone"
    else:
        is_there = _last_page(row) == _PAGE.findall(page_file(grade)[0])
        return Change(row, hundredths(grade.final * factor), None if is_there else grade.result.student)
    plan.warnings[reason].append(name_of(row))
    return None


def _last_page(row: Any) -> list[str]:
    comments = sorted(getattr(row, "submission_comments", []), key=lambda comment: comment["id"])
    names = (file["display_name"] for comment in comments for file in comment.get("attachments", []))
    return _PAGE.findall(" ".join(names))[-1:]


def _late_heading(has_penalty: bool | None, grade: Grade) -> str:
    if has_penalty is None:
        return "Late in Canvas, whose own late policy this token may not read"
    if grade.penalty:
        return "Canvas will take a second late penalty. Turn off its late policy, or the kit's"
    return "Canvas will take its own late penalty, though the kit takes none"


def _without_split_groups(wanted: list[Change], plan: Plan) -> list[Change]:
    """Canvas gives one member's grade to the whole group, so the last of several would win."""
    scores = defaultdict(set)
    for change in wanted:
        scores[group_of(change.row).get("id")].add(change.score)
    split = {group for group, found in scores.items() if group and len(found - {"excused"}) > 1}
    heading = (
        "Their group's grades differ, so left alone: in Canvas, assign grades to each student individually"
    )
    plan.warnings[heading] += [name_of(c.row) for c in wanted if group_of(c.row).get("id") in split]
    return [change for change in wanted if group_of(change.row).get("id") not in split]
