"""Scanning Python source without parsing it, in linear time however hostile it is."""

import re
import sys


def pattern(text: str, flags: int = 0) -> re.Pattern[str]:
    """Compile a pattern with possessive repeats. Python 3.10 has none, but meets no hostile file."""
    return re.compile(text if sys.version_info >= (3, 11) else re.sub(r"(?<=[*+])\+", "", text), flags)


# Closing quotes are optional, so that no match fails and the scan stays linear.
STRING_OR_COMMENT = "|".join(
    [
        r"#[^\n]*+",
        *(rf"{q}{{3}}(?:[^{q}\\]++|\\.|{q}(?!{q}{q}))*+(?:{q}{{3}})?" for q in "\"'"),
        *(rf"{q}(?:[^{q}\\\n]++|\\.)*+{q}?" for q in "\"'"),
    ]
)
_TOKEN = pattern(STRING_OR_COMMENT + r"|\\\n|[()\[\]{}\n]", re.S)


def statement_end(text: str, start: int) -> int:
    """Find the newline that ends the logical line beginning at `start`, or else the end of the text."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        first = text[token.start()]
        if first in "([{":
            depth += 1
        elif first in ")]}":
            depth = max(0, depth - 1)
        elif first == "\n" and not depth:
            return token.start()
    return len(text)
