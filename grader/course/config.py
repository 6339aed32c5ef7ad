"""An nbgrader course directory that holds the lesson as one assignment."""

import re

from ..lesson import DEFAULT_LESSON, Lesson

_CONFIG = """\
c = get_config()  # noqa: F821

c.CourseDirectory.course_id = {course!r}
# Where work is handed out and in. The folder must exist, and be writable by all.
# c.Exchange.root = "/srv/nbgrader/exchange"

# To add the assignment to a course that you already have, copy source/{name} and the lines below.
# Other assignments are graded as before.
c.Autograde.exporter_class = "grader.course.autograde.KitExporter"
c.GenerateFeedback.exporter_class = "grader.course.feedback.KitFeedback"
c.ExportApp.plugin_class = "grader.course.export.KitExport"
# For each assignment, the folder of its lesson. None is the lesson that ships with the kit.
c.KitExporter.lessons = {lessons!r}
# For each assignment that is one part of its lesson, the part's name, or its file in this course.
c.KitExporter.parts = {parts!r}
# True grades without protecting your files. Only for code that you trust.
c.KitExporter.unconfined = False
# Validation allows a cell 30 seconds, which a slow machine can need just to import torch.
c.Validator.Execute.timeout = 600
"""


def course_files(lesson: Lesson, source: dict[str, bytes], course: str) -> dict[str, bytes]:
    """`source` holds the assignment's own files."""
    name, root = lesson.assignment, lesson.root
    # The course keeps its own copy, so that it still grades what it handed out when the file is edited.
    own = {f"parts/{lesson.part}.toml": lesson.part_file.read_bytes()} if lesson.part_file else {}
    config = _CONFIG.format(
        course=re.sub(r"[^\w-]", "_", course),
        name=name,
        lessons={name: None if root == DEFAULT_LESSON else str(root)},
        parts={name: next(iter(own), lesson.part)} if lesson.part else {},
    )
    return {
        **own,
        "nbgrader_config.py": config.encode(),
        **{f"source/{name}/{file}": content for file, content in source.items()},
    }
