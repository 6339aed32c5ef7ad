"""Split a proof into its labelled parts, and set aside the few words that may surround a chain."""

import re
from dataclasses import dataclass, field

from .verdict import Refusal

_LABELS = {
    "claim": r"claim",
    "base": r"(?:induction )?(?:base|basis)(?: case| step)?",
    "step": r"(?:inducti(?:on|ve) )?step",
    "conclusion": r"conclusion|therefore|hence|thus|so",
    "chain": r"proof(?: by induction)?|chain",
}
_LABEL = re.compile(
    r"(?:[-*] |[0-9][.)] )?(?:"
    + "|".join(f"(?P<{name}>{words})" for name, words in _LABELS.items())
    + r")\b ?[:,.]? ?",
    re.IGNORECASE,
)
_BREAK = re.compile(r";|(?<=[,.]) (?=(?:base|step|therefore|hence|thus|so)\b)", re.IGNORECASE)

_N = r"-?[0-9]{1,4}"
_LETTER = r"[^\W\d_]"
_LIST = rf"(?:, ?{_N}){{0,3}}(?:,? ?\.{{2,3}},? ?| to )"
_CONDITION = (
    rf"(?:(?P<low>{_N}) ?(?P<above><=?) ?)?{_LETTER} ?(?:"
    rf"(?:=|in|from) ?[{{\[]?(?P<first>{_N})(?:{_LIST}(?P<last>{_N})?)[}}\]]?"
    rf"|(?P<relation>[<>]=?|=) ?(?P<limit>{_N})"
    rf"|in N(?:_?\(?0\)?)?|(?:- ?1 ?)?(?:->|to) ?{_LETTER}(?: ?\+ ?1)?)"
)
_FOR = r"(?:for|at|when|with|where) (?:(?:all|every|each|any) )?(?:(?:integer|(?:natural|whole) number)s? )?"
_SCOPE = rf"(?:(?:{_FOR})?{_CONDITION}|{_FOR}{_LETTER})"
_LEADING_SCOPE = re.compile(rf"\(?{_SCOPE}(?:\) ?[:,]?| ?[:,]| (?![-+*/^<>=])|$) ?", re.I)
_TRAILING_SCOPE = re.compile(rf"(?:, ?| (?P<open>\()|(?:^| )(?={_FOR})){_SCOPE}(?(open)\))$", re.I)

# Words only: a reason that holds a formula could be false, and so is left to a human.
_WORDS = r"[a-z][a-z .'-]{0,60}"
_REASON = re.compile(
    rf",? (?:by|using) {_WORDS}$| [(\[](?=[a-z.]{{2}}){_WORDS}[)\]]$|(?:^| )(?:q\.?e\.?d|as required)$", re.I
)


@dataclass
class Part:
    """The statements under one label, each with its line number, and the indices that they speak of."""

    statements: list[tuple[int, str]] = field(default_factory=list)
    lowest: int | None = None
    highest: int | None = None

    def covers(self, index: int) -> bool:
        return (self.lowest is None or self.lowest <= index) and (
            self.highest is None or index <= self.highest
        )


def split_parts(lines: list[str]) -> dict[str, Part]:
    """Return the parts that are not empty, by label. Lines under no label belong to "chain"."""
    parts = {label: Part() for label in _LABELS}
    label, depth = "chain", 0
    pieces = ((n, piece.strip()) for n, line in enumerate(lines, 1) for piece in _BREAK.split(line))
    for number, text in pieces:
        for _ in range(2):  # as in "Proof: claim: ..."
            if not (found := _LABEL.match(text)):
                break
            text, depth = text[found.end() :], 0
            label = found.lastgroup or label
            if label in ("claim", "base", "step") and parts[label].statements:
                raise Refusal("unreadable", f"Line {number} is a second `{label}:` line. Keep one.")
        part = parts[label]
        inside_brackets = depth > 0
        depth += sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
        if depth <= 0:
            text = _without_words(text, part)
        if not text:
            continue
        if part.statements and (inside_brackets or _continues(part.statements[-1][1], text)):
            number, before = part.statements.pop()
            text = _joined(before, text)
        elif part.statements and label == "claim":  # a claim is one statement, so its proof starts here
            label, part = "chain", parts["chain"]
        part.statements.append((number, text))
    return {label: part for label, part in parts.items() if part.statements}


def _continues(before: str, text: str) -> bool:
    return text[0] in "<>=*/^+-" or before[-1] in "<>=*/^+-"


def _joined(before: str, text: str) -> str:
    # Some schools repeat the relation on both sides of a line break.
    repeated = re.match(r"[<>]?=", text)
    if repeated and before.endswith(" " + repeated[0]):
        return before + text[repeated.end() :]
    return f"{before} {text}"


def _without_words(text: str, part: Part) -> str:
    if found := _LEADING_SCOPE.match(text):
        _narrow(part, found)
        text = text[found.end() :]
    for _ in range(2):  # a reason and a scope may come in either order
        text = _REASON.sub("", _unpunctuated(text))
        if found := _TRAILING_SCOPE.search(text):
            _narrow(part, found)
            text = text[: found.start()]
    return _unpunctuated(text)


def _unpunctuated(text: str) -> str:
    return text if text.endswith("...") else text.rstrip(" .,:")


def _narrow(part: Part, scope: re.Match[str]) -> None:
    if scope["low"]:
        part.lowest = int(scope["low"]) + (scope["above"] == "<")
    if scope["first"]:
        part.lowest = int(scope["first"])
    if scope["last"]:
        part.highest = int(scope["last"])
    if relation := scope["relation"]:
        if relation[0] != "<":
            part.lowest = int(scope["limit"]) + (relation == ">")
        if relation[0] != ">":
            part.highest = int(scope["limit"]) - (relation == "<")
