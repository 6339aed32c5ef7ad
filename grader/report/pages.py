"""The HTML pages. They hold no script and fetch nothing, and every value is escaped."""

import base64
import hashlib
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape
from msgspec.structs import replace

from ..grades.arithmetic import WHOLE, Grade
from ..grades.folder import Folder
from ..grades.results import Explanation
from ..grades.values import count, plain
from ..kit.loader.text import printable, shorten
from .output import Spool
from .similarity import MIN_CLASS, Pair, definitions, excerpt
from .summary import Summary

STATUS_WORDS = {
    "passed": "passed",
    "failed": "failed",
    "not_started": "not started",
    "needs_review": "needs review",
    "grader_error": "grader error",
}
_PAIRS_WITH_CODE = 20
_LONGEST_FILE = 200_000  # characters shown


def feedback_page(grade: Grade, code: list[tuple[str, str]]) -> str:
    result = grade.result
    # What is not for the student is gone before the template sees it.
    tasks = [
        replace(task, detail="", mistake=None, checks=[] if result.feedback == "score" else task.checks)
        for task in result.tasks
    ]
    modules: dict[str, list[Any]] = {}
    for task in tasks:
        modules.setdefault(task.id.rpartition(".")[0], []).append(task)
    listings = [
        (label, shorten(source, _LONGEST_FILE).replace("\r\n", "\n").rstrip().split("\n"))
        for label, source in code
        if source.strip()
    ]
    template = _environment().get_template("feedback.html")
    return template.render(grade=grade, result=replace(result, tasks=tasks), modules=modules, code=listings)


class ClassReport:
    """report.html, gathered one student at a time."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._explanations: dict[str, float] = {}
        self._parts: Any = _environment().get_template("student.html").module

    def add(self, grade: Grade) -> None:
        result = grade.result
        self._spool.add("students", self._parts.row(grade))
        if result.intake_notes:
            self._spool.add("intake", self._parts.intake(result))
        for task in grade.open_tasks:
            if task.status == "needs_review" and not result.problem:
                self._spool.add("reviews", self._parts.review(result, task))
        for item in result.explanations:
            self._add_explanation(grade, item)

    def _add_explanation(self, grade: Grade, item: Explanation) -> None:
        self._explanations[item.id] = item.manual_points
        if item.text.strip():
            self._spool.add(f"explanation {item.id}", self._parts.explanation(grade, item))

    def render(self, summary: Summary, folder: Folder) -> Iterator[str]:
        return (
            _environment()
            .get_template("report.html")
            .generate(
                summary=summary,
                explanations=self._explanations,
                spooled=lambda topic: map(Markup, self._spool.read(topic)),
                spooled_count=self._spool.count,
                pairs=(
                    (pair, _side_by_side(pair, folder) if rank < _PAIRS_WITH_CODE else [])
                    for rank, pair in enumerate(summary.pairs)
                ),
                min_class=MIN_CLASS,
            )
        )


def _side_by_side(pair: Pair, folder: Folder) -> list[tuple[str, list[str]]]:
    both = [definitions(folder.code(student)) for student in (pair.first, pair.second)]
    return [
        (task, [shorten(excerpt(*found[task.rpartition(".")[2]]), 4000) for found in both])
        for task in pair.tasks[:3]
    ]


def _anchor(student: str) -> str:
    return "s-" + hashlib.sha256(student.encode(errors="replace")).hexdigest()[:12]


def _listing(lines: list[str]) -> Markup:
    """A span for each line. Escaping the whole is much faster than a loop in the template."""
    text = str(escape(printable("\n".join(lines))))
    return Markup("<span>" + text.replace("\n", "\n</span><span>") + "\n</span>")


def _shown(value: object) -> object:
    if isinstance(value, float):
        return plain(value)
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader(__package__)
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    style = loader.get_source(environment, "style.css")[0]
    environment.globals |= {
        "style": Markup(style),
        "style_hash": base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        "words": STATUS_WORDS,
        "WHOLE": WHOLE,
    }
    environment.filters |= {
        "of": count,
        "anchor": _anchor,
        "listing": _listing,
        "page": lambda student: f"feedback/{quote(student, safe='')}.html",
    }
    return environment
