"""Writing to an output folder: taking it over, and storing attempts, results and what a platform says."""

import contextlib
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from ..errors import InputError
from ..files import PARTIAL, write_atomically
from .attempts import Attempt, Attempts
from .course import COURSE, Settings
from .decisions import ids_named
from .folder import CONTESTED, LISTS, Folder, OpenLink
from .marks.answers import answers_of
from .migration import is_same_work
from .results import (
    Heading,
    Origin,
    Result,
    attachments_of,
    own_folder,
    read_fields,
    read_result,
    refuse_newer,
    result_files,
    result_path,
    write_result,
)
from .roster import Listed, Person
from .values import fold, seconds

# It stands from the first new result until the reports are whole.
UNFINISHED = "UNFINISHED.txt"
_WRITTEN = ("results", "feedback", "attachments", "attempts", "history", "dropped")
# The files of each student in a download that was given together with a list.
Arrived = dict[str, str]


def check_place(out: Path, source: Path, entries: Collection[str] = ()) -> None:
    """Refuse an output folder that would hide or change a submission. `entries` are the class's names."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. --out takes a folder.")
    if (out / COURSE).exists():
        raise InputError(f"{out} is a course. Give --out one of its assignments, such as {out / 'hw1'}.")
    place, top = out.resolve(), source.resolve()
    if place == top or any(top.is_relative_to(place / name) for name in _WRITTEN):
        raise InputError(f"The results would be written among the submissions in {source}. Change --out.")
    if place.is_relative_to(top):
        is_ours = any((out / name).exists() for name in (".lock", "overrides.csv", "policy.toml"))
        is_taken = out.exists() and any(out.iterdir()) and not is_ours
        if is_taken or any(part in entries for part in place.relative_to(top).parts[:-1]):
            raise InputError(f"{out} seems to be part of a submission. Give --out a new folder.")


def make_private(folder: Path, is_new: bool = True) -> None:
    """Close a folder to other users. Its owner may since have opened one that is not new to a group."""
    folder.mkdir(parents=True, exist_ok=True)
    if not hasattr(os, "getuid") or os.getuid() in (0, folder.stat().st_uid):
        with contextlib.suppress(PermissionError):  # some shared disks have no modes
            folder.chmod(folder.stat().st_mode & ~(0o077 if is_new else 0o007))


@contextlib.contextmanager
def locked(out: Path, patience: float = 0) -> Iterator[None]:
    """Hold the folder. The lock ends with its process, however that ends."""
    make_private(out, is_new=not (out / "grades.csv").exists())
    lock = FileLock(out / ".lock", timeout=patience)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another grader is writing to {out}. Try again when it has finished.") from None
    try:
        # A course's assignments have locks of their own.
        for partial in out.glob(PARTIAL) if (out / COURSE).exists() else out.rglob(PARTIAL):
            partial.unlink()
        yield
    finally:
        lock.release()


def require_results(out: Path, lesson: str | None = None) -> None:
    """Refuse a folder that was never graded into, or whose results are not for the lesson of this name."""
    if (out / UNFINISHED).exists():
        raise InputError(
            f"Grading into {out} has not finished, so results are missing or out of date. Let it end, or run "
            f"the same `grader grade` again. To use the results as they are, delete {out / UNFINISHED}."
        )
    if not (files := result_files(out) | result_files(out, "dropped")):
        raise InputError(f"{out} holds no results. Name the folder that `grader grade --out` wrote.")
    for student, path in files.items() if lesson else ():
        if (found := read_fields(path, Heading).lesson) not in ("", lesson):
            raise InputError(f"The result of {student} in {out} is for the lesson {found!r}, not {lesson!r}.")


class Store:
    """Refuses a folder whose results must not be overwritten. The caller holds the folder's lock."""

    def __init__(
        self,
        out: Path,
        lesson: str,
        part: str,
        students: Collection[str],
        link: OpenLink | None = None,
        changes: Settings | None = None,
    ) -> None:
        self.out = out
        # A damaged result is left out, so that its student is graded again.
        self.stored: dict[str, Heading] = {}
        for student, path in result_files(out).items():
            try:
                self.stored[student] = read_fields(path, Heading)
            except InputError as error:
                if student not in students and not own_folder(out / "attempts", student).exists():
                    raise InputError(
                        f"{error} The class has no {student} to grade, so move it away."
                    ) from None
            else:
                _check_heading(path, self.stored[student], lesson, part)
        # As it was before this run.
        self.folder = Folder(out, link, changes=changes)
        self._taken: dict[str, Attempts] = {}
        self._recorded: set[str] = set()

    def refuse_forgetting(self, given: Collection[str]) -> None:
        """An earlier release kept no options, and only named them in each result."""
        for heading in self.stored.values():
            if forgotten := [option for option in heading.options if option.split()[0][2:] not in given]:
                raise InputError(
                    f"{self.out} was graded with {' and '.join(forgotten)}, which this command leaves out. "
                    "Give the same once more, or add --force to grade everyone without."
                )

    def attempts(self, student: str) -> Attempts:
        return self._taken.get(student) or self.folder.attempts[student]

    def take(self, student: str, origin: Origin, arrived: list[Attempt]) -> Attempts:
        """Add attempts whose files are stored already."""
        result = self.folder.attempts[student].result if student in self.stored else None
        attempts = self._taken[student] = Attempts(self.out, student, result)
        if not all(
            any((new.files, new.time or a.time) == (a.files, a.time) for a in attempts.all) for new in arrived
        ):
            self.record(student)
        attempts.take(origin, arrived)
        return attempts

    def record(self, student: str) -> None:
        """A grade that is about to end must be on record first. The reports record the new one."""
        if student in self.stored and student not in self._recorded:
            self._recorded.add(student)
            if "not graded" not in (grade := self.folder.grade(student)).doubts:
                self.folder.history.record(grade)
            self.folder.marks.record.keep()

    def put(self, result: Result, attachments: Mapping[str, bytes], is_latest: bool = True) -> None:
        """Store a new grading. A stop at any moment leaves either the old result or the new."""
        student, history = result.student, self.folder.history
        place = own_folder(self.out / "attachments", student)
        for name in attachments:
            if not (place / name).resolve().is_relative_to(place.resolve()):
                raise InputError(f"The attachment {name!r} of {student} has a name that leaves its folder.")
        if not is_latest:
            if not result.has("grader_error"):
                history.keep(student, result, attachments)
            return
        if student in self.stored:
            self.record(student)
            old = read_result(self.folder.attempts[student].result or result_path(self.out, student))
            paths = attachments_of(self.out, student, old)
            files = {path.relative_to(place).as_posix(): path.read_bytes() for path in paths}
            history.keep(student, old, files, result)
        shutil.rmtree(place, ignore_errors=True)
        for name, content in attachments.items():
            write_atomically(place / name, content)
        if student in self.stored:
            # An earlier release took more files for attachments, and its digest covers those.
            is_same = is_same_work(old, result) or (
                (old.attempt, old.submission_digest[:64]) == ("", result.submission_digest[:64])
                and attachments.items() < files.items()
            )
            if is_same:
                result.overrides_before = old.overrides_before
                self.folder.marks.carry(old, result)
            else:
                result.overrides_before = self._outdated(student, old, result)
        # A first result may take the place of a partner's, or of their own under another number.
        elif (owner := self.folder.roster.replaced_by(student, result.origin)) in self.stored:
            result.overrides_before = self._outdated(owner, self.folder.latest(owner), result)
        write_result(self.out, result)

    def _outdated(self, owner: str, old: Result, new: Result) -> list[str]:
        """The scores in overrides.csv that were given for other words than the new result has."""
        if old.submission_digest == new.submission_digest:
            return old.overrides_before
        team = self.folder.roster.team_of(self.folder.people[owner])
        rulings = [row for person in team for row in person.rows if row.score is not None]
        tested = [{task.id: task.score for task in each.tasks} for each in (old, new)]
        before, now = answers_of(old, self.out, owner), answers_of(new, self.out, new.student)
        unchanged = {
            row.ruling
            for row in rulings
            for id in ids_named(row.task, before.keys() & now.keys())
            if (before[id].digest, tested[0].get(id)) == (now[id].digest, tested[1].get(id))
        }
        return sorted({row.ruling for row in rulings} - unchanged | {*old.overrides_before})


