"""Students' code as HTML, with line numbers."""

from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from ..kit.loader.definitions import Code, definitions_in, find_definition, split_lines
from ..kit.loader.text import printable, shorten

_LONGEST_FILE = 200_000  # characters shown
_LONGEST_LINE = 400
_MOST_LINES = 30
_DEEPEST = 6  # levels of indentation that tasks.css knows
_AROUND = 6  # lines on each side of a marked one, where there are more than that
_LEXER = PythonLexer(stripnl=False)
# Tags that mean something without a style sheet.
_TAGS = [
    (Keyword, "<b>", "</b>"),
    (Operator.Word, "<b>", "</b>"),
    (Comment, "<em>", "</em>"),
    (String, '<span class="str">', "</span>"),
    (Number, '<span class="num">', "</span>"),
    (Name.Function, '<span class="def">', "</span>"),
    (Name.Class, '<span class="def">', "</span>"),
]


@dataclass
class Excerpt:
    label: str
    marked: list[int]
    html: Markup


def excerpts(code: Code, task: str, places: list[tuple[str, int]]) -> list[Excerpt]:
    """The definitions that hold the places, with those lines marked; with no place, the task's own."""
    found: dict[tuple[str, tuple[tuple[int, str], ...]], list[int]] = {}
    own = find_definition(code, task)
    for label, line in places:
        # Two modules may have pieces of one label, so the task's own piece is tried first.
        sources = (
            [own.statement.source]
            if own and own.label == label
            else [text for name, text in code if name == label]
        )
        if sources and (lines := _around(label, sources[0], line)):
            found.setdefault((label, tuple(lines)), []).append(line)
    if own and not found:
        found[own.label, tuple(own.lines())] = []
    return [
        Excerpt(label, sorted(marked), _html(lines, tuple(marked)))
        for (label, lines), marked in found.items()
    ]


def ending_in(label: str, line: int, lines: list[str]) -> Excerpt:
    return Excerpt(label, [line], _html(tuple(enumerate(lines, line - len(lines) + 1)), (line,)))


def _around(label: str, source: str, line: int) -> list[tuple[int, str]]:
    for definition in definitions_in(label, source):
        if definition.node.lineno <= line <= (definition.node.end_lineno or 0):
            return definition.lines()
    lines = list(enumerate(split_lines(source), 1))
    return lines[max(0, line - 3) : line + 2] if 0 < line <= len(lines) else []


def _html(lines: tuple[tuple[int, str], ...], marked: tuple[int, ...]) -> Markup:
    shown = list(lines)
    if len(lines) > _MOST_LINES:
        near = [pair for pair in lines if any(abs(pair[0] - line) <= _AROUND for line in marked)]
        shown = [lines[0], *(pair for pair in near or lines[:_MOST_LINES] if pair != lines[0])]
    texts = _highlighted("\n".join(printable(shorten(text, _LONGEST_LINE)) for _, text in shown))
    parts, coloured = [], dict(zip((number for number, _ in shown), texts, strict=False))
    for at, (number, text) in enumerate(lines):
        if number in coloured:
            tag, sign = ("mark", "→") if number in marked else ("span", " ")
            parts.append(f"<{tag}{_depth(text)}><i>{sign}{number:>3} </i>{coloured[number]}\n</{tag}>")
        elif lines[at - 1][0] in coloured:
            parts.append("<span><i>   ⋮ </i>\n</span>")
    return Markup("".join(parts))


def _depth(line: str) -> str:
    """The attribute by which a line that wraps goes on to the right of its own indent."""
    spaces = len(line := line.expandtabs(4)) - len(line.lstrip())
    return f' class="in{min(-(-spaces // 4), _DEEPEST)}"' if spaces else ""


@lru_cache(maxsize=1024)  # a class writes the same functions again and again
def _highlighted(source: str) -> list[str]:
    """A line of HTML for each line. No tag spans two, so that each can be marked alone."""
    lines = [""]
    for _, kind, text in _LEXER.get_tokens_unprocessed(source + "\n"):
        start, end = next(((start, end) for family, start, end in _TAGS if kind in family), ("", ""))
        for at, part in enumerate(str(escape(text)).split("\n")):
            if at:
                lines.append("")
            lines[-1] += f"{start}{part}{end}" if part else ""
    return lines


def whole_file(source: str) -> tuple[int, Markup]:
    """The number of lines, and a span for each. Highlighting it all would make a large class slow."""
    lines = split_lines(shorten(source, _LONGEST_FILE).rstrip())
    texts = str(escape(printable("\n".join(lines)))).split("\n")
    return len(lines), Markup("".join(f"<span{_depth(text)}>{text}\n</span>" for text in texts))
