"""Posting grades and feedback pages. It goes by what Canvas holds now, so a stopped run needs no record."""

import hashlib
import re
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...grades.arithmetic import Grade
from ...grades.folder import Folder
from ...grades.overrides import Score
from ...grades.store import take_list
from ...grades.values import hundredths
from ..export import Warnings, prepare
from .site import Site, as_listed, name_of

from canvasapi.upload import Uploader  # isort: skip (site.py says how to install it)
from canvasapi.util import combine_kwargs  # isort: skip

_PAGE = re.compile(r"feedback-[0-9a-f]{10}\b")
_SPLIT = "Their group's grades differ, so left alone: in Canvas, assign grades to each student individually"
_JOINED = "Handed nothing in, but Canvas gives them their group's grade"


@dataclass
class Change:
    row: Any
    # None leaves the grade as it is, and 0 with `is_missing` is only for want of any work.
    score: Score | None
    # The feedback page to send, unless Canvas has it already.
    page: Path | None = None
    is_missing: bool = False

    @property
    def before(self) -> Score | None:
        return _held(vars(self.row))


def make_plan(
    site: Site, folder: Folder, scale: bool, zero_missing: bool
) -> tuple[list[Change], int, Warnings]:
    """What to post, how many grades are there already, and what to tell the instructor."""
    assignment, name = site.assignment, site.assignment.name
    if assignment.grading_type in ("pass_fail", "not_graded"):
        raise InputError(f"{name} takes no points. In Canvas, set it to display its grade as points.")
    if getattr(assignment, "moderated_grading", False) and not getattr(assignment, "grades_published", False):
        raise InputError(f"{name} has moderated grading, so Canvas takes no grades. Turn that off first.")
    rows = site.submissions("submission_comments")
    listed = as_listed(rows)
    refusal = f"No submission in {folder.out} is from a student of {name}."
    folder = take_list(folder, "canvas", listed, refusal)
    grades, warnings = prepare(folder, listed, zero_missing)
    has_penalty, changes = site.takes_a_late_penalty(), []
    for row, grade in zip(rows, grades, strict=True):
        changes.append(change := Change(row, None))
        if grade == "excused":
            change.score = "excused"
        elif not grade:
            change.score, change.is_missing = 0 if zero_missing and change.before is None else None, True
        elif isinstance(grade, str):
            warnings["No grade here, so left alone"].append(f"{name_of(row)}: {grade}")
        elif grade.final is None:
            warnings["Not settled yet, so left alone"].append(f"{name_of(row)}: {', '.join(grade.holds)}")
        else:
            factor = assignment.points_possible / grade.maximum if scale and assignment.points_possible else 1
            change.score, page = hundredths(grade.final * factor), folder.page(grade.result.student)
            change.page = None if _last_page(row) == [_named(page)] else page
            if getattr(row, "late", False) and has_penalty is not False:
                warnings[_late_heading(has_penalty, grade)].append(name_of(row))
    _respect_groups(changes, site.groups(rows), warnings)
    blank = (each for each in changes if each.is_missing and each.score is None and each.before is None)
    warnings["Handed nothing in, so left blank"] += [name_of(each.row) for each in blank]
    wanted = [change for change in changes if change.score is not None]
    todo = [change for change in wanted if change.page or change.score != change.before]
    return todo, len(wanted) - len(todo), warnings


def _respect_groups(changes: list[Change], groups: dict[int, int], warnings: Warnings) -> None:
    """Canvas gives one member's grade to the whole group, so it is posted only if that harms nobody."""
    by_group = defaultdict(list)
    for change in changes:
        if change.row.user_id in groups and "excused" not in (change.score, change.before):
            by_group[groups[change.row.user_id]].append(change)
    for members in by_group.values():
        # Whoever joined later, and has neither work nor a grade, cannot be kept from getting the group's.
        joined = [each for each in members if each.is_missing and each.before is None]
        others = [each for each in members if each not in joined]
        scores = {each.before if each.score is None else each.score for each in others}
        is_posted = any(each.score not in (None, each.before) for each in others)
        if is_posted and len(scores) > 1:
            warnings[_SPLIT] += [name_of(each.row) for each in members]
            for each in members:
                each.score, each.is_missing = None, False
        elif others:
            for each in joined:
                each.score = next(iter(scores)) if is_posted else None
            if is_posted:
                warnings[_JOINED] += [name_of(each.row) for each in joined]


def post(site: Site, change: Change) -> None:
    row = change.row
    address = f"courses/{site.course.id}/assignments/{site.assignment.id}/submissions/{row.user_id}"
    if change.score != change.before:
        grade = {"excuse": True} if change.score == "excused" else {"posted_grade": change.score}
        # Otherwise 4.0 would be taken for a grade of that name in the course's scheme.
        form = combine_kwargs(submission=grade, prefer_points_over_scheme=True)
        reply = row._requester.request("PUT", address, _kwargs=form).json()
        graded = reply.get("all_submissions", [reply])
        held = [_held(each) for each in graded if each.get("user_id") == row.user_id]
        if held != [change.score]:
            raise ValueError(f"Canvas now holds {held[0] if held else 'nothing'}.")
    if change.page:
        with tempfile.TemporaryDirectory() as temporary:
            (path := Path(temporary, f"{_named(change.page)}.html")).write_bytes(change.page.read_bytes())
            is_uploaded, file = Uploader(row._requester, f"{address}/comments/files", path).start()
        if not is_uploaded:
            raise ValueError("Canvas did not take the feedback page.")
        text = "Your feedback is attached. Download the page, and open it in a browser."
        attempt = {"attempt": row.attempt} if getattr(row, "attempt", None) else {}
        # Sent with a grade, the comment would go to the group's first member.
        row.edit(comment={"text_comment": text, "file_ids": [file["id"]], **attempt})


def _held(submission: dict[str, Any]) -> Score | None:
    # `score` is what is left after Canvas's own late penalty.
    entered = submission.get("entered_score", submission.get("score"))
    return "excused" if submission.get("excused") else entered if entered is None else hundredths(entered)


def _named(page: Path) -> str:
    """The name tells one version of a page from another."""
    return f"feedback-{hashlib.sha256(page.read_bytes()).hexdigest()[:10]}"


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