def _check_heading(path: Path, heading: Heading, lesson: str, part: str) -> None:
    refuse_newer(path, heading.format)
    if heading.lesson and heading.lesson != lesson:
        raise InputError(
            f"{path} is a result of the lesson {heading.lesson!r}, not {lesson!r}. "
            "Give --out another folder, or name that lesson with --lesson."
        )
    # An earlier release left the part out of the result of a worker that died.
    if heading.part != part and not heading.has_failed:
        found, wanted = (
            f"the part {name!r}" if name else "the default part" for name in (heading.part, part)
        )
        raise InputError(
            f"{path} is a result of {found}, not {wanted}. "
            f"Give --out another folder, or give --part {heading.part or 'none'}."
        )


def take_list(
    folder: Folder, source: str, rows: list[Listed], refusal: str = "", arrived: Arrived | None = None
) -> Folder:
    """Store what a platform says of the students. With a `refusal`, some submission must be one of theirs."""
    merged = {_key(row): row for row in folder.lists.get(source, [])}
    for row in rows:
        old = merged.get(_key(row), row)
        # An older list takes back no extension. The work's time tells its age better than the file's date.
        before = seconds(old.submitted) if old.submitted else 0
        is_older = (seconds(row.submitted) if row.submitted else before, row.said) < (before, old.said)
        merged[_key(row)] = old if is_older else row
    lists = folder.lists | {source: list(merged.values())}
    folder = Folder(folder.out, folder.open_link, lists=lists)
    people = [(person, row) for row in rows for person in folder.roster.by_id(row.known_as)]
    is_here = (folder.student_of(p) or folder.absence(p) in (CONTESTED, "dropped") for p, _ in people)
    if refusal and not any(is_here):
        raise InputError(refusal)
    write_atomically(folder.out / LISTS, msgspec.json.encode(lists))
    return learn_times(folder, people, arrived)


