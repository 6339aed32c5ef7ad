"""What all pages share: every value is escaped, and only the page's own style and script may run."""

import base64
import hashlib
import json
import re
from functools import cache
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from ..grades.arithmetic import Grade, giver
from ..grades.decisions import WHOLE
from ..grades.results import UNSETTLED, TaskResult
from ..grades.values import count, plain
from ..kit.checks.account import Account
from ..kit.loader.text import printable

_WIDEST = 4  # columns of numbers that fit a phone
STATUS_WORDS = {
    "passed": "passed",
    "failed": "failed",
    "not_started": "not started",
    "needs_review": "needs review",
    "grader_error": "grader error",
    "by_hand": "marked by hand",
}


@cache
def asset(*names: str) -> Markup:
    """Style sheets or scripts of templates/, joined."""
    return Markup("\n".join(_LOADER.get_source(_PAGES, name)[0] for name in names))


@cache
def _allowed(text: str) -> Markup:
    """The source expression by which a Content-Security-Policy admits exactly this text."""
    return Markup(f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'")


def _anchor(student: str) -> str:
    return "s-" + hashlib.sha256(student.encode(errors="replace")).hexdigest()[:12]


def _ticks(text: str) -> Markup:
    """Messages put code between backticks."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def status_of(grade: Grade, task: TaskResult) -> tuple[str, str]:
    """A task's status once people have had their say: a key of STATUS_WORDS, and the words."""
    points = grade.points(task)
    if task.id in grade.excused_tasks:
        return "by_hand", "excused"
    if task.id in grade.scores and points >= task.max_score:
        return "passed", "passed" if task.status == "passed" else "accepted"
    if task.id in grade.scores:
        return "by_hand", "marked by hand"
    if task.status in UNSETTLED and grade.is_settled(task.id):
        return "by_hand", "settled"
    return task.status, STATUS_WORDS[task.status]


def _picture(account: Account) -> dict[str, Any] | None:
    """A wrong vector or matrix, as rows of entries that each say whether they differ."""
    differs = account.differs
    wrong, size = sum(map(sum, differs)), sum(map(len, differs))
    if size < 2 or not wrong:
        return None
    got, expected = _entries(account.got, differs), _entries(account.expected, differs)
    if got and expected and len(differs[0]) <= _WIDEST:
        return {"wrong": wrong, "size": size, "got": got, "expected": expected}
    squares = [[("", each) for each in row] for row in differs]
    return {"wrong": wrong, "size": size, "got": squares, "expected": None} if wrong < size else None


def _entries(shown: str, differs: list[list[bool]]) -> list[list[tuple[str, bool]]] | None:
    """Pair each number with its verdict, if the value was shown whole."""
    try:
        value = json.loads(shown, parse_float=str, parse_int=str)
        rows = value if isinstance(value[0], list) else [value]
        paired = [list(zip(*pair, strict=True)) for pair in zip(rows, differs, strict=True)]
    except (ValueError, TypeError, LookupError):
        return None
    return paired if all(isinstance(entry, str) for row in paired for entry, _ in row) else None


def _shown(value: object) -> object:
    if isinstance(value, float):
        return plain(value)
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_LOADER = jinja2.PackageLoader(__package__)
_PAGES = jinja2.Environment(
    loader=_LOADER,
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_shown,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_PAGES.globals |= {"asset": asset, "words": STATUS_WORDS, "WHOLE": WHOLE, "giver": giver}
_PAGES.filters |= {
    "of": count,
    "allowed": _allowed,
    "anchor": _anchor,
    "picture": _picture,
    "status": status_of,
    "ticks": _ticks,
    "page": lambda student: f"feedback/{quote(student, safe='')}.html",
}
template = _PAGES.get_template
