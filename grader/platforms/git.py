"""Git classrooms: clones named <classroom>-<assignment>-<username>, as Classroom 50 downloads them."""

import contextlib
import csv
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from ..grades.roster import Listed
from ..grades.values import fold
from ..intake import limits
from ..intake.handin import HandIn, Layout
from ..intake.limits import Unreadable
from ..intake.tree import File, Item, inside, text_of

# All that git needs to find a commit. A clone's configuration can name programs to run, so it stays behind.
_NEEDED = ("HEAD", "packed-refs", "refs", "objects", "shallow")
_LARGEST = limits.SOURCE_BYTES * 8


def _refine(hand_ins: list[HandIn], items: list[Item]) -> list[Listed]:
    plain = ((each, inside(each.uploads[0].items[0])) for each in hand_ins if each.origin.system == "folder")
    clones = [(hand_in, top) for hand_in, top in plain if ".git" in top]
    if not clones:
        return []
    tables = (text_of(item, _LARGEST) for item in items if item.name in ("roster.csv", "scores.csv"))
    rows = [row for text in tables for row in csv.DictReader(text.splitlines()) if row.get("username")]
    people = {fold(row["username"]): _person(row) for row in rows}
    names = [fold(hand_in.student) for hand_in, _ in clones]
    prefix = _prefix(names, [top for _, top in clones], set(people))
    accounts = {name.removeprefix(prefix) for name in names}
    for hand_in, top in clones:
        name, origin = hand_in.student, hand_in.origin
        origin.system, hand_in.uploads[0].attempt.time = "git", _committed(top[".git"])
        account = name[len(prefix) :] if prefix and fold(name).startswith(prefix) else ""
        # Each member's row links to the repository that it was scored on.
        scored = (row for row in rows if f"/{fold(name)}/" in fold(row.get("review_url") or ""))
        members = {fold(row["username"]) for row in scored}
        # A student could write this file, so it cannot claim anyone who has a clone of their own.
        with contextlib.suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
            said = json.loads(text_of(top["result.json"], _LARGEST))
            members |= set(map(fold, said["member_usernames"])) - accounts
        is_group = bool(re.fullmatch(r"group-\d+", account))
        origin.ids = {"group" if is_group else "username": account} if account else {}
        if is_group or members - {fold(account)}:
            for member in members | ({fold(account)} & people.keys()):
                listed = people.setdefault(member, Listed({"github": member}))
                listed.team, listed.group = account or name, account * is_group
    return list(people.values())


LAYOUT = Layout("git", refine=_refine)


def _person(row: dict[str, str]) -> Listed:
    name = " ".join(filter(None, [row.get("first_name"), row.get("last_name")]))
    known_as = {"github": row["username"], "name": name, "email": row.get("email") or ""}
    return Listed({kind: value for kind, value in known_as.items() if value})


def _prefix(names: list[str], tops: list[dict[str, Item]], usernames: set[str]) -> str:
    """Every part of a name may hold hyphens, so it is never split: a start that is known is cut off."""
    cuts = ((name, dash.end()) for name in names for dash in re.finditer("-", name))
    votes = Counter(name[:at] for name, at in cuts if name[at:] in usernames)
    for top in tops:
        text = text_of(top.get(".classroom50.yaml"), _LARGEST)
        said = dict(re.findall(r"(?m)^(classroom|assignment): *['\"]?([\w.-]+)", text))
        votes.update([fold(f"{said['classroom']}-{said['assignment']}-")] * 2 if len(said) == 2 else [])
    if votes or len(names) < 2:
        return min(votes, key=lambda prefix: (-votes[prefix], len(prefix)), default="")
    shared = os.path.commonprefix(names).split("-")[:-1]
    # What tells `ada-q` from `ada-r` is too short to be all of a username.
    while len(shared) > 2 and any(
        len(name) - len("-".join(shared)) <= 2 or "-group" in "-".join(shared) for name in names
    ):
        shared.pop()
    return "".join(f"{part}-" for part in shared)


def _committed(git: Item) -> datetime | None:
    """The time of the last commit, as a copy of the repository gives it."""
    faults = (Unreadable, OSError, ValueError, OverflowError, subprocess.SubprocessError)
    with tempfile.TemporaryDirectory() as copy, contextlib.suppress(*faults):
        todo = [(Path(copy), item) for name, item in inside(git).items() if name in _NEEDED]
        room = limits.READ_BYTES
        for above, item in todo:
            if isinstance(item, File):
                room -= (above / item.name).write_bytes(item.read(room))
            elif item.name != "info":  # it can point to other repositories
                (above / item.name).mkdir()
                todo += [(above / item.name, child) for child in inside(item).values()]
        Path(copy, "refs").mkdir(exist_ok=True)
        command = ["git", f"--git-dir={copy}", "cat-file", "commit", "HEAD"]
        done = subprocess.run(command, capture_output=True, timeout=60)
        if found := re.search(rb"(?m)^committer .*> (\d+) [+-]\d+$", done.stdout):
            return datetime.fromtimestamp(int(found[1]), UTC)
    return None
