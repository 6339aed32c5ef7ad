"""Cut a proof into formulas, ranges of an index, words and punctuation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from .theorem import Theorem

Kind = Literal["formula", "scope", "relation", "count", "word", "stop", "open", "close"]

_N = r"-?[0-9]{1,4}(?![0-9]|\.[0-9])"
_ONE = r"(?<![^\W\d_])[^\W\d_](?![^\W\d_])"
_INDEX = rf"{_ONE}(?: ?[-+] ?[0-9](?![0-9.]))?"
_LIST = rf"(?:, ?{_N}){{0,3}}(?:,? ?\.{{2,3}},? ?| (?:up )?(?:to|through) )"
_SCOPE = re.compile(
    rf"(?:(?P<low>{_N}) ?(?P<above><=?) ?)?(?P<letter>{_ONE}) ?(?:"
    rf"(?:=|in|from) ?(?:\{{|\[)?(?P<first>{_N}){_LIST}(?:(?P<last>{_N})|{_INDEX})?[}}\]]?"
    rf"|(?P<relation>[<>]=?|=) ?(?P<limit>{_N})"
    rf"|in [NZ](?:_?\(?0\)?)?|(?:- ?1 ?)?(?:->|=>|to) ?{_INDEX}|(?:= ?(?P<named>{_INDEX})|[<>]=? ?{_INDEX})"
    r")(?! ?[-+*/^<>=~]|[\w(\[])"
)
_RELATIONS = {
    "<=": r"at most|(?:less|smaller) than or equal to|no (?:more|greater|larger|bigger) than"
    r"|bounded (?:(?:from )?above )?by|(?:does not|doesn't|cannot|can't|never) exceeds?",
    ">=": r"at least|greater than or equal to|no (?:less|smaller) than",
    "<": r"(?:strictly )?(?:less|smaller) than",
    ">": r"(?:strictly )?(?:greater|larger|more) than",
    "~": r"about|approximately|approx\.?|roughly|around",
    "=": r"equals|equal to|(?:is|are)(?: (?:just|simply|exactly))?",
}
_RELATION = re.compile(
    r"(?:(?:is|are) (?:(?:also|always|all|each|therefore|thus) )?)?(?:"
    + "|".join(f"({words})" for words in _RELATIONS.values())
    + rf") (?=[0-9(|]|\.[0-9]|prod[(_]|{_ONE}[(\[_])",
    re.I,
)
_BETWEEN = re.compile(r"(?:between|in) \[?([0-9.]+)(?: and|,) ?([0-9.]*[0-9])\]?")
_COUNT = re.compile(r"([0-9]+) (?=(?:\w+ )?(?:times|factors|terms|gates|steps|numbers|copies|of them)\b)")
# Two letters or more, unless they name a function; and the two words of one letter.
_WORD = re.compile(
    r"i\.e\.?|e\.g\.?|q\.e\.d|i\.h\.?|(?:a|i)(?= [a-z]{2})|(?:step|case)(?= ?\()"
    r"|(?!(?:prod|abs|frac)\b)[^\W\d_]{2,}(?:['’-][^\W\d_]+)*(?![^\W\d_]|[(_{])",
    re.I,
)
_STOP = re.compile(r"=>|->|[;:\n!?]|(?<![0-9]),|,(?![0-9])|(?<!\.)\.(?![.0-9])")
_GOES_ON = re.compile(r"(?<=[-+*/^<>=~])\n+|\n+(?!=>|->)(?=[-+*/^<>=~])")
# A bracket that stands apart and starts with a word or a statement holds a remark, and is no factor.
_REMARK = re.compile(
    r"(?<!\S)[(\[](?=[^()\[\]]*(?:\([^()]*\)[^()\[\]]*)*?(?:[<>=~]|\b(?!prod|abs|frac)[a-z]{2}|i\.h))", re.I
)


@dataclass(frozen=True)
class Scope:
    """The values that an index letter is said to take."""

    letter: str = ""
    lowest: int | None = None
    highest: int | None = None

    def covers(self, index: int) -> bool:
        return (self.lowest is None or self.lowest <= index) and (
            self.highest is None or index <= self.highest
        )

    @property
    def only(self) -> int | None:
        return self.lowest if self.lowest == self.highest else None


@dataclass(frozen=True)
class Token:
    kind: Kind
    text: str
    line: int
    scope: Scope = Scope()
    is_named: bool = False  # an index that stood in P(...)


def tokens(text: str, theorem: Theorem) -> Iterator[Token]:
    at, line, remarks = 0, 1, 0
    while at < len(text):
        start = at
        if text[at] == " ":
            at += 1
        elif _REMARK.match(text, at):
            at, remarks = at + 1, remarks + 1
            yield Token("open", "(", line)
        elif text[at] in ")]" and remarks:
            at, remarks = at + 1, remarks - 1
            yield Token("close", ")", line)
        else:
            token, at = _next(text, at, line, remarks > 0, theorem)
            yield token
        line += text.count("\n", start, at)


def _next(text: str, at: int, line: int, in_remark: bool, theorem: Theorem) -> tuple[Token, int]:
    if found := _STOP.match(text, at):
        return Token("stop", found[0], line), found.end()
    if (found := _RELATION.match(text, at)) and not _COUNT.match(text, found.end()):
        return Token("relation", list(_RELATIONS)[(found.lastindex or 0) - 1], line), found.end()
    if found := _BETWEEN.match(text, at):
        return Token("formula", f"{found[1]} <= {theorem.gate}(t) <= {found[2]}", line), found.end()
    if found := _WORD.match(text, at):
        return Token("word", found[0].lower(), line), found.end()
    if found := _COUNT.match(text, at):
        return Token("count", found[1], line), found.end()
    if (found := _SCOPE.match(text, at)) and found["letter"] not in (theorem.gate, theorem.value):
        if found["named"]:  # "for n = k + 1" says what "for k + 1" does
            return Token("formula", found["named"], line), found.end()
        return Token("scope", found[0], line, _scope(found)), found.end()
    end = _end_of_formula(text, at, in_remark)
    # Some schools repeat the relation on both sides of a line break.
    formula = re.sub(r" ([<>]?=)\n+\1", r" \1", text[at:end]).strip()
    if name := re.fullmatch(rf"[A-Z]\((?:({_N})|({_INDEX}))\)", formula):  # P(0) or P(k), of a statement P
        if name[1]:
            return Token("scope", formula, line, Scope("", int(name[1]), int(name[1]))), end
        return Token("formula", name[2], line, is_named=True), end
    return Token("formula", formula, line), end


def _end_of_formula(text: str, start: int, in_remark: bool) -> int:
    at, depth = start, 0
    while at < len(text):
        if depth <= 0 and at > start:
            if found := _GOES_ON.match(text, at):
                at = found.end()
                continue
            apart = text[at - 1] == " " and text[at - 2] not in "+-*/^<>=~"
            if (
                (_STOP.match(text, at) and text[at - 1 : at + 2] != "<=>")
                or (in_remark and text[at] in ")]")
                or (text[at - 1] == " " and _WORD.match(text, at))
                or (apart and (_REMARK.match(text, at) or _COUNT.match(text, at)))
            ):
                break
        depth += (text[at] in "([{") - (text[at] in ")]}")
        at += 1
    return at


def _scope(found: re.Match[str]) -> Scope:
    lowest = highest = None
    if found["low"]:
        lowest = int(found["low"]) + (found["above"] == "<")
    if found["first"]:
        lowest, highest = int(found["first"]), int(found["last"]) if found["last"] else None
    if relation := found["relation"]:
        if relation[0] != "<":
            lowest = int(found["limit"]) + (relation == ">")
        if relation[0] != ">":
            highest = int(found["limit"]) - (relation == "<")
    return Scope(found["letter"], lowest, highest)
