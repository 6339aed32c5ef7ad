"""Find the statements of a proof, and what the words around each say about it.

Words never make a link hold. They only tell where a formula belongs, and every formula is checked.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from .limits import Budget
from .theorem import Theorem
from .tokens import Scope, Token, tokens
from .verdict import Refusal

Role = Literal["plain", "claim", "goal", "hypothesis", "reason"]
Part = Literal["opening", "base", "step", "conclusion"]

_CUES: dict[Role, str] = {
    "goal": "show prove want need wts wtp goal theorem lemma",
    "hypothesis": "assume assuming suppose supposing if",
    "reason": "since because given givens recall know facts",
    "plain": "then so hence thus therefore get gives now finally implies",
}
_ROLE_OF = {word: role for role, words in _CUES.items() for word in words.split()}
_HYPOTHESIS = {"hypothesis", "assumption", "ih", "i.h", "i.h."}
_STATEMENTS = {"statement", "proposition", "property"}
_INDUCTIVE = {"induction", "inductive"}
_GATES = {"gate", "gates", "factor", "factors", "term", "terms", "each", "every"}
_RESULTS = {"product", "this", "which", "it", "that", "gradient", "result"}
_SIDES = {"lhs", "rhs", "side", "sides", "left", "right"}
_IS_RELATION = re.compile("[<>=~]")


@dataclass
class Statement:
    text: str
    line: int
    part: Part
    role: Role = "plain"
    scopes: list[Scope] = field(default_factory=list)

    @property
    def skips_links(self) -> bool:
        return bool(re.search(r"= ?\.\.\. ?[<>=]", self.text))


@dataclass
class Layout:
    statements: list[Statement] = field(default_factory=list)
    # Formulas that say nothing by themselves, as in "multiply by f(t)", and counts, as in "50 times".
    mentions: list[Token] = field(default_factory=list)
    # As in "assume it for t".
    assumed_at: list[Token] = field(default_factory=list)
    # Whether some formula was pieced together from words, and so may have been misread.
    is_guessed: bool = False
    has_words: bool = False


def lay_out(text: str, theorem: Theorem, budget: Budget) -> Layout:
    found = list(tokens(text, theorem))
    budget.spend(len(found) ** 2 // 100)  # the reader looks back over its statements
    return _Reader(found, theorem).read()


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


class _Reader:
    def __init__(self, found: list[Token], theorem: Theorem) -> None:
        self.tokens, self.theorem, self.layout = found, theorem, Layout()
        # The bound on a gate, or that something is not negative.
        self.given = re.compile(
            rf"(?:[0-9.]+ ?<=? ?)?{theorem.gate}[^*<=]{{1,7}} ?<=? ?[0-9./]+|[^<=]*>=? ?0"
        )
        self.part: Part = "opening"
        self.role: Role = "plain"
        self.at = 0
        self.words: list[str] = []  # of this clause, since its last formula
        self.scopes: list[Scope] = []  # waiting for their statement
        self.last: Statement | None = None  # of this clause
        self.host: Statement | None = None  # of this sentence: what a reason after it is a reason for
        self.outside: list[tuple[Role, Statement | None]] = []  # around each open remark

    def read(self) -> Layout:
        while self.at < len(self.tokens):
            token = self.tokens[self.at]
            self.at += 1
            match token.kind:
                case "word":
                    self._word(token)
                case "stop":
                    self._stop(token.text)
                case "scope" if self.last:
                    self.last.scopes.append(token.scope)
                case "scope":
                    self.scopes.append(token.scope)
                case "open":
                    self.outside.append((self.role, self.last))
                    self.role = "reason" if self.host else self.role
                case "close":
                    self.role, self.last = self.outside.pop()
                case "relation":
                    self._worded(token)
                case "formula":
                    self._formula(token)
                case "count":
                    self._mention(token)
        self._stop(".")
        return self.layout

    def _formula(self, token: Token) -> None:
        first, *more = re.split(r"\n+(?=[<>=~])", token.text)
        # After a lone inequality, "because" brings the whole derivation.
        is_beside = self.host and not re.fullmatch("[^<>=]*[<>]=?[^<>=]*", self.host.text)
        if more and is_beside and (self.role == "reason" or self.given.fullmatch(first)):
            # A reason beside a link ends with its line, and the lines below go on from the link.
            lines = [Token("formula", text, token.line + 1) for text in more]
            self.tokens[self.at : self.at] = [Token("stop", "\n", token.line), *lines]
            more = []
        text = _on_one_line(" ".join([first, *more]))
        if _IS_RELATION.match(text):
            self._continue(text, token.line)
        elif _IS_RELATION.search(text):
            self._add(text, token.line)
        else:
            self._mention(replace(token, text=text))

    def _peek(self, ahead: int = 0) -> Token:
        index = self.at + ahead
        return self.tokens[index] if 0 <= index < len(self.tokens) else Token("stop", "\n", 0)

    def _word(self, token: Token) -> None:
        word, before, after = token.text, self._peek(-2).text, self._peek().text
        opens = not self.host and set(self.words) <= {"the", "our", "now", "proof", *_INDUCTIVE}
        is_heading = after == ":" or (after in ("case", "step") and self._peek(1).text == ":")
        if word in ("base", "basis", "anchor", "base-case"):
            self._enter("base", token, is_heading)
        elif word in ("step", "case") and before not in ("base", "basis"):
            if before in _INDUCTIVE or (word == "step" and opens and not after.isdigit()):
                self._enter("step", token, is_heading)
            elif word == "step" and before == "the" and self._has("base"):
                self._enter("step", token, False)
        elif word == "induction" and is_heading and opens and self._has("base"):
            self._enter("step", token, False)
        elif word == "conclusion" and self._has("step"):
            self._enter("conclusion", token, False)
        elif word == "claim" and (is_heading and opens or before not in ("the", "our", "this", "by")):
            self.role = "claim" if opens else "goal"
        elif self.part == "opening" and (word in _STATEMENTS or (word, after) == ("claim", "is")):
            self.role = "goal"
        elif word in _HYPOTHESIS:
            self.role = "hypothesis" if opens else "reason"
        elif word == "proof":
            self.role, self.host = "plain", None
        elif word in ("by", "using", "as", "where", "with", "from") and self.host:
            self.role = "reason"
        elif word in _ROLE_OF and not (word == "now" and self.role == "hypothesis"):
            self.role = _ROLE_OF[word]
            if self.role == "plain":
                self.last = None
        if word in ("and", "so") and self._peek().kind == "word":
            self.last = None
        self.words.append(word)
        self.layout.has_words |= not is_heading

    def _has(self, part: Part) -> bool:
        return any(s.part == part and s.role == "plain" for s in self.layout.statements)

    def _enter(self, part: Part, label: Token, is_heading: bool) -> None:
        if not self._has(part):
            self.scopes = self.scopes if part == self.part or self.words else []
            self.part, self.role, self.last, self.host = part, "plain", None, None
        elif is_heading:
            raise Refusal("unreadable", f"Line {label.line} is a second `{part}:` line. Keep one.")

    def _stop(self, stop: str) -> None:
        before = self._peek(-2)
        if stop == ":" and before.is_named and self.part == "opening":
            self.role = "goal"  # as in "P(t): ..."
        elif stop in ("=>", "->"):
            self.role, self.last = "plain", None
        elif stop in (",", ":"):
            is_over = self.role == "reason" or before in self.layout.assumed_at[-1:]
            goes_on = stop == ":" or self._peek().text in ("i.e", "i.e.", "that", "namely", "meaning")
            if (self.last or is_over and not goes_on) and not self.outside:
                self.role = "plain"
        elif stop != "\n" or self.host or before.text not in (":", ",", "that", "\n", "claim"):
            if self.host:
                self._settle_scopes(self.host)
            self.role, self.last, self.host = "plain", None, None
        self.words = []

    def _settle_scopes(self, host: Statement) -> None:
        """Give "so it holds for t = 0" to the statement before it, which in a step it cannot be about."""
        if self.part in ("opening", "base"):
            host.scopes += self.scopes
        self.scopes = []

    def _mention(self, token: Token) -> None:
        if self._peek().kind == "relation" and token.kind == "formula":
            self.at += 1
            self._worded(self._peek(-1), token.text)
            return
        is_index = re.fullmatch(r"[^\W\d]( ?[-+] ?[0-9])?", token.text)
        if self.role == "hypothesis" and is_index and not self.last and not self.layout.assumed_at:
            self.layout.assumed_at.append(token)
            self.part = "step" if self.layout.statements else self.part
        if not (token.text.isdigit() and self._peek(-2).text == "step"):
            self.layout.mentions.append(token)

    def _worded(self, relation: Token, subject: str = "") -> None:
        self.layout.is_guessed = True
        text = _on_one_line(f"{subject} {relation.text} {self._peek().text}")
        self.at += 1
        if subject:
            self._add(text, relation.line)
        else:
            self._continue(text, relation.line)

    def _continue(self, text: str, line: int) -> None:
        """Place a formula that starts with a relation, by the words that stand for its left side."""
        subject = next((word for word in reversed(self.words) if word in _GATES | _RESULTS | _SIDES), None)
        if subject in _GATES and "product" in self.words and "each" not in self.words[-2:]:
            subject = "product"  # "the product of the gates is ..."
        here = [s for s in self.layout.statements if s.part == self.part or subject]
        chains = [s for s in here if s.role == "plain" and not self.given.fullmatch(s.text)] or here
        self.layout.is_guessed |= subject is not None
        if subject in _GATES:
            role, self.role = self.role, "reason"
            self._add(f"{self.theorem.gate}(t) {text}", line)
            self.role = role
        elif subject in _SIDES and text.startswith("="):
            if _IS_RELATION.search(text, 1):
                self._add(text[1:].strip(), line)
            else:
                self.layout.mentions.append(Token("formula", text[1:].strip(), line))
        elif chains:
            self.last = self.host = chains[-1]
            self.host.text += " " + text
        else:
            self._add(text, line)
        self.words = []

    def _add(self, text: str, line: int) -> None:
        gate, value, role = self.theorem.gate, self.theorem.value, self.role
        has_value = re.search(rf"\b{value} ?[(\[_]|[0-9)]{value}[(\[_]", text)
        is_given = re.search(rf"^0 ?<|> ?=? ?0$|^{value}\W*0\W* ?=", text) or (
            re.search(rf"\b{gate}\W", text) and not re.search(r"prod|\.\.", text)
        )
        is_sandwich = text.startswith("0") and text.count("<") == 2 and has_value
        if role in ("hypothesis", "goal", "claim") and (not has_value or is_given and not is_sandwich):
            # Such as "if 0 <= f(t)": nothing to assume or to aim at, so it is checked like any other.
            self.layout.is_guessed |= role == "hypothesis"
            if role != "claim" or not has_value:
                role = "plain" if role == "goal" else "reason"
        if role == "hypothesis" and self.part != "conclusion" and re.search(rf"{value}\W+[^\W\d]", text):
            self.part = "step"
        statement = Statement(text, line, self.part, role, self.scopes)
        statements = self.layout.statements
        if role == "reason" and self.host and self.host.role == "plain":
            # A reason is settled before what it is a reason for.
            statements.insert(next(i for i, s in enumerate(statements) if s is self.host), statement)
        else:
            statements.append(statement)
            self.host = statement
        self.last, self.scopes, self.words = statement, [], []
