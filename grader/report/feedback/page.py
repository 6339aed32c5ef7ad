"""The feedback page and its fragments. They hold no script and fetch nothing."""

from typing import Any

from markupsafe import Markup

from ...grades.arithmetic import WHOLE, Grade, make_grade
from ...grades.policy import Policy
from ...grades.results import Result
from ..listing import ending_in, whole_file
from ..templating import asset, template
from .cards import cards_of


def feedback_page(grade: Grade) -> str:
    files = [(label, *whole_file(source)) for label, source in grade.code if source.strip()]
    notes = [(note, ending_in(note.label, note.line, note.code)) for note in grade.line_comments]
    parts = {"cards": cards_of(grade), "files": files, "notes": notes}
    return template("feedback.html").render(parts, grade=grade, WHOLE=WHOLE)


def task_fragments(result: Result) -> dict[str, str]:
    """By id, what the page says under each task's heading. Empty where the status says it all.

    Each reads well bare, for a system that strips styles, and looks like the page under `fragment_style()`.
    """
    parts: Any = template("tasks.html").module
    cards = cards_of(make_grade(result, [], Policy())).all
    return {card.task.id: str(parts.task_fragment(card)) if card.has_body else "" for card in cards}


def fragment_style() -> str:
    """A <style> element whose rules reach nothing outside the fragments."""
    return str(
        Markup("<style>{}\n.kit {{\n{}}}</style>").format(
            asset("colours.css"), asset("base.css", "tasks.css")
        )
    )
