"""Read one statement into a chain, by recursive descent. No text is ever run as code."""

import re
from fractions import Fraction

from .dots import DOTS, folded, with_lengths
from .limits import MAX_DIGITS, MAX_NESTING, Budget, too_large
from .syntax import Chain, Link, Node, Term, literal
from .theorem import Theorem
from .verdict import Refusal, quote

_NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE]-?[0-9]{1,3}(?![0-9]))?"
_TOKEN = re.compile(rf"(?P<number>{_NUMBER})|(?P<name>[^\W\d_]+)|(?P<sign>[<>]=|=>|\.{{2,}}|\S)")
_RELATIONS = ("=", "<=", ">=", "<", ">", "~")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_PRODUCT = "; a product is written prod(EXPR, t, FROM, TO)"
_DOTS = "dots may stand between two gates, or between equal numbers beside a product of known length"


def parse_chain(text: str, line: int, theorem: Theorem, budget: Budget) -> Chain:
    return _Parser(text, line, theorem, budget).chain()


def parse_term(text: str, line: int, theorem: Theorem, budget: Budget) -> Term:
    parser = _Parser(text, line, theorem, budget)
    term = parser.term()
    if parser.next:
        raise parser.unreadable("expected `=`, `<=` or `>=` (put remarks after a #)")
    return term


