"""attempts/STUDENT/: all that a student has handed in. An attempt is files and a time, and none is removed.

A result names the files that it is a grading of. The times are here, so learning one needs no grading.
"""

import hashlib
import math
from collections.abc import Iterator
from datetime import datetime
from itertools import takewhile
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..files import write_atomically
from .history import History
from .migration import work_in
from .policy import Policy
from .results import Origin, Result, own_folder, read_json, read_result, result_files, stored_name
from .values import alphabetical, seconds


class Attempt(msgspec.Struct, kw_only=True, omit_defaults=True):
    # The digest that names the zip of its files. An earlier release kept none, only the `work` in a result.
    files: str = ""
    work: str = ""
    # These three are as in an Origin.
    time: datetime | None = None
    zone: str = ""
    marked_late: bool | None = None
    # Whether a file that it lacks is taken from the attempt before.
    adds: bool = False
    # These order attempts that have no time: a number that the platform counts up, and the download's age.
    serial: int = 0
    downloaded: float = 0


class _Record(msgspec.Struct, kw_only=True, omit_defaults=True):
    origin: Origin
    # The oldest first.
    attempts: list[Attempt]
    # A download has come since the platform last gave the times.
    is_fresh: bool = False


class Attempts:
    def __init__(self, out: Path, student: str, result: Path | None) -> None:
        self.student, self.result = student, result
        self.folder, self.history = (own_folder(out / name, student) for name in ("attempts", "history"))
        self._path = self.folder / "record.json"
        record = read_json(self._path, _Record, "Restore it, or move it away and grade again.")
        if not record:
            origin, works = work_in(out, student, self.result_files())
            attempts = [
                Attempt(work=work, time=came.submitted_at, zone=came.zone, marked_late=came.marked_late)
                for work, came in reversed(works.items())
            ]
            record = _Record(origin=origin, attempts=attempts if result else [])
        self.origin, self.all, self._is_fresh = record.origin, record.attempts, record.is_fresh

    def stack(self, at: int) -> list[Attempt]:
        """An attempt, and then those that it adds to. A mended copy of one takes its place."""
        stack: dict[object, Attempt] = {}
        for each in self.all[at::-1] if self.all[at].adds else [self.all[at]]:
            if each.files:
                stack.setdefault((each.time, 0 if each.time else each.serial), each)
        return list(stack.values())

    def key(self, at: int) -> str:
        """Identify the files that are graded for an attempt."""
        digest = hashlib.sha256(" ".join(each.files for each in self.stack(at)).encode()).hexdigest()[:16]
        return digest if self.all[at].files else ""

    def result_files(self) -> list[Path]:
        """Every grading that is kept, the latest first."""
        kept = sorted(self.history.glob("[!.]*.json"), key=lambda path: -path.stat().st_mtime_ns)
        return [*filter(None, [self.result]), *kept]

    def gradings(self, at: int) -> Iterator[Result]:
        """Those of one attempt, the latest first, each with the attempt's time."""
        key, attempt = self.key(at), self.all[at]
        for result in map(read_result, self.result_files()):
            if result.attempt == key if key else result.submission_digest == attempt.work:
                # The time is that of the latest attempt to supply a graded file.
                timed = self.stack(at)[result.age] if key else attempt
                result.origin = replace(
                    self.origin, submitted_at=timed.time, zone=timed.zone, marked_late=timed.marked_late
                )
                yield result

    def grading(self, at: int) -> Result | None:
        return next(self.gradings(at), None) if self.all else None

    @property
    def is_in_order(self) -> bool:
        """False if one download held several attempts, and the time of one could not be read."""
        newest = max((each.downloaded for each in self.all), default=0)
        last = [each for each in self.all if each.downloaded == newest > 0]
        return len(last) < 2 or all(each.time or each.serial or not each.adds for each in last)

    def take(self, origin: Origin, arrived: list[Attempt]) -> None:
        """Add a download's attempts, the oldest first. Those that are here already change nothing."""
        newest = max((each.downloaded for each in self.all), default=0)
        if not 0 < arrived[-1].downloaded < newest:
            self.origin = replace(origin, submitted_at=None, zone="", marked_late=None)
            self._is_fresh |= arrived[-1].downloaded > newest
        for new in arrived:
            # A plain folder says nothing of its age, so it is taken to be the newest.
            new.downloaded = new.downloaded or newest
            new.serial = new.serial or max((each.serial for each in self.all), default=0)
            same = [each for each in self.all if (each.files, each.serial) == (new.files, new.serial)]
            if old := next((a for a in same[::-1] if None in (a.time, new.time) or a.time == new.time), None):
                self.all.remove(old)
                new.downloaded = max(old.downloaded, new.downloaded)
                new.time, new.zone = (new.time, new.zone) if new.time else (old.time, old.zone)
            self.all.append(new)
        self._save()

    def learn(self, time: datetime, policy: Policy, is_news: bool, files: str | None = None) -> None:
        """Take a time at which the platform says that work came, if that can be work that is here.

        `files` are those that were given together with the time.
        """
        order = self._by_arrival()
        order = [each for each in order if each.files] or order
        known = [each.time for each in order if each.time]
        # Otherwise it is the time of the last download to come before any that has a later one.
        earlier = list(takewhile(lambda each: not each.time or policy.is_later(time, each.time), order))
        earlier = [each for each in order if each.files == files and not each.time] or earlier
        if earlier and all(policy.is_later(time, t) or policy.is_later(t, time) for t in known):
            attempt = earlier[-1]
            came = attempt.downloaded or (self.result.stat().st_mtime if self.result else math.inf)
            # Without a zone, a time can be up to 14 hours ahead of the clock.
            leeway = 0 if policy.local(time).tzinfo else 14 * 3600
            is_in_download = seconds(policy.local(time)) <= came + leeway
            if is_in_download and attempt.time is None:
                attempt.time = time
            elif is_in_download and self._is_fresh and attempt is order[-1]:
                self.all.append(replace(attempt, time=time))
        self._is_fresh &= not is_news
        self._save()

    def lacks(self, time: datetime, policy: Policy) -> bool:
        """Whether something that was handed in at this time is later than all that is here."""
        return all(policy.is_later(time, a.time) for a in self.all if a.time)

    def _by_arrival(self) -> list[Attempt]:
        return sorted(self.all, key=lambda each: (each.serial, each.downloaded))

    def _save(self) -> None:
        # An attempt with no time is the latest if it was the last to arrive. Nothing else can place it.
        order = self._by_arrival()
        places = [seconds(a.time) if a.time else math.inf if a is order[-1] else -math.inf for a in order]
        self.all[:] = [order[at] for at in sorted(range(len(order)), key=places.__getitem__)]
        record = _Record(origin=self.origin, attempts=self.all, is_fresh=self._is_fresh)
        write_atomically(self._path, msgspec.json.format(msgspec.json.encode(record)))


def read_attempts(out: Path) -> dict[str, Attempts]:
    """By student. One whose result has been deleted is still known by their attempts or their history."""
    results: dict[str, Path | None] = {**result_files(out), **result_files(out, "dropped")}
    for path in out.glob("attempts/*/record.json"):
        results.setdefault(stored_name(path.parent.name), None)
    history = History(out)
    for student in {stored_name(path.name) for path in out.glob("history/[!.]*")} - results.keys():
        last = [entry.state for entry in history.entries(student)[-1:]]
        if last and last[0].owner == student and last[0].submission_digest and not last[0].dropped:
            results[student] = None
    return {name: Attempts(out, name, results[name]) for name in alphabetical(results)}
