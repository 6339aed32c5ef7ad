"""Python source, looked at without being parsed: a hostile file can crash or stall the parser."""

import codecs
import importlib.util
import io
import re
import tokenize
from collections.abc import Iterable, Iterator

from .limits import Unreadable

# Closing quotes are optional, so that no match fails and the scan stays linear.
_STRING_OR_COMMENT = "|".join(
    [
        r"#[^\n]*+",
        *(rf"{q}{{3}}(?:[^{q}\\]++|\\.|{q}(?!{q}{q}))*+(?:{q}{{3}})?" for q in "\"'"),
        *(rf"{q}(?:[^{q}\\\n]++|\\.)*+{q}?" for q in "\"'"),
    ]
)
_TEXT = re.compile(_STRING_OR_COMMENT, re.S)
_BLANK_LINES = re.compile(r"\n(?:[ \t]*+\n)++")
_TOKEN = re.compile(_STRING_OR_COMMENT + r"|\\\n|[()\[\]{}\n]", re.S)
_DEFINITION = re.compile(r"(?:async\s++)?(?:def|class)\s++(\w++)|(\w++)\s*+(?::[^=]*+)?=(?!=)")
_IMPORT_LINE = re.compile(r"\n[ \t]*+(?:from|import)\b.*")
# All that a stub holds, once its docstring is gone.
_SCAFFOLD = re.compile(
    r"raise\s++NotImplementedError\b|def\s|@|super\(\)\.__init__\(\)$|(?:pass|\.\.\.|[rR]?)$"
)


def decode(data: bytes) -> str:
    try:
        # These two take quadratic time, and nobody writes a program in them.
        if codecs.lookup(tokenize.detect_encoding(io.BytesIO(data).readline)[0]).name in ("punycode", "idna"):
            raise LookupError
        text = importlib.util.decode_source(data)
        text.encode()
    except (SyntaxError, ValueError, LookupError, Warning) as error:
        line = data.count(b"\n", 0, error.start) + 1 if isinstance(error, UnicodeDecodeError) else 0
        place = f" at line {line}" if line else ""
        raise Unreadable(f"it is not UTF-8 text{place}, so Python cannot read it; save it as UTF-8") from None
    if "\0" in text:
        raise Unreadable("it holds null bytes, so Python cannot read it; save it as UTF-8")
    return text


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


def _logical_lines(text: str) -> Iterator[str]:
    code, start = _BLANK_LINES.sub("\n", _TEXT.sub("", text)), 0
    while start < len(code):
        end = statement_end(code, start)
        if line := code[start:end].rstrip():
            yield line
        start = end + 1


def definitions(texts: Iterable[str]) -> dict[str, bool]:
    """Map each top-level name to whether its last definition is more than a stub."""
    started: dict[str, bool] = {}
    for text in texts:
        inside = None
        for line in _logical_lines(text):
            if line[0] in " \t":
                if inside and not _SCAFFOLD.match(line.lstrip()):
                    started[inside] = True
                continue
            inside = None
            if match := _DEFINITION.match(line):
                inside = match[1]
                is_open = line.endswith(":") or "NotImplementedError" in line
                started[match[1] or match[2]] = not (inside and is_open)
    return started


def import_words(texts: Iterable[str]) -> set[str]:
    """Every word on a line that imports something, at any depth."""
    return {
        word
        for text in texts
        for line in _IMPORT_LINE.findall(f"\n{text}")
        for word in re.findall(r"\w+", line)
    }
