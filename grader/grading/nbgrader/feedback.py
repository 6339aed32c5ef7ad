"""`nbgrader generate_feedback`, with tasks named, and a copy for a student who renamed the notebook."""

import re
from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter

_ENTRY = re.compile(
    r'(<li><a href="#[^"-]+-([^"]+)">)(?:Test cell|Written response|Coding free-response)(?=</a>)'
)


def with_named_contents(page: str) -> str:
    """nbgrader's table of contents calls every task "Test cell", in one long column."""
    page = page.replace('<div id="toc">', '<div id="toc" style="columns: 22em">', 1)
    return _ENTRY.sub(r"\1\2", page)


class KitFeedback(HTMLExporter):
    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        page, resources = super().from_filename(filename, resources, **options)
        about, course = resources["nbgrader"], self.parent.coursedir  # type: ignore[union-attr]
        if about["assignment"] in self.config.KitExporter.get("lessons", {}):
            page = with_named_contents(page)
            submitted, feedback = (
                Path(course.format_path(step, about["student"], about["assignment"]))
                for step in (course.submitted_directory, course.feedback_directory)
            )
            # fetch_feedback asks for a page by the name of each notebook that was handed in.
            names = sorted(path.stem for path in submitted.glob("*.ipynb"))
            if names and about["notebook"] not in names:
                feedback.mkdir(parents=True, exist_ok=True)
                (feedback / f"{names[0]}.html").write_text(page, encoding="utf-8")
        return page, resources
