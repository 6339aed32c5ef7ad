"""Synthetic bulk downloads, as five systems lay them out, and folders of cloned repositories.

A class is {username: {file name: text}}. Everything else about a student follows from their place in it:

    download = build("canvas", tmp_path, {"aquill": {"cells.py": "..."}})
    download.path, download.students["aquill"], download.people["aquill"].email
"""

import io
import json
import zipfile
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import yaml

Files = Mapping[str, str | bytes]
SYSTEMS = ("canvas", "moodle", "blackboard", "brightspace", "gradescope")
ON_TIME = datetime(2026, 10, 5, 21, 14)
LATE = ON_TIME + timedelta(days=2)


@dataclass(frozen=True)
class Person:
    username: str
    number: int
    time: datetime = ON_TIME

    @property
    def name(self) -> str:
        return f"{self.username.title()} Synthetic"

    @property
    def email(self) -> str:
        return f"{self.username}@example.edu"

    @property
    def sid(self) -> str:
        return f"S{self.number + 1:04}"

    def id(self, system: str) -> str:
        """The name that `grader grade` gives this student."""
        first = {"canvas": 40117, "moodle": 5501, "brightspace": 310045, "gradescope": 700123}
        if system in first:
            return str(first[system] + self.number)
        return f"dl26-lab-{self.username}" if system == "git" else self.username


@dataclass(frozen=True)
class Download:
    path: Path
    # Both by username.
    people: dict[str, Person]
    students: dict[str, str]


def zipped(files: Files, method: int = zipfile.ZIP_DEFLATED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write(path: Path, files: Files) -> Path:
    """Write the files as a zip if the path ends in .zip, and otherwise as a folder."""
    if path.suffix == ".zip":
        write(path.parent, {path.name: zipped(files)})
        return path
    path.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def notebook(*sources: str) -> str:
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [blank | {"id": f"c{n}", "source": text.splitlines(True)} for n, text in enumerate(sources)]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1)


def _flat(files: Files) -> Files:
    """Systems that take no folders get them as a zip, as a student would send them."""
    return {"work.zip": zipped(files)} if any("/" in name for name in files) else files


def canvas(person: Person, files: Files) -> Files:
    letters = "".join(c for c in f"synthetic{person.username}".lower() if c.isalnum())
    start = f"{letters}_{'LATE_' * (person.time > ON_TIME)}{person.id('canvas')}"
    first = 9001000 + 1000 * person.number
    entries = {f"{start}_{first + n}_{name}": text for n, (name, text) in enumerate(_flat(files).items())}
    return entries or {f"{start}_text.html": "<p>Nothing to upload.</p>"}


def moodle(person: Person, files: Files) -> Files:
    start = f"{person.name}_{person.id('moodle')}_assignsubmission"
    entries = {f"{start}_file/{name}": text for name, text in files.items()}
    return entries or {f"{start}_onlinetext/onlinetext.html": "<p>Nothing to upload.</p>"}


def blackboard(person: Person, files: Files) -> Files:
    start = f"Week_5 lab_{person.username}_attempt_{person.time:%Y-%m-%d-%H-%M-%S}"
    files = _flat(files)
    listed = "".join(f"\tOriginal filename: {name}\n\tFilename: {start}_{name}\n\n" for name in files)
    receipt = (
        f"Name: {person.name} ({person.username})\nAssignment: Week_5 lab\n"
        f"Date Submitted: {person.time:%A, %B %d, %Y %I:%M:%S %p} EDT\nCurrent Grade: Needs Grading\n\n"
        f"Submission Field:\nThere is no student submission text data for this assignment.\n\n"
        f"Comments:\nThere are no student comments for this assignment.\n\nFiles:\n{listed}"
    )
    return {f"{start}.txt": receipt} | {f"{start}_{name}": text for name, text in files.items()}


def brightspace(person: Person, files: Files) -> Files:
    time = person.time
    when = f"{time:%b} {time.day}, {time.year} {time.hour % 12 or 12}{time:%M %p}"
    start = f"{person.id('brightspace')}-88120 - {person.name} - {when}"
    return {f"{start}/{name}": text for name, text in (files or {"note.txt": "Nothing to upload."}).items()}


def gradescope(person: Person, files: Files) -> Files:
    return {f"submission_{person.id('gradescope')}/{name}": text for name, text in files.items()}


def git(person: Person, files: Files) -> Files:
    extras = {".git/HEAD": "ref: refs/heads/main\n", ".github/check.py": "print()\n", "result.json": "{}"}
    return {f"{person.id('git')}/{name}": text for name, text in {**extras, **files}.items()}


def _paperwork(system: str, people: Iterable[Person]) -> Files:
    if system == "gradescope":
        metadata = {
            f"submission_{person.id(system)}": {
                ":submitters": [{":name": person.name, ":sid": person.sid, ":email": person.email}],
                ":created_at": f"{person.time}.000000000 Z",
                ":score": 0.0,
                ":history": [],
            }
            for person in people
        }
        return {"submission_metadata.yml": yaml.safe_dump(metadata, allow_unicode=True)}
    return {"brightspace": {"index.html": "<html></html>"}, "git": {"scores.csv": "username\n"}}.get(
        system, {}
    )


def build(
    system: str,
    folder: Path,
    work: Mapping[str, Files],
    *,
    as_zip: bool = True,
    wrapped: bool = False,
    late: Collection[str] = (),
) -> Download:
    """Write one download of a system in SYSTEMS, or "git", into the folder."""
    layouts = {
        layout.__name__: layout for layout in (canvas, moodle, blackboard, brightspace, gradescope, git)
    }
    people = {user: Person(user, n, LATE if user in late else ON_TIME) for n, user in enumerate(work)}
    files = dict(_paperwork(system, people.values()))
    for user, person in people.items():
        files |= layouts[system](person, work[user])
    if wrapped:
        files = {f"assignment_7712_export/{name}": text for name, text in files.items()}
    path = write(folder / (f"{system}.zip" if as_zip else system), files)
    return Download(path, people, {user: person.id(system) for user, person in people.items()})
