"""Finding the student that a person means by what they typed."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cached_property

from ..errors import InputError
from .results import Origin
from .values import bare, fold


class Names:
    def __init__(self, students: Iterable[str], origin: Callable[[str], Origin]) -> None:
        self._students, self._origin = list(students), origin
        self._folded: dict[str, list[str]] = defaultdict(list)
        for student in self._students:
            self._folded[fold(student)].append(student)

    def exactly(self, typed: str) -> list[str]:
        """Those who are called so in the first column of grades.csv."""
        # grades.csv puts an apostrophe before a name that looks like a formula.
        found = self._folded.get(fold(typed)) or self._folded.get(fold(typed).removeprefix("'"), [])
        return [typed] if typed in found else found

    def find(self, typed: str) -> list[str]:
        """Also by full name, email or id, since an extension is written before the download names anyone."""
        return self.exactly(typed) or self._known_as.get(fold(typed), [])

    def named_after(self, group: str) -> list[str]:
        """The submissions that bear a group's name. A bare number is more likely some student's id."""
        return [] if bare(group).isdigit() else self._bare.get(bare(group), [])

    def guess(self, typed: str) -> str:
        """A question that names whom the writer may have meant, or nothing."""
        alike = self.find(typed)
        # A number that is nearly another is somebody else's, not a misspelling.
        if not alike and not any(map(str.isdigit, typed)):
            alike = get_close_matches(typed, self._students, 1)
        return f"Did you mean {' or '.join(alike)}?" if alike else ""

    def missing(self, typed: str) -> str:
        return (
            f"there is no result for {typed!r}. {self.guess(typed) or 'Use the first column of grades.csv.'}"
        )

    def one(self, typed: str, place: object) -> str:
        if len(found := self.find(typed)) != 1:
            raise InputError(f"In {place}, {self.missing(typed)}")
        return found[0]

    @cached_property
    def _bare(self) -> dict[str, list[str]]:
        known: dict[str, dict[str, None]] = defaultdict(dict)
        for name, students in [*self._folded.items(), *self._known_as.items()]:
            known[bare(name)] |= dict.fromkeys(students)
        return {name: list(students) for name, students in known.items() if name}

    @cached_property
    def _known_as(self) -> dict[str, list[str]]:
        known = defaultdict(list)
        for student in self._students:
            origin = self._origin(student)
            for name in {fold(name) for name in (origin.name, *origin.ids.values()) if name}:
                known[name].append(student)
        return known
