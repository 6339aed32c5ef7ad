"""What a file of Python defines, found without parsing it whole: a hostile one can stall the parser."""

import re
from collections.abc import Iterable, Iterator

from ..kit.loader import files
from ..kit.loader.definitions import definitions_in
from ..kit.loader.scanning import STRING_OR_COMMENT, statement_end
from .limits import Unreadable

_TEXT = re.compile(STRING_OR_COMMENT, re.S)
_BLANK_LINES = re.compile(r"\n(?:[ \t]*+\n)++")
_DEFINITION = re.compile(r"(?:async\s++)?(?:def|class)\s++(\w++)|(\w++)\s*+(?::[^=]*+)?=(?!=)")
_IMPORT_LINE = re.compile(r"\n[ \t]*+(?:from|import)\b.*")
# No stub is longer than this, once its docstrings are gone.
_STUB_LENGTH = 3000


def decode(data: bytes) -> str:
    try:
        text = files.decode(data)
        text.encode()
    except (SyntaxError, ValueError, LookupError, Warning):
        raise Unreadable("it is not UTF-8 text, so Python cannot read it; save it as UTF-8") from None
    if "\0" in text:
        raise Unreadable(
            "it is not UTF-8 text but holds null bytes, so Python cannot read it; save it as UTF-8"
        )
    return text


def definitions(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each name that is defined or assigned at the top level, with its code.

    The code has no comments, and every string in it is emptied.
    """
    for text in texts:
        code = _TEXT.sub(lambda found: "" if found[0][0] == "#" else '""', text)
        code, start, blocks = _BLANK_LINES.sub("\n", code), 0, list[list[str]]()
        while start < len(code):
            end = statement_end(code, start)
            line, start = code[start:end].rstrip(), end + 1
            if line and line[0] not in " \t":
                blocks.append([line])
            elif line and blocks:
                blocks[-1].append(line)
        for lines in blocks:
            if match := _DEFINITION.match(lines[0]):
                yield match[1] or match[2], "\n".join(lines).replace('Error("")', "Error()")


def is_started(code: str) -> bool:
    """Tell whether one of `definitions` is more than starter code. Any of its strings may have held words."""
    found = definitions_in("", code.replace('""', '"-"')) if len(code) <= _STUB_LENGTH else []
    return not (found and found[0].is_blank())


def import_words(code: str) -> set[str]:
    """Every word on a line that imports something, at any depth."""
    return set(re.findall(r"\w+", "".join(_IMPORT_LINE.findall(f"\n{code}"))))
