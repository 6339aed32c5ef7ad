"""Grading a class into a folder, so that a stop at any moment loses nothing but the work in hand."""

import contextlib
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from ..errors import InputError
from ..files import write_atomically
from ..grades.attempts import Attempt, Attempts
from ..grades.results import Heading, Result, own_folder, read_fields, read_result, result_path
from ..grades.store import UNFINISHED, Store
from ..grades.values import count, seconds
from ..intake import Entry
from ..lesson import Lesson
from . import workers
from .settings import Settings

_SAMPLE = 15
# Work that is this far from all the rest, or from its deadline, is another term's.
_A_TERM = 150 * 86400
_RUNNING = (
    "# `grader grade{}` is running here, or was stopped. Run the same command again to finish.\n"
    "# Until then, grades.csv, report.html and feedback/ are out of date. These were to be graded:\n"
)


class Batch:
    """Takes the attempts in and works out what needs grading, when it is made."""

    def __init__(
        self, entries: list[Entry], lesson: Lesson, settings: Settings, store: Store, force: bool
    ) -> None:
        self._lesson, self._settings, self._store = lesson, settings, store
        self._digest, self._marker = settings.digest(lesson.digest()), store.out / UNFINISHED
        self._entries = {each.student: each for each in entries if each.student not in store.folder.dropped}
        self._any = entries[0]
        self.dropped = sorted({each.student for each in entries} - self._entries.keys())
        self.departed = [student for student in store.stored if student not in self._entries]
        # The same command carries on where it stopped, even if that command says --force.
        was_forced = self._marker.exists() and b"--force`" in self._marker.read_bytes()[:40]
        self.resumed = self._marker.exists() and (was_forced or not force)
        self._forced = force or was_forced
        self._begun = self._marker.stat().st_mtime_ns if was_forced else None
        for entry in self._entries.values():
            take(store, entry)
        self.arrived = {name: each.hand_in.uploads[0].attempt.files for name, each in self._entries.items()}
        self.older = [
            name for name, files in self.arrived.items() if store.attempts(name).all[-1].files != files
        ]
        students = sorted({*self._entries, *store.folder.attempts} - store.folder.dropped.keys())
        self.todo = [(student, at) for student in students for at in self._owed(store.attempts(student))]
        self.unchanged = len(self._entries.keys() - {student for student, _ in self.todo})

    def grade(self, runner: workers.Runner) -> Iterator[Result]:
        """Yield each result once it is on disk."""
        jobs: dict[int, tuple[Attempts, int]] = {}

        def order(student: str, at: int) -> workers.Order:
            attempts = self._store.attempts(student)
            submission = self._entries.get(student, self._any).as_of(student, attempts, at).read()
            jobs[id(submission)] = attempts, at
            # The grader checks which verdicts still hold. An older attempt never gains by a newer one's.
            earlier = attempts.result if attempts.key(at) == attempts.key(-1) and not self._forced else None
            return submission, read_result(earlier) if earlier else None

        orders = (order(student, at) for student, at in self.todo)
        for done, ((submission, _), future) in enumerate(runner.run(workers.regrade, orders)):
            result = workers.result_or_error(self._lesson, submission, future.result)
            attempts, at = jobs.pop(id(submission))
            result.attempt, result.age, result.suite_digest = attempts.key(at), submission.age, self._digest
            result.feedback = self._settings.feedback or result.feedback
            # No sooner: a run that is refused at its start leaves a finished folder finished.
            if not done and self._begun is None:
                names = dict.fromkeys(f"{student}\n" for student, _ in self.todo)
                self._marker.unlink(missing_ok=True)
                write_atomically(self._marker, _RUNNING.format(" --force" * self._forced) + "".join(names))
            is_latest = attempts.key(at) == attempts.key(-1)
            self._store.put(result, submission.attachments, is_latest)
            if is_latest:  # its date says that a forced run has got this far
                os.utime(result_path(self._store.out, result.student))
            yield result

    def finish(self) -> None:
        self._marker.unlink(missing_ok=True)

    def _owed(self, attempts: Attempts) -> list[int]:
        """The attempts that have no grading by these tests, the latest first."""
        graded: dict[str, Path] = {}
        for path in attempts.result_files():
            with contextlib.suppress(InputError):
                heading = read_fields(path, Heading)
                if heading.suite_digest == self._digest and not heading.has_failed:
                    graded.setdefault(heading.attempt, path)
        keys = {attempts.key(at): at for at in range(len(attempts.all)) if attempts.all[at].files}
        is_redone = self._begun and attempts.result and attempts.result.stat().st_mtime_ns >= self._begun
        if self._forced and not is_redone:
            graded = {}
        if attempts.all and graded.get(attempts.key(-1)) != attempts.result:
            graded.pop(attempts.key(-1), None)
        owed = [at for key, at in reversed(keys.items()) if key not in graded]
        if owed:
            self._store.record(attempts.student)
        return owed


