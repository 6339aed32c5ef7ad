"""A wrong vector or matrix, drawn with the entries that differ picked out."""

import json
from dataclasses import dataclass

from ..kit.checks.account import Account

_WIDEST = 4  # columns of numbers that fit a phone


@dataclass
class Picture:
    """Rows of entries, each with whether it is wrong. Without `expected`, the entries are bare squares."""

    got: list[list[tuple[str, bool]]]
    expected: list[list[tuple[str, bool]]] | None = None

    @property
    def wrong(self) -> int:
        return sum(differs for row in self.got for _, differs in row)

    @property
    def size(self) -> int:
        return sum(map(len, self.got))


def picture_of(account: Account) -> Picture | None:
    differs = account.differs
    squares = Picture([[("", wrong) for wrong in row] for row in differs])
    if squares.size < 2 or not squares.wrong:
        return None
    if len(differs[0]) <= _WIDEST:
        got, expected = _entries(account.got, differs), _entries(account.expected, differs)
        if got and expected:
            return Picture(got, expected)
    return squares if squares.wrong < squares.size else None


def _entries(shown: str, differs: list[list[bool]]) -> list[list[tuple[str, bool]]] | None:
    """Pair each number with its verdict, if the value was shown whole."""
    try:
        value = json.loads(shown, parse_float=str, parse_int=str)
        rows = value if isinstance(value[0], list) else [value]
        paired = [list(zip(*pair, strict=True)) for pair in zip(rows, differs, strict=True)]
    except (ValueError, TypeError, LookupError):
        return None
    return paired if all(isinstance(entry, str) for row in paired for entry, _ in row) else None