def learn_times(
    folder: Folder, news: list[tuple[Person, Listed]] | None = None, arrived: Arrived | None = None
) -> Folder:
    """Give attempts the times that the platform has just given, or else those that it gave before."""
    known = [(person, row) for person in folder.roster.people for row in person.listed]
    timed = [(person, row.submitted) for person, row in news or known if row.submitted]
    for person, time in timed:
        names = person.own or [name for name in person.work if folder.roster.author[name].is_teamed]
        # Work that came some other way, beside what the platform has, is not what the time is about.
        for name in sorted(names, key=lambda name: folder.attempts[name].origin.system == "folder")[:1]:
            if folder.attempts[name].all:
                folder.attempts[name].learn(time, folder.policy, news is not None, (arrived or {}).get(name))
    return Folder(folder.out, folder.open_link) if timed else folder


def _key(row: Listed) -> str:
    kinds = ("canvas", "github", "username", "email", "moodle", "sid", "name")
    return fold(next((row.known_as[kind] for kind in kinds if kind in row.known_as), ""))


@contextlib.contextmanager
def moving(folder: Folder, student: str, drop: bool) -> Iterator[None]:
    """Move a result into dropped/ or back out. If what follows is refused, it is moved back."""
    if student not in folder.attempts:
        raise InputError(
            f"{student} handed nothing in. Excuse them in overrides.csv, or take them out of their group."
        )
    was_dropped = student in folder.dropped or any(e.state.dropped for e in folder.history.entries(student))
    if not drop and not was_dropped:
        raise InputError(f"{student} is not dropped from {folder.out}.")
    if not (old := folder.attempts[student].result):
        write_atomically(old := result_path(folder.out, student), folder.blank("grader_error").to_json())
    (place := folder.out / ("dropped" if drop else "results")).mkdir(exist_ok=True)
    new = old.replace(place / old.name)
    try:
        yield
    except InputError:
        new.replace(old)
        raise
