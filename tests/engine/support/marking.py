"""A synthetic class with answers to mark, and its marking pages."""

import io
import json

from bs4 import BeautifulSoup
from PIL import Image

from grader.course.formgrader import open_link
from grader.grades.folder import Folder
from grader.grades.marks.rubric import Item, Rubric
from grader.grades.results import Explanation
from grader.marking.page import write_marking_pages

from .report_support import add, hand_in

WHY = "shapes.WHY"
RUBRICS = {
    "WHY": Rubric(
        question="Why?",
        out_of=4,
        items={"right": Item(4, "All right."), "half": Item(2, "Half way."), "slip": Item(-1, "A slip.")},
    )
}


def picture():
    Image.new("RGB", (900, 20)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def add_answer(out, student, text, files=None, worth=2, **fields):
    """A student with 90 points from the tests, and an explanation."""
    for name, content in (files or {}).items():
        (out / "attachments" / student).mkdir(parents=True, exist_ok=True)
        (out / "attachments" / student / name).write_bytes(content)
    add(out, student, explanations=[Explanation(WHY, text, worth)], attachments=list(files or {}), **fields)


def hand_in_answer(out, student, text, second=30, worth=2, **fields):
    """The same as a new attempt, so that the earlier ones are kept."""
    work = fields.pop("work", f"{text} {second}")
    hand_in(out, student, second, work, explanations=[Explanation(WHY, text, worth)], **fields)


def finals(out):
    return {grade.result.student: grade.final for grade in Folder(out).grades()}


def write_pages(out, *markers, **options):
    """Return each marker's page."""
    return write_marking_pages(Folder(out, open_link), RUBRICS, list(markers), **options)[0]


def data_of(page):
    return json.loads(BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser").find(id="data").text)


def saved(page, at=1, browser="b", only=None, **mark):
    """What the page would save if every answer on it, or `only` the one with this text, got this mark."""
    data = data_of(page)
    marks = [
        {"question": question["id"], "student": student["alias"], "answer": student["answer"]}
        | {"out_of": question["worth"], "seen": {browser: at}, **mark}
        for question in data["questions"]
        for answer in question["answers"]
        for student in answer["students"]
        if only in (None, answer["text"])
    ]
    heading = {"kind": "grader marks", "folder": data["folder"], "marker": data["marker"]}
    return json.dumps(heading | {"marks": marks})