class _Parser:
    def __init__(self, text: str, line: int, theorem: Theorem, budget: Budget) -> None:
        self.text, self.line, self.theorem = text, line, theorem
        self.tokens = list(_TOKEN.finditer(text))
        budget.spend(len(self.tokens))
        self.at = 0
        self.depth = 0
        self.in_bars = False

    @property
    def next(self) -> str:
        return self.tokens[self.at][0] if self.at < len(self.tokens) else ""

    @property
    def next_kind(self) -> str | None:
        return self.tokens[self.at].lastgroup if self.at < len(self.tokens) else None

    def advance(self) -> str:
        token = self.next
        self.at += 1
        return token

    def take(self, token: str) -> bool:
        found = self.next == token
        self.at += found
        return found

    def expect(self, token: str, hint: str = "") -> None:
        if not self.take(token):
            raise self.unreadable(f"expected `{token}`{hint}")

    def unreadable(self, why: str) -> Refusal:
        if self.next:
            start = self.tokens[self.at].start()
            place = f"at {quote(self.text[start : start + 30])}"
        else:
            place = f"after {quote(self.text[-30:])}"
        return Refusal("unreadable", f"Cannot read the chain on line {self.line}, {place}: {why}.")

    def chain(self) -> Chain:
        terms, relations, dotted = [self.term()], [], []
        while self.next in _RELATIONS:
            start = self.at
            relations.append(self.relation())
            dotted.append(self.at > start + 1)
            terms.append(self.term())
            if self.take("..."):  # as in "= 0.333..."
                relations[-1] = "~" if relations[-1] == "=" else relations[-1]
        if self.next or not relations:
            raise self.unreadable("expected `=`, `<=` or `>=` (put remarks after a #)")
        if not (sized := with_lengths(terms)):
            raise self.unreadable(_DOTS + _PRODUCT)
        return Chain(tuple(map(Link, sized, relations, sized[1:], dotted)))

    def relation(self) -> str:
        """Links that dots leave out, as in `<= ... <=`, are read as one."""
        relation = self.advance()
        if self.take("..."):
            if self.next not in _RELATIONS or len({relation[0], self.next[0]} - {"="}) > 1:
                raise self.unreadable("dots between links need the same relation on both sides")
            other = self.advance()
            return other if relation == "=" else relation
        return relation

    def term(self) -> Term:
        first = self.at
        node = self.sum()
        for letter in node.free:
            if len(letter) > 1:
                self.at = next(i for i in range(first, self.at) if self.tokens[i][0] == letter)
                raise self.unreadable("this word is not part of the notation (put remarks after a #)")
        return Term(node, self.text[self.tokens[first].start() : self.tokens[self.at - 1].end()])

    def sum(self) -> Node:
        operands = [self.times()]
        while self.next in ("+", "-"):
            operands.append(self.times() if self.advance() == "+" else Node("minus", (self.times(),)))
        return _combined("sum", operands)

    def times(self) -> Node:
        operands = [self.factor()]
        while True:
            starred = self.take("*")
            if self.next == "..." and (starred or self.is_followed_by_a_factor()):
                self.advance()
                self.take("*")
                operands += [DOTS, self.factor()]
            elif starred or self.starts_factor():
                operands.append(self.factor())
            elif self.take("/"):
                operands.append(Node("inverse", (self.factor(),)))
            elif factors := folded(operands):
                return _combined("times", factors)
            else:
                raise self.unreadable(_DOTS + _PRODUCT)

    def is_followed_by_a_factor(self) -> bool:
        return self.at + 1 < len(self.tokens) and self.tokens[self.at + 1][0] not in _RELATIONS

    def starts_factor(self) -> bool:
        """Whether a factor follows without a sign. A number may not: `0.9 50` is a typo."""
        return self.next_kind == "name" or self.next in _CLOSERS or (self.next == "|" and not self.in_bars)

    def factor(self) -> Node:
        # Every recursion of the grammar passes through here.
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise too_large(f"line {self.line} nests more than {MAX_NESTING} deep")
        if self.take("-"):
            node = Node("minus", (self.factor(),))
        else:
            node = self.atom()
            if self.take("^"):
                node = Node("power", (node, self.factor()))
        self.depth -= 1
        return node

    def atom(self) -> Node:
        if self.next in _CLOSERS or self.next_kind == "number":
            node = self.simple()
            return Node("times", (node, literal(Fraction(1, 100)))) if self.take("%") else node
        if self.take("|"):
            outer, self.in_bars = self.in_bars, True
            node = _size_of(self.sum())
            self.in_bars = outer
            self.expect("|")
            return node
        if self.next in (self.theorem.gate, self.theorem.value):
            kind = "gate" if self.advance() == self.theorem.gate else "value"
            if not self.take("_") and self.next not in _CLOSERS and self.next_kind != "number":
                raise self.unreadable("expected an index in brackets")
            return Node(kind, (self.simple(),))
        if self.next.lower() in ("prod", "product"):
            self.advance()
            return self.big_product() if self.take("_") else self.product()
        if self.take("abs"):
            return _size_of(self.simple())
        if self.take("frac"):
            return Node("times", (self.simple(), Node("inverse", (self.simple(),))))
        is_exponent = self.at > 0 and self.tokens[self.at - 1][0] == "^"
        node = self.simple()
        if self.next == "(" and not is_exponent:
            self.at -= 1
            raise self.unreadable(f"the functions are {self.theorem.gate}, {self.theorem.value} and prod")
        return node

    def simple(self) -> Node:
        """Read a number, a letter or a bracket."""
        if self.next in _CLOSERS:
            closer = _CLOSERS[self.advance()]
            node = self.sum()
            self.expect(closer)
            return node
        if self.next_kind == "number":
            if len(self.next) > MAX_DIGITS:
                raise too_large(f"a number on line {self.line} has more than {MAX_DIGITS} digits")
            return literal(Fraction(self.advance()))
        if self.next_kind == "name":
            return Node("letter", letter=self.index_letter())
        raise self.unreadable("expected a number, a letter or a bracket")

    def index_letter(self) -> str:
        if self.next_kind != "name" or self.next in (self.theorem.gate, self.theorem.value):
            raise self.unreadable("expected an index letter")
        return self.advance()

    def product(self) -> Node:
        self.expect("(", _PRODUCT)
        body = self.sum()
        self.expect(",", _PRODUCT)
        letter = self.index_letter()
        self.expect(",", _PRODUCT)
        first = self.sum()
        self.expect(",", _PRODUCT)
        last = self.sum()
        self.expect(")", _PRODUCT)
        return Node("prod", (body, first, last), letter)

    def big_product(self) -> Node:
        """Read `_{k=FROM}^{TO} BODY`. The body is one factor or one fraction."""
        if self.next not in _CLOSERS:
            raise self.unreadable("expected a bracket" + _PRODUCT)
        closer = _CLOSERS[self.advance()]
        letter = self.index_letter()
        self.expect("=", _PRODUCT)
        first = self.sum()
        self.expect(closer, _PRODUCT)
        self.expect("^", _PRODUCT)
        last = self.simple()
        body = [self.factor()]
        while self.take("/"):
            body.append(Node("inverse", (self.factor(),)))
        return Node("prod", (_combined("times", body), first, last), letter)


def _size_of(node: Node) -> Node:
    """Gates, values and numbers are never negative, and without their bars they can stand beside dots."""
    return node if node.kind in ("gate", "value", "number") else Node("abs", (node,))


def _combined(kind: str, operands: list[Node]) -> Node:
    return operands[0] if len(operands) == 1 else Node(kind, tuple(operands))
