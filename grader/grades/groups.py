"""groups.csv: students who worked together, and share the grade of one submission."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from .names import Names
from .policy import Policy
from .results import Origin
from .tables import Table, is_remark, label, read_table
from .values import fold, tidy

FILE = "groups.csv"
_GROUP = ("group", "group name", "team", "team name")
_IDS = {
    "username": ("username", "login id"),
    "email": ("email", "email address"),
    "sid": ("sid", "student id"),
}
_STUDENT = ("student", *_IDS["username"], *_IDS["email"], "name")


@dataclass
class Group:
    name: str
    # What the file says of each member, so that one who handed nothing in can be found in a gradebook.
    members: dict[str, Origin] = field(default_factory=dict)
    # The members with an `x` under `counts`.
    chosen: list[str] = field(default_factory=list)
    # Submissions that the download names after the group, and not after a person.
    entries: list[str] = field(default_factory=list)
    # The member whose submission counts for all.
    owner: str | None = None
    # The members who handed in different work, where nothing says whose counts.
    rivals: list[str] = field(default_factory=list)

    def choose(
        self, candidates: Collection[str], work: Callable[[str], tuple[str, Origin]], policy: Policy
    ) -> None:
        """Pick the chosen submission, or else the last. `work` gives a member's digest and origin."""
        handed_in = {name: work(name) for name in self.members if name in candidates}
        handed_in = {name: handed_in[name] for name in self.chosen if name in handed_in} or handed_in
        times = {
            name: policy.local(origin.submitted_at).timestamp()
            for name, (_, origin) in handed_in.items()
            if origin.submitted_at
        }
        order = sorted(handed_in, key=lambda name: times.get(name, float("inf")))
        latest = [name for name in order if len(times) < len(order) or times[name] == times[order[-1]]]
        digests = {handed_in[name][0] for name in latest}
        if len(digests) > 1:
            self.owner, self.rivals = latest[0], latest
        else:
            # A second copy of the same work does not make the group late.
            self.owner = next((name for name in order if handed_in[name][0] in digests), None)


def read_groups(out: Path, names: Names) -> list[Group]:
    path = out / FILE
    if not path.exists():
        return []
    table = read_table(
        path,
        lambda row, _: all(set(map(label, headers)) & set(map(label, row)) for headers in (_GROUP, _STUDENT)),
        "the columns `student` and `group`. Start the file with: student,group",
        skip=is_remark,
    )
    groups: dict[str, Group] = {}
    placed: dict[str, tuple[int, str]] = {}
    for row in table.rows:
        typed, name = _cell(table, row.cells, _STUDENT), _cell(table, row.cells, _GROUP)
        if not name:
            continue  # this student works alone
        if not typed:
            raise InputError(f"{path}:{row.line}: the row names no student.")
        found = names.find(typed)
        if len(found) > 1:
            raise InputError(f"{path}:{row.line}: {typed!r} fits several students. {names.guess(typed)}")
        if not found and (set(typed) & set("/\\") or len(typed.encode()) > 200):
            raise InputError(
                f"{path}:{row.line}: {typed[:60]!r} cannot name a feedback page. Use a username."
            )
        student = found[0] if found else typed
        line, earlier = placed.setdefault(student if found else fold(typed), (row.line, fold(name)))
        if earlier != fold(name):
            raise InputError(f"{path}:{row.line}: line {line} puts {typed} in another group. Keep one.")
        if line != row.line:
            continue
        group = groups.setdefault(fold(name), Group(name))
        ids = {kind: id for kind, headers in _IDS.items() if (id := _cell(table, row.cells, headers))}
        group.members[student] = Origin(name=_cell(table, row.cells, ("name",)), ids=ids)
        if fold(_cell(table, row.cells, ("counts",))) not in ("", "no", "false", "0"):
            group.chosen.append(student)
    for group in groups.values():
        group.entries = [name for name in names.named_after(group.name) if name not in placed]
        group.members |= {name: Origin() for name in group.entries}
    return list(groups.values())


def _cell(table: Table, cells: list[str], headers: tuple[str, ...]) -> str:
    index = table.column(*headers)
    return "" if index is None else tidy(cells[index])
