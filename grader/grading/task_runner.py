"""Running one submission's tasks in the sandbox, within the time that it has."""

import builtins
import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import msgspec

from ..grades.results import TaskResult
from ..kit.checks.attempt import Attempt, attempt
from ..kit.checks.check import RULE_COST
from ..kit.checks.failure import Overran
from ..kit.checks.student import Ask
from ..kit.loader.findings import LACKS, Finding
from ..kit.loader.outline import TaskOutline, builds_on
from ..sandbox.session import Killed, Session
from .pairs import got_sound_values, pairs
from .rig import Rig
from .scoring import score, stand_in_message
from .suite import Side
from .tries import Try, best_try, failed_among


class TaskRunner:
    def __init__(self, rig: Rig, session: Session, results: Mapping[str, TaskResult]) -> None:
        """`results` are the verdicts so far, to which the caller adds."""
        self.overruns = 0
        self.notes: list[str] = []
        # By task, the names that its probes used.
        self.looked_up: dict[str, set[str]] = defaultdict(set)
        self._rig, self._suite, self._lesson = rig, rig.suite, rig.lesson
        self._session, self._results = session, results
        self._spent_elsewhere = 0.0

    @property
    def spent(self) -> float:
        return self._session.spent + self._spent_elsewhere

    def has_time(self) -> bool:
        return self._rig.settings.full or self.spent <= self._lesson.limits.submission_seconds

    def seconds(self, task: TaskOutline) -> float:
        limits = self._lesson.limits
        if self._rig.settings.full and any(check.full for check in self._suite.checks["hidden"][task.id]):
            return limits.full_cpu_seconds
        seconds = self._lesson.task(task.id).cpu_seconds or limits.cpu_seconds
        shrunken = seconds * limits.cpu_seconds_after_overruns / limits.cpu_seconds
        return min(seconds, shrunken) if self.overruns >= limits.overruns else seconds

    def failed_bases(self, task: TaskOutline) -> list[TaskOutline]:
        return failed_among(builds_on(task, self._suite.tasks, self._session.loaded.uses), self._results)

    def run(self, task: TaskOutline) -> Try:
        """Return a task's best try. In a notebook, that may be without what later cells did to its names."""
        final, rebound = self._best_try(task, self._session), self._session.loaded.rebound.get(task.name)
        if not (rebound and final.result.status == "failed" and self.has_time()):
            return final
        with self.open(task, task.name, []) as session:
            earlier = self._best_try(task, session)
        # If both fail alike, a helper was probably mended later on; but these are never rebound on purpose.
        is_clash = any(name == task.name or hasattr(builtins, name) for name in rebound)
        is_no_better = (earlier.result.score, is_clash) <= (final.result.score, False)
        if earlier.result.status == "failed" and is_no_better:
            return final
        changes = "; ".join(f"{name} at {place}" for name, place in list(rebound.items())[:3])
        self.notes.append(f"{task.name} was graded as it stood after its own cell. Changed later: {changes}.")
        return earlier

    @contextlib.contextmanager
    def open(self, task: TaskOutline, after: str, bases: list[TaskOutline]) -> Iterator[Session]:
        """Give the submission as it stood `after` a task's cell, with the reference in place of `bases`."""
        if not (after or bases):
            yield self._session
            return
        first = self._session.request
        request = msgspec.structs.replace(first, skip=dict(first.skip), after=after)
        if names := [base.name for base in bases]:
            kept = {*names, *(used for name in names for used in self._suite.reference_uses[name])}
            request.wanted = task.tested_names
            request.stand_ins, request.stand_in_sources = names, self._suite.sources(kept - {task.name})
        with contextlib.closing(self._rig.open(request)) as session:
            yield session
            self._spent_elsewhere += session.spent

    def _best_try(self, task: TaskOutline, session: Session) -> Try:
        def run(bases: list[TaskOutline]) -> Try:
            after = session.request.after
            return self._with_stand_ins(task, bases, after) if bases else self._on_its_own(task, session)

        bases = builds_on(task, self._suite.tasks, session.loaded.uses)
        if any(check.is_ordinary for check in self._suite.checks["hidden"][task.id]):
            # Such a test may be the only one to show a fault of an earlier task that has passed.
            bases = failed_among(bases, self._results)
        return best_try(task, bases, self._results, lambda: pairs(self._suite), run, self.has_time)

    def _on_its_own(self, task: TaskOutline, session: Session) -> Try:
        """Tasks share a process, as a fork costs more than most of them. Only a new one can fail a task."""
        tried = self._try(task, session)
        if task.notebook:
            # A notebook's cells build on each other, and would all have to run again.
            return tried
        if tried.made.failures and (session.is_reused or isinstance(tried.made.stopped, Killed)):
            session.refresh()
            tried = self._try(task, session)
        self.overruns += isinstance(tried.made.stopped, Overran)
        if tried.made.failures:
            session.refresh()
        return tried

    def _with_stand_ins(self, task: TaskOutline, bases: list[TaskOutline], after: str) -> Try:
        """Grade in a child that holds the reference for `bases`, and is then thrown away."""
        with self.open(task, after, bases) as session:
            tried = self._try(task, session)
        self.overruns += isinstance(tried.made.stopped, Overran)
        result = tried.result
        result.stand_ins = [base.id for base in bases]
        result.detail = stand_in_message(result)
        result.message = "" if self._rig.feedback == "score" else result.detail
        # No words of the student's choosing may come out of a child that held the reference.
        tried.findings = [Finding(found.kind, names=[task.name]) for found in tried.findings]
        result.error = ""
        return tried

    def _try(self, task: TaskOutline, session: Session) -> Try:
        is_sound = False
        with session.task(task.name, self.seconds(task)) as ask:
            made = self._attempt(task, "hidden", session, ask)
            hindrance = session.hindrance
            if made.failures and any([b.id, task.id] in pairs(self._suite) for b in self.failed_bases(task)):
                is_sound = got_sound_values(self._suite.student(task, ask, "hidden"), made.asked)
        if not made.failures and self._suite.has_hidden_tests:
            with session.task(task.name, self.seconds(task)) as ask:
                _add_public_failure(made, self._attempt(task, "public", session, ask))
            hindrance = session.hindrance
        findings = [replace(hindrance, names=[task.name])] if hindrance and hindrance.kind in LACKS else []
        return Try(score(self._lesson.task(task.id), made), made, findings, session.request.after, is_sound)

    def _attempt(self, task: TaskOutline, side: Side, session: Session, ask: Ask) -> Attempt:
        def judge(ask: Ask) -> Attempt:
            checks = self._suite.checks_of(task, side, self._rig.settings.full and side == "hidden")
            # The ordinary public ones are among the graded checks already.
            checks = [check for check in checks if side == "hidden" or not check.is_ordinary]
            return attempt(checks, self._suite.student(task, ask, side))

        if self._suite.tests:
            # An ordinary test holds live objects, so its replies cannot be heard ahead of it.
            made = judge(ask)
        else:
            bodies = (side, *(check.body for check in self._suite.checks[side][task.id]))
            made = self._rig.transcripts.attempt(task.name, bodies, session, judge)
        self.looked_up[task.id] |= made.looked_up
        return made


def _add_public_failure(made: Attempt, public: Attempt) -> None:
    """It costs no more than any hidden one, so that failing a hidden check as well is never better."""
    weights = [check.weight for check, _ in made.outcomes if check.weight]
    for check, failure in public.failures[:1]:
        cost = check.cost or min(RULE_COST, min(weights) / sum(weights))
        made.outcomes.append((replace(check, weight=0, cost=cost), failure))
        made.stopped = public.stopped
