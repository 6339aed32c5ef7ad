"""Marking, saving, replacing files, resubmitting, overriding and --keep-higher, in seeded random orders.

The grades are compared with a model that knows only which marks were given to which words.
"""

import json
import random

import pytest

from grader.grades.folder import Folder

from ..support.marking import data_of, finals, hand_in_answer, write_pages
from ..support.report_support import override, update_policy, write_reports

STUDENTS, MARKERS, TEXTS = ["ada", "bo", "cy"], ["ann", "dee"], ["One", "Two", "Three"]


class Term:
    def __init__(self, out, rng):
        self.out, self.rng, self.clock, self.keeps_higher = out, rng, 0, False
        # Each student's attempts, as the text and the tests' score.
        self.attempts = {student: [] for student in STUDENTS}
        # What each marker's page holds, what their browser does, and the marks that were taken in.
        self.pages, self.browsers, self.taken = {}, {marker: {} for marker in MARKERS}, {}
        # Each student's score in overrides.csv, and the attempts that it has been outdated by.
        self.scores, self.outdated = {}, {student: set() for student in STUDENTS}
        for student in STUDENTS:
            self.resubmit(student)
        self.deal()

    def resubmit(self, student=None):
        student, text = student or self.rng.choice(STUDENTS), self.rng.choice(TEXTS)
        attempts, second = self.attempts[student], self.rng.choice([29, 30])
        if student in self.scores and (attempts[-1][0] != text or self.outdated[student]):
            self.outdated[student].add(len(attempts))
        attempts.append((text, 60 + second))
        hand_in_answer(self.out, student, text, second, work=f"attempt {len(attempts)}")

    def deal(self):
        self.pages = {who: data_of(path) for who, path in write_pages(self.out, *MARKERS, by="none").items()}

    def offered(self, marker):
        answers = [a for q in self.pages.get(marker, {}).get("questions", []) for a in q["answers"]]
        return [(answer["text"], student) for answer in answers for student in answer["students"]]

    def give(self, marker, text, student, points):
        self.clock += 1
        self.browsers[marker][student["name"], text] = {
            **{"question": "shapes.WHY", "student": student["alias"], "answer": student["answer"]},
            **{"points": points, "out_of": 2, "comment": f"Note {self.clock}.", "seen": {marker: self.clock}},
        }

    def mark(self):
        for text, student in self.offered(marker := self.rng.choice(MARKERS)):
            if self.rng.random() < 0.5:
                self.give(marker, text, student, self.rng.choice([0, 0.5, 2]))

    def save(self, marker=None):
        marker = marker or self.rng.choice(MARKERS)
        heading = {"kind": "grader marks", "folder": Folder(self.out).marks.key.folder, "marker": marker}
        marks = self.browsers[marker]
        name = self.rng.choice(["marks.json", f"marks-{marker}.json"])
        (self.out / name).write_text(json.dumps(heading | {"marks": list(marks.values())}))
        write_reports(self.out)
        self.taken |= {(*words, marker): mark for words, mark in marks.items()}

    def lose(self):
        self.browsers[self.rng.choice(MARKERS)].clear()
        for path in self.out.glob("marks*.json"):
            path.unlink()

    def override(self, student=None):
        self.clock += 1
        student = student or self.rng.choice(STUDENTS)
        self.scores[student], self.outdated[student] = (self.rng.choice([None, 1, 1.5]), self.clock), set()
        self.scores = {who: row for who, row in self.scores.items() if row[0]}
        override(self.out, *(f"{who},WHY,{score},,,Row {at}." for who, (score, at) in self.scores.items()))

    def switch(self):
        self.keeps_higher = not self.keeps_higher
        update_policy(self.out, keep_higher=self.keeps_higher)

    def expected(self, student):
        """The grade, and the comments that have to reach the student with it."""
        gradings = []
        for at, (text, tested) in enumerate(self.attempts[student]):
            marks = [mark for key, mark in self.taken.items() if key[:2] == (student, text)]
            given = {self.scores[student][0]} if student in self.scores else {m["points"] for m in marks}
            is_final = len(given) == 1 and at not in self.outdated[student]
            so_far = tested + max(given, default=0)
            gradings.append((so_far, is_final, [mark["comment"] for mark in marks]))
        best = gradings[-1]
        if self.keeps_higher and best[1]:
            best = max([best, *gradings], key=lambda each: each[0])
        return (best[0], best[2]) if best[1] else (None, [])

    def check(self):
        for grade in Folder(self.out).grades():
            final, comments = self.expected(grade.result.student)
            assert grade.final == final
            told = "".join(grade.comments.get("shapes.WHY", []))
            assert [comment for comment in comments if comment not in told] == []

    def settle(self):
        """Do only what the report says: edit an outdated row, and mark what the pages offer."""
        for student in [student for student in STUDENTS if self.outdated[student]]:
            self.override(student)
        self.deal()
        for marker in MARKERS:
            for text, student in self.offered(marker):
                self.give(marker, text, student, 1)
            self.save(marker)


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.long) for n in range(2, 20))])
def test_no_mark_is_lost_or_goes_astray_and_every_grade_can_be_settled(tmp_path, seed):
    term = Term(tmp_path, rng := random.Random(seed))
    steps = (
        [term.mark, term.save] * 3 + [term.resubmit, term.deal] * 2 + [term.lose, term.override, term.switch]
    )
    for step in rng.choices(steps, k=40):
        step()
        term.check()
    for _ in range(len(TEXTS) + 1):
        if None in finals(tmp_path).values():
            term.settle()
            term.check()
    assert None not in finals(tmp_path).values()
    assert write_reports(tmp_path).attention.keys() <= {"hard task"}
    record = (tmp_path / "history/marks.jsonl").read_text()
    assert all(mark["comment"] in record for mark in term.taken.values())
