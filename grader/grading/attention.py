"""Why a person should look at a submission: work may be there that was not graded.

Each sentence is shown to the instructor and to the student. Plain wrong or unfinished work gets none.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ..grades.results import Result
from ..intake.attachments import is_document, is_named_for
from ..intake.submission import Doubt, Submission
from ..kit.loader.notes import Hindrance, Stray
from ..kit.loader.text import printable, shorten
from ..sandbox.protocol import Loaded
from .explaining import ANSWER_LENGTH

_NAMED = 4
_SENTENCES = 30
_LACKS = {
    "file": "a file that grading does not have",
    "module": "a module that grading does not have",
    "permission": "something that grading refuses: a file outside its own folder, a process or the network",
    "memory": "more memory than grading allows",
    "gpu": "a GPU, which grading does not have",
    "limit": "more than a limit of grading allows",
    "time": "more time than grading allows, though the code was still giving answers",
}


@dataclass
class Facts:
    """What grading learnt beside the verdicts. Tasks go by their bare names."""

    loaded: Loaded = field(default_factory=Loaded)
    hindrances: dict[str, Hindrance] = field(default_factory=dict)
    # The tasks whose answer is a text, such as a proof.
    written: Collection[str] = ()
    # The tasks that were never run, as the submission's time was used up.
    not_run: list[str] = field(default_factory=list)
    is_unloadable: bool = False


def attend(result: Result, submission: Submission, facts: Facts, ignored: Collection[str] = ()) -> None:
    """Fill `result.attention`, and hold each task in doubt for review, which keeps the grade blank."""
    review = _Review(result, submission, facts, ignored)
    if submission.problem:
        review.say(f"The submission could not be read. {submission.problem}")
    if facts.is_unloadable:
        review.say("The code could not be loaded at all, so no task was run.", review.failed)
    for doubt in submission.doubts:
        review.weigh(doubt)
    # Another part's tasks may have names close to this one's.
    if all(doubt.kind != "other_part" for doubt in submission.doubts):
        for name, stray in facts.loaded.strays.items():
            review.weigh_stray(name, stray)
    for item in result.explanations:
        if label := facts.loaded.garbled.get(item.id):
            review.say(
                f"{_bare(item.id)} in {label} is not a valid string; a stray quote may be the cause. "
                "Its words were taken from the source, and some may be missing."
            )
    review.weigh_hindrances()
    review.weigh_attachments()
    if not_run := [name for name in facts.not_run if name in review.rows]:
        review.say(f"Earlier code used up the submission's time, so {_listed(not_run)} could not be run.")
    result.attention = list(dict.fromkeys(review.sentences))[:_SENTENCES]


class _Review:
    def __init__(
        self, result: Result, submission: Submission, facts: Facts, ignored: Collection[str]
    ) -> None:
        self.sentences: list[str] = []
        self.rows = {_bare(row.id): row for row in result.tasks if row.id not in ignored}
        self.failed = [name for name, row in self.rows.items() if row.status == "failed"]
        self.unanswered = [name for name, row in self.rows.items() if row.status == "not_started"]
        self._blank = {_bare(item.id): item for item in result.explanations if not item.text}
        self._submission = submission
        self._facts = facts

    def say(self, sentence: str, hold: Iterable[str] = ()) -> None:
        self.sentences.append(sentence := printable(shorten(sentence, 600)))
        for row in (self.rows[name] for name in hold):
            if row.status == "not_started":
                row.message = sentence
            row.status = "needs_review"

    def weigh(self, doubt: Doubt) -> None:
        where, detail = doubt.where, doubt.detail
        # Intake knows a method by its class.
        unfinished = [
            name for name in [*self.unanswered, *self.failed] if name.partition(".")[0] in doubt.names
        ]
        unanswered = [name for name in unfinished if name in self.unanswered]
        has_points = any(row.score for row in self.rows.values())
        match doubt.kind:
            case "unread" if unfinished:
                self.say(f"{where} was not read: {detail}. It may hold {_listed(unfinished)}.", unanswered)
            case "stray_bytes":
                self.say(
                    f"{where} is not UTF-8 text. The file was graded with \ufffd for each stray byte, "
                    "so a string in it may read wrongly."
                )
            case "other_copy" if unfinished:
                self.say(
                    f"{where} was not graded, and has another answer for {_listed(unfinished)}.", unanswered
                )
            case "not_code" if unfinished:
                self.say(
                    f"{where} holds an answer for {_listed(unfinished)}, but was not graded: {detail}.",
                    unanswered,
                )
            case "not_code" if self._submission.problem:
                self.say(f"{where} holds an answer for {_listed(doubt.names)}, but was not graded: {detail}.")
            case "text_beside":
                for name in doubt.names:
                    self._take_text(name, where, printable(shorten(detail, ANSWER_LENGTH)))
            case "other_part":
                part, option = (f"the part {detail}", f"with --part {detail}")
                if not detail:
                    part, option = "the lesson's main part", "without --part"
                self.say(f"This looks like work for {part}, which is graded {option}.", self.unanswered)
            case "other_lesson" if not has_points and not self._submission.problem:
                self.say(
                    f"This does not look like work for this lesson. Was the wrong file handed in? "
                    f"It holds {where}.",
                    self.unanswered,
                )

    def _take_text(self, name: str, where: str, text: str) -> None:
        if item := self._blank.pop(name, None):
            item.text = text
            self.say(f"{name} is empty, so the text in {where}, which is not a code cell, was taken for it.")
        elif name in self.unanswered and name in self._facts.written:
            self.say(f"{name} is not answered in code, but the text in {where} may be its answer.", [name])
            self.rows[name].detail = text

    def weigh_stray(self, name: str, stray: Stray) -> None:
        hold = [name] if name in self.unanswered else []
        match stray.kind:
            case "deleted" if name in self.rows:
                outcome = "so it was not graded" if hold else "and it was graded all the same"
                self.say(f"{name} is defined, but {stray.place} deletes it, {outcome}.", hold)
            case "replaced" if name in self.failed:
                self.say(f"{name} is defined, but {stray.place} binds the name again, and that was graded.")
            case "nested" if hold:
                self.say(f"{name} at {stray.place} is inside another block, so it was not graded.", hold)
            case "renamed" if hold:
                self.say(
                    f"{name} is not answered, but {stray.name} at {stray.place} may be meant for it.", hold
                )

    def weigh_hindrances(self) -> None:
        hindered = {name: found for name, found in self._facts.hindrances.items() if name in self.failed}
        for note in self._facts.loaded.notes:
            if note.hindrance:
                hindered |= {name: note.hindrance for name in note.tasks if name in self.failed}
        # With nothing else to go by, the whole grade is in doubt.
        is_all = len(hindered) == len(self.rows) - len(self.unanswered) > 1
        groups: dict[tuple[str, bool], list[str]] = {}
        for name, hindrance in hindered.items():
            groups.setdefault(self._lack(hindrance), []).append(name)
        for (lack, was_handed_in), names in groups.items():
            sentence = f"The code for {_listed(names)} failed because it needs {lack}."
            self.say(sentence, names if was_handed_in or is_all else ())

    def _lack(self, hindrance: Hindrance) -> tuple[str, bool]:
        """Word a hindrance, and tell whether it is for want of a file that was handed in."""
        is_module = hindrance.kind == "module"
        last = re.split(r"\." if is_module else r"[/\\]", hindrance.subject)[-1]
        texts = [text for pieces in self._submission.modules.values() for _, text in pieces]
        for path, cause in self._submission.left_out.items() if hindrance.kind in ("file", "module") else ():
            file = PurePosixPath(path)
            names = (*file.parent.parts, file.stem) if is_module else (file.name,)
            # Some libraries do not say which file they missed.
            if last in names or (not last and any(file.name in text for text in texts)):
                return f"{path}, which was handed in but left out: {cause}", True
        # A name that the code made up while it ran could carry a hidden test's input.
        is_written_down = last and any(last in text for text in texts)
        return _LACKS[hindrance.kind] + (f" ({last})" if is_written_down else ""), False

    def weigh_attachments(self) -> None:
        written = [name for name in self.unanswered if name in self._facts.written]
        marked = [name for name, item in self._blank.items() if item.manual_points]
        groups: dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]] = {}
        for file in [*self._submission.attachments, *filter(is_document, self._submission.left_out)]:
            named = [name for name in [*self.unanswered, *self._blank] if is_named_for(file, name)]
            others = self.unanswered if is_document(file) else []
            if names := named or [*written, *marked] or others:
                hold = [name for name in named or written if name in self.rows]
                groups.setdefault((tuple(names), tuple(hold)), []).append(file)
        for (wanting, held), files in groups.items():
            self.say(
                f"No answer was found for {_listed(wanting)}. It may be in {_listed(files)}, "
                "which only a person can read.",
                held,
            )


def _bare(id: str) -> str:
    return id.partition(".")[2]


def _listed(names: Collection[str]) -> str:
    *first, last = (
        [*list(names)[: _NAMED - 1], f"{len(names) - _NAMED + 1} more"] if len(names) > _NAMED else names
    )
    return f"{', '.join(first)} and {last}" if first else last
