"""Delimited files as gradebooks and spreadsheets save them, and writing them back in the same form."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bs4 import UnicodeDammit

from ..errors import InputError
from .values import fold, tidy

_HEADER_WITHIN = 20  # rows; people put titles above a table
# A worksheet has all that a student typed, pictures included, in one cell.
csv.field_size_limit(2**31 - 1)
# Takes a row, and the row below it.
IsHeader = Callable[[list[str], list[str]], bool]


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Table:
    path: Path
    header: list[str]
    rows: list[Row]
    delimiter: str
    newline: str
    quote_all: bool
    encoding: str
    bom: bool

    def column(self, *names: str) -> int | None:
        """Find the column that has one of these headers."""
        for name in names:
            found = self._columns.get(label(name), [])
            if len(found) > 1:
                raise InputError(f"{self.path}: two columns are headed {name!r}. Remove one.")
            if found:
                return found[0]
        return None

    def cell(self, row: Row, *names: str) -> str:
        index = self.column(*names)
        return "" if index is None else tidy(row.cells[index])

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        labels = list(map(label, self.header))
        return {name: [index for index, other in enumerate(labels) if other == name] for name in labels}

    def to_bytes(self, rows: Iterable[Sequence[str]]) -> bytes:
        lines = (csv_line(*row, delimiter=self.delimiter, quote_all=self.quote_all) for row in rows)
        text = "\ufeff" * self.bom + "".join(line + self.newline for line in lines)
        return text.encode(self.encoding, "replace")


def csv_line(*cells: str, delimiter: str = ",", quote_all: bool = False) -> str:
    line = io.StringIO()
    # The writer quotes only the line breaks that its own terminator holds.
    writer = csv.writer(line, delimiter=delimiter, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerow(cells)
    return line.getvalue().removesuffix("\r\n")


@lru_cache(maxsize=1024)
def label(header: str) -> str:
    return re.sub(r"[ _-]", "", fold(header))


def has(row: list[str], *names: str) -> bool:
    """Whether a row holds one of these headers."""
    return not set(map(label, names)).isdisjoint(map(label, row))


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    harmless = re.fullmatch(r"-|[+-]?\d[\d.,]*%?", cell)
    return f"'{cell}" if fold(cell).startswith(("=", "+", "-", "@")) and not harmless else cell


def read_text(path: Path) -> str:
    return _decode(path).unicode_markup or ""


def _decode(path: Path) -> UnicodeDammit:
    return UnicodeDammit(path.read_bytes() or b"\n", user_encodings=["utf-8", "cp1252"])


def read_table(path: Path, is_header: IsHeader, wanted: str, is_typed: bool = False) -> Table:
    """Read the table under the first row that `is_header` accepts. One that `is_typed` may have remarks."""
    decoded = _decode(path)
    text = (decoded.unicode_markup or "").lstrip("\ufeff")
    starts = [start for delimiter in ",;\t|" if (start := _find_header(text, delimiter, is_header))]
    if not starts:
        raise InputError(
            f"{path}: found no header row with {wanted}. From a spreadsheet, save it as CSV UTF-8."
        )
    _, position, delimiter = max(starts, key=lambda start: start[0])
    header, *rows = _split(path, text, delimiter)[position:]
    width = len(header.cells)
    rows = [row for row in rows if not (is_typed and row.cells[0].lstrip().startswith("# "))]
    for row in rows:
        if extra := [cell for cell in row.cells[width:] if cell.strip()]:
            raise InputError(
                f"{path}:{row.line}: {extra[0]!r} lies beyond the last column. "
                f'Put double quotes around a value that holds "{delimiter}".'
            )
        row.cells[:] = (row.cells + [""] * width)[:width]
    # Joining two files repeats the header.
    rows = [row for row in rows if row.cells != header.cells]
    newline = found[0] if (found := re.search(r"\r\n|\n|\r", text)) else "\n"
    quoted = delimiter.join(f'"{cell}"' for cell in header.cells) in text
    encoding, bom = decoded.original_encoding or "utf-8", bool(decoded.detector.sniffed_encoding)
    return Table(path, header.cells, rows, delimiter, newline, quoted, encoding, bom)


def _find_header(text: str, delimiter: str, is_header: IsHeader) -> tuple[int, int, str] | None:
    """Return the header's width and position when the text is split at this delimiter."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    try:
        rows = list(islice(filter(_has_content, reader), _HEADER_WITHIN))
    except csv.Error:
        return None
    for position, (row, below) in enumerate(zip(rows, [*rows[1:], []], strict=False)):
        if is_header([cell.strip().strip('"') for cell in row], below):
            return len(row), position, delimiter
    return None


def _split(path: Path, text: str, delimiter: str) -> list[Row]:
    # Skipping spaces lets `a, "b, c"` be read, but would eat those that start Canvas's "    Points Possible".
    spaced = f'{delimiter} "' in re.sub(rf'(?m)(?:^|(?<=[{delimiter}]))"[^"]*(?:""[^"]*)*"', "", text)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, strict=True, skipinitialspace=spaced
    )
    rows, line = [], 1
    try:
        for cells in reader:
            if _has_content(cells):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}:{line}: {error}. Close every double quote, and double any that is part of a value."
        ) from None
    return rows


def _has_content(cells: list[str]) -> bool:
    return any(cell.strip(" \t\xa0\x1a") for cell in cells)
