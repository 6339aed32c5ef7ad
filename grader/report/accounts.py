"""A failure's account, made ready for a page."""

import json
import re
from dataclasses import dataclass

from ..kit.checks.account import Account, Place

_ROW = re.compile(r"^  (\S.{14}) (.*(?:\n {18}.*)*)", re.MULTILINE)
_PLACE = re.compile(r"^(.+?), line (\d+): ?(.*(?:\n(?!.+, line \d+:).*)*)", re.MULTILINE)
_SENTENCES = {
    "Check": "check",
    "Called": "call",
    "Got": "got",
    "Expected": "expected",
    "What happened": "happened",
    "Its message": "error",
    "Clue": "fact",
    "Likely mistake": "mistake",
    "Revisit": "revisit",
}
_WIDEST = 4  # columns of numbers that fit a phone


def account_in(text: str) -> Account | None:
    """Undo the terminal's two columns, for results that were stored with that text alone."""
    rows = {label.strip(): value.split("\n" + " " * 18) for label, value in _ROW.findall(text)}
    if "Check" not in rows or _ROW.sub("", text).strip():
        return None
    account = Account()
    for label, lines in rows.items():
        joined = " ".join(lines)
        if label in _SENTENCES:
            setattr(account, _SENTENCES[label], joined)
        elif label == "Input":
            account.inputs = _named(re.split(r"\n(?=\w+ = )", "\n".join(lines)))
        elif label == "Test's set-up":
            account.settings = _named(re.split(r", (?=\w+ = )", joined))
        elif label == "Also failing":
            account.also_failing = joined.split("; ")
        elif found := _PLACE.findall("\n".join(lines)):
            account.places = [Place(file, int(line), code.replace("\n", " ")) for file, line, code in found]
        else:
            return None
    return account


def _named(parts: list[str]) -> dict[str, str]:
    return {name: value.replace("\n", " ") for name, _, value in (part.partition(" = ") for part in parts)}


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