def take(store: Store, entry: Entry) -> Attempts:
    arrived = entry.keep(own_folder(store.out / "attempts", entry.student))
    known = store.folder.attempts.get(entry.student)
    old = known.all[-1] if known and known.all else Attempt()
    # An earlier release kept no files, so only the code tells that this is the work whose time it knew.
    if old.work and old.time and not arrived[-1].time and entry.read().digest()[:64] == old.work[:64]:
        arrived[-1].time = old.time
    return store.take(entry.student, entry.hand_in.origin, arrived)


def refuse_another_handout(
    entries: list[Entry], lesson: Lesson, is_chosen: bool, has_results: bool = False
) -> None:
    """Stop if most hand-ins are for something else. A lesson that `is_chosen` may have been edited since."""
    sample = entries[:: -(-len(entries) // _SAMPLE)]
    handouts = [handout for entry in sample if (handout := entry.handout())]
    tally = Counter((each.lesson, each.part) for each in handouts)
    (name, part), size = max(tally.items(), key=lambda pair: pair[1], default=(("", ""), 0))
    points = {task.id: task.points for task in lesson.tasks}
    remedy = "Give the --lesson and --part that it was released with"
    if size * 2 > len(sample) and (name, part) != (lesson.name, lesson.part):
        cause = f"{f'the part {part!r} of ' if part else ''}the lesson {name!r}"
        remedy = f"Give --part {part or 'none'}" if name == lesson.name else remedy
    elif not (is_chosen or has_results) and sum(each.points != points for each in handouts) * 2 > len(sample):
        cause = "an edited copy of the lesson, with other tasks or points"
    elif handouts or has_results:
        return
    else:
        # An earlier release's hand-ins say nothing, but each has at least the stub of every task handed out.
        lacking = [tasks for entry in sample if (tasks := entry.lacks()) is not None]
        if len(lacking) * 2 < len(sample) or not (missing := sorted(set.intersection(*lacking))):
            return
        cause = f"a part, or an edited copy, that lacks {count(len(missing), 'task')} such as {missing[0]}"
    raise InputError(
        f"This work was written for {cause}, so nothing was graded. {remedy}. "
        "`grader grade --force` grades it all the same."
    )


def refuse_another_class(entries: list[Entry], store: Store) -> None:
    folder, students = store.folder, {entry.student for entry in entries}
    old = [seconds(each.time) for kept in folder.attempts.values() for each in kept.all[-1:] if each.time]
    new = [seconds(time) for entry in entries[:: -(-len(entries) // _SAMPLE)] if (time := entry.time())]
    is_known, due = bool(old and new), folder.policy.due
    if is_known and abs(gap := median(new) - median(old)) > _A_TERM:
        cause = f"work that is {abs(gap) / 86400:.0f} days {'older' if gap > 0 else 'newer'} than this"
    elif len(new) > 1 and folder.policy.penalises and due and min(new) - seconds(due) > _A_TERM:
        cause = f"the deadline {due:%Y-%m-%d}, which is months before all this work"
    elif (
        is_known
        or len(students & folder.attempts.keys()) * 2 >= min(len(students), len(folder.attempts))
        or all(folder.roster.expects(each.student, each.hand_in.origin) for each in entries)
    ):
        return
    else:
        cause = f"results of other students, such as {min(folder.attempts.keys() - students)}"
    raise InputError(
        f"{store.out} holds {cause}. Give --out another folder, or add this work to it with --force."
    )
