"""Turn an expression into a polynomial. Index letters get numbers; gates and values stay unknown."""

from fractions import Fraction

from .algebra import ONE, Algebra, Polynomial, as_number, constant, plainly_nonnegative
from .limits import MAX_FACTORS, MAX_INDEX, too_large
from .syntax import Link, Node
from .theorem import Theorem
from .verdict import Refusal

Letters = dict[str, int]


class Evaluator:
    def __init__(self, theorem: Theorem, algebra: Algebra) -> None:
        self.theorem, self.algebra = theorem, algebra
        self._known: dict[tuple[object, ...], Polynomial] = {}

    def at(self, node: Node, t: int) -> Polynomial:
        """Return the expression with `t` for its free letter, if it has one."""
        return self._evaluate(node, dict.fromkeys(node.free, t))

    def slack(self, link: Link, t: int) -> Polynomial:
        """Return the side that the link calls larger, minus the other one."""
        left, right = self.at(link.left.node, t), self.at(link.right.node, t)
        larger, smaller = (left, right) if link.relation[0] == ">" else (right, left)
        return self.algebra.subtract(larger, smaller)

    def _evaluate(self, node: Node, letters: Letters) -> Polynomial:
        self.algebra.budget.spend(1 + len(node.free) // 4)
        key = (node, *[letters[letter] for letter in node.free])
        if key not in self._known:
            self._known[key] = self._work_out(node, letters)
        return self._known[key]

    def _work_out(self, node: Node, letters: Letters) -> Polynomial:
        algebra = self.algebra
        match node.kind:
            case "number":
                return constant(node.number)
            case "letter":
                return constant(Fraction(letters[node.letter]))
            case "gate" | "value":
                return self._unknown(node.kind, self._whole(node.children[0], letters))
            case "prod":
                return self._product(node, letters)
            case "power":
                base = self._evaluate(node.children[0], letters)
                exponent = self._whole(node.children[1], letters)
                return algebra.power(_divisor(base) if exponent < 0 else base, exponent)
        operands = [self._evaluate(child, letters) for child in node.children]
        match node.kind:
            case "sum":
                return algebra.add(*operands)
            case "minus":
                return algebra.negate(operands[0])
            case "inverse":
                return algebra.power(_divisor(operands[0]), -1)
            case "abs":
                size = algebra.negate(operands[0])
                if not plainly_nonnegative(size):
                    size = operands[0]
                if not plainly_nonnegative(size):
                    raise Refusal("unreadable", "The sign of what stands in an absolute value must be plain.")
                return size
        result = operands[0]
        for operand in operands[1:]:
            result = algebra.multiply(result, operand)
        return result

    def _whole(self, node: Node, letters: Letters) -> int:
        quick = self._sum_of_whole_numbers(node, letters)
        if quick is not None:
            return quick
        number = as_number(self._evaluate(node, letters))
        if number is None or number.denominator != 1:
            raise Refusal("unreadable", "Indices, limits and exponents must be whole numbers.")
        return number.numerator

    def _sum_of_whole_numbers(self, node: Node, letters: Letters) -> int | None:
        """Nearly every index looks like t + 1 - k, which needs no polynomials."""
        operands = node.children if node.kind == "sum" else (node,)
        self.algebra.budget.spend(len(operands) // 4)
        total = 0
        for operand in operands:
            sign, leaf = (-1, operand.children[0]) if operand.kind == "minus" else (1, operand)
            if leaf.kind == "letter":
                total += sign * letters[leaf.letter]
            elif leaf.kind == "number" and leaf.number.denominator == 1:
                total += sign * leaf.number.numerator
            else:
                return None
        return total

    def _unknown(self, kind: str, index: int) -> Polynomial:
        name, first = (self.theorem.gate, 1) if kind == "gate" else (self.theorem.value, 0)
        if abs(index) > MAX_INDEX:
            raise too_large(f"an index is beyond {MAX_INDEX}")
        if index < first:
            raise Refusal("index-off-by-one", f"There is no {name}({index}): an index is off.")
        return {(index if kind == "gate" else -index,): ONE}

    def _product(self, node: Node, letters: Letters) -> Polynomial:
        body = node.children[0]
        first, last = (self._whole(limit, letters) for limit in node.children[1:])
        if max(abs(first), abs(last)) > MAX_INDEX or last - first >= MAX_FACTORS:
            raise too_large(f"a product reaches beyond {MAX_INDEX}")
        if last < first - 1 and not node.children[1].free + node.children[2].free:
            raise Refusal("unreadable", f"A product counts upwards, so it cannot run from {first} to {last}.")
        # An induction asks for the same product with one more factor each time.
        same = (node, "from", first, *[letters[letter] for letter in body.free if letter != node.letter])
        shorter = self._known.get((*same, last - 1)) if last >= first else None
        result, start = (constant(ONE), first) if shorter is None else (shorter, last)
        for index in range(start, last + 1):
            result = self.algebra.multiply(result, self._evaluate(body, {**letters, node.letter: index}))
        self._known[(*same, last)] = result
        return result


def _divisor(p: Polynomial) -> Polynomial:
    if not as_number(p):
        raise Refusal("division-by-zero", "Divide only by numbers other than zero: a gate may well be zero.")
    return p
