"""Why a person should look at a submission: work may be there that was not graded, or not fairly.

Each sentence is shown to the instructor and to the student. Plain wrong or unfinished work gets none.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath

from ..grades.results import Result
from ..intake.names import is_document, is_named_for
from ..intake.submission import Submission
from ..kit.loader.findings import LACKS, Finding, listed
from ..kit.loader.text import printable, shorten
from .explaining import ANSWER_LENGTH

_SENTENCES = 30
_PYTHON_2 = re.compile(r"""^[^#\n]*\bxrange\(|^\s*print +[\w'"]""", re.MULTILINE)
_NONE, _FAILED, _UNANSWERED = (), ("failed",), ("not_started",)
_UNFINISHED = (*_UNANSWERED, *_FAILED)
# The statuses for which a finding about a task is told, and those for which the task is then held.
# A kind that is not here is always told, and holds nothing.
_WEIGHTS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    **dict.fromkeys(["unread", "other_copy", "not_code"], (_UNFINISHED, _UNANSWERED)),
    **dict.fromkeys(["deleted", "nested", "renamed"], (_UNANSWERED, _UNANSWERED)),
    **dict.fromkeys([*LACKS, "replaced", "not_run", "misfit"], (_FAILED, _NONE)),
    # The code may well be right, and nothing that the student could run would have told them otherwise.
    **dict.fromkeys(["module", "gpu", "old", "left_out", "entangled", "unloadable"], (_FAILED, _FAILED)),
}


def attend(
    result: Result,
    submission: Submission,
    findings: Collection[Finding] = (),
    written: Collection[str] = (),
    ignored: Collection[str] = (),
) -> None:
    """Fill `result.attention`, and hold each task in doubt for review, which keeps the grade blank.

    `written` names the tasks whose answer is a text, such as a proof.
    """
    review = _Review(result, submission, written, ignored)
    if submission.problem:
        review.say(Finding("problem", detail=submission.problem))
    # Another part's tasks may have names close to this one's.
    is_misdirected = any(doubt.kind == "other_part" for doubt in submission.doubts)
    for finding in [*submission.doubts, *findings]:
        if finding.kind not in LACKS and not (is_misdirected and finding.kind == "renamed"):
            review.weigh(finding)
    review.weigh_hindrances([finding for finding in findings if finding.kind in LACKS])
    review.weigh_attachments()
    result.attention = list(review.sentences)[:_SENTENCES]
    result.attention_on = {text: ids for text in result.attention if (ids := review.sentences[text])}


class _Review:
    def __init__(
        self, result: Result, submission: Submission, written: Collection[str], ignored: Collection[str]
    ) -> None:
        # Each with the ids that it is about.
        self.sentences: dict[str, list[str]] = {}
        self._ids = [row.id for row in result.tasks] + [item.id for item in result.explanations]
        self._rows = {row.id.partition(".")[2]: row for row in result.tasks if row.id not in ignored}
        # As they were before any task was held.
        self._statuses = {name: row.status for name, row in self._rows.items()}
        self._blank = {item.id.partition(".")[2]: item for item in result.explanations if not item.text}
        self._submission = submission
        self._written = self._among(written, _UNFINISHED)

    def _among(self, names: Collection[str], statuses: tuple[str, ...]) -> list[str]:
        # Intake knows a method by its class.
        return [
            name
            for name, status in self._statuses.items()
            if status in statuses and (name in names or name.partition(".")[0] in names)
        ]

    def say(self, finding: Finding, hold: Collection[str] = ()) -> None:
        sentence = printable(shorten(str(finding), 600))
        self.sentences[sentence] = [id for id in self._ids if id.partition(".")[2] in (hold or finding.names)]
        for row in (self._rows[name] for name in hold):
            if row.status == "not_started" or not row.message:
                row.message = sentence
            row.status = "needs_review"

    def weigh(self, finding: Finding) -> None:
        kind, unanswered = finding.kind, self._among(self._rows, _UNANSWERED)
        if kind == "text_beside":
            self._take_text(finding)
        elif kind == "other_part":
            self.say(finding if finding.detail else Finding("main_part"), unanswered)
        elif kind == "other_lesson":
            if not (self._submission.problem or any(row.score for row in self._rows.values())):
                self.say(finding, unanswered)
        elif kind not in _WEIGHTS or (kind == "not_code" and self._submission.problem):
            self.say(finding)
        elif names := self._among(finding.names, _WEIGHTS[kind][0]):
            self.say(replace(finding, names=names), self._among(names, _WEIGHTS[kind][1]))

    def _take_text(self, finding: Finding) -> None:
        text = printable(shorten(finding.detail, ANSWER_LENGTH))
        for name in finding.names:
            if item := self._blank.pop(name, None):
                item.text = text
                self.say(Finding("text_taken", finding.where, [name]))
            elif name in self._among(self._written, _UNANSWERED):
                self.say(replace(finding, names=[name]), [name])
                self._rows[name].detail = text

    def weigh_hindrances(self, findings: list[Finding]) -> None:
        hindered = {name: found for found in findings for name in self._among(found.names, _FAILED)}
        # With nothing else to go by, the whole grade is in doubt.
        is_all = len(hindered) == len(self._rows) - len(self._among(self._rows, _UNANSWERED)) > 1
        groups: dict[str, Finding] = {}
        for name, found in hindered.items():
            lack = self._lack(found)
            groups.setdefault(str(lack), lack).names.append(name)
            self._rows[name].error = str(lack).partition(" because ")[2]
        for lack in groups.values():
            self.say(lack, lack.names if is_all or _WEIGHTS[lack.kind][1] else ())

    def _lack(self, hindrance: Finding) -> Finding:
        """Tell a want of something that was handed in from one of the machine's."""
        is_module = hindrance.kind == "module"
        last = re.split(r"\." if is_module else r"[/\\]", hindrance.detail)[-1]
        texts = [text for pieces in self._submission.modules.values() for _, text in pieces]
        for path, cause in self._submission.left_out.items() if hindrance.kind in ("file", "module") else ():
            file = PurePosixPath(path)
            names = (*file.parent.parts, file.stem) if is_module else (file.name,)
            # Some libraries do not say which file they missed.
            if last in names or (not last and any(file.name in text for text in texts)):
                return Finding("left_out", path, detail=cause)
        if hindrance.kind == "maybe_old" and any(map(_PYTHON_2.search, texts)):
            return Finding("old")
        # A name that the code made up while it ran could carry a hidden test's input.
        return Finding(hindrance.kind, detail=last if any(last in text for text in texts) else "")

    def weigh_attachments(self) -> None:
        """Name the files that may hold an answer, grouped by what they may answer and the tasks held."""
        unanswered = self._among(self._rows, _UNANSWERED)
        wanting = dict.fromkeys([*unanswered, *self._written, *self._blank])
        marked = [name for name, item in self._blank.items() if item.manual_points]
        groups: dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]] = {}
        for file in [*self._submission.attachments, *filter(is_document, self._submission.left_out)]:
            named = [name for name in wanting if is_named_for(file, name)]
            if names := named or [*self._written, *marked] or (unanswered if is_document(file) else []):
                held = tuple(name for name in named or self._written if name in self._rows)
                groups.setdefault((tuple(names), held), []).append(file)
        for (answers, held), files in groups.items():
            self.say(Finding("attached", listed(files), list(answers)), held)
