"""Regions that students never get: nbgrader's hidden tests and mark schemes, in a file of any kind."""

import re

from .solutions import paired

TEST_FILE = re.compile(r"(tests?([_\d][\w-]*)?|[\w-]+_tests?)\.py")
_MARKER = re.compile(r"^\W*(begin|end)[\s_-]*(hidden[\s_-]*tests?|mark[\s_-]*scheme)\b", re.IGNORECASE)


def hidden_lines(text: str, place: object = "") -> set[int]:
    """Return the lines of the hidden regions, with their markers, counted from 1."""
    markers = {at: marker for at, line in enumerate(text.split("\n")) if (marker := _MARKER.match(line))}
    return {at + 1 for begin, end in paired(place, markers) for at in range(begin, end + 1)}


def without_hidden(text: str, place: object = "", blank: bool = False) -> str:
    """Cut the hidden regions out, or `blank` their lines. A block that held nothing else gets a `pass`."""
    hidden, lines, kept = hidden_lines(text, place), text.split("\n"), []
    for number, line in enumerate(lines, 1):
        if number not in hidden:
            kept.append(line)
        elif number - 1 not in hidden:
            above = next((item for item in reversed(kept) if item.split("#")[0].strip()), "")
            below = (item for at, item in enumerate(lines, 1) if at > number and at not in hidden)
            following = next((item for item in below if item.split("#")[0].strip()), "")
            if re.search(r":\s*(#.*)?$", above) and _depth(following) <= _depth(above) and "#" in line:
                kept.append(" " * (_depth(above) + 4) + "pass")
        kept += [""] * (blank and len(kept) < number)
    return "\n".join(kept)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def handed_out(content: bytes, place: object) -> bytes:
    """Return a file as students get it."""
    text = re.sub(r"\r\n?", "\n", content.decode(errors="surrogateescape"))
    if "\0" in text or not hidden_lines(text, place):
        return content
    return without_hidden(text).encode(errors="surrogateescape")
