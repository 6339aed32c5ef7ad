"""Exact polynomials in the gates and the values, every operation paid for from a budget."""

from fractions import Fraction

from .limits import MAX_BITS, MAX_EXPONENT, MAX_FACTORS, Budget, too_large

# Sorted, with repeats. Gates count from 1 and values from 0, so i stands for gate(i) and -i for value(i).
Monomial = tuple[int, ...]
# No coefficient is zero, and a polynomial is never changed once it is built.
Polynomial = dict[Monomial, Fraction]

ONE = Fraction(1)


def constant(number: Fraction) -> Polynomial:
    return {(): number} if number else {}


def as_number(p: Polynomial) -> Fraction | None:
    return None if any(p) else p.get((), Fraction(0))


def plainly_nonnegative(p: Polynomial) -> bool:
    return all(coefficient.numerator > 0 for coefficient in p.values())


def cancel(one: Monomial, other: Monomial) -> tuple[Monomial, Monomial]:
    """Return what is left of each when their common factors are taken out."""
    only_one, only_other = [], []
    i = j = 0
    while i < len(one) and j < len(other):
        if one[i] == other[j]:
            i, j = i + 1, j + 1
        elif one[i] < other[j]:
            only_one.append(one[i])
            i += 1
        else:
            only_other.append(other[j])
            j += 1
    return (*only_one, *one[i:]), (*only_other, *other[j:])


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


class Algebra:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget

    def checked(self, number: Fraction, factors: int = 0) -> Fraction:
        """Pay for a coefficient that was just worked out, and stop its growth."""
        bits = _bits(number)
        if bits > MAX_BITS:
            raise too_large("a number has over a thousand digits")
        if factors > MAX_FACTORS:
            raise too_large(f"a term has more than {MAX_FACTORS} factors")
        self.budget.spend(1 + (bits // 512) ** 2 + factors // 64)
        return number

    def add(self, *operands: Polynomial) -> Polynomial:
        total: Polynomial = {}
        for p in operands:
            for monomial, coefficient in p.items():
                if monomial in total:
                    coefficient += total[monomial]
                total[monomial] = self.checked(coefficient, len(monomial))
        return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}

    def negate(self, p: Polynomial) -> Polynomial:
        return {monomial: self.checked(-coefficient, len(monomial)) for monomial, coefficient in p.items()}

    def subtract(self, p: Polynomial, q: Polynomial) -> Polynomial:
        return self.add(p, self.negate(q))

    def multiply(self, p: Polynomial, q: Polynomial) -> Polynomial:
        total: Polynomial = {}
        for m, a in p.items():
            for n, b in q.items():
                monomial = tuple(sorted(m + n))
                coefficient = a if b is ONE else a * b
                if monomial in total:
                    coefficient += total[monomial]
                total[monomial] = self.checked(coefficient, len(monomial))
        return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}

    def number_power(self, base: Fraction, exponent: int) -> Fraction:
        if (_bits(base) - 1) * abs(exponent) > MAX_BITS:
            raise too_large("a power has over a thousand digits")
        return self.checked(base**exponent)

    def power(self, base: Polynomial, exponent: int) -> Polynomial:
        """Only a number other than zero may have a negative exponent."""
        if abs(exponent) > MAX_EXPONENT:
            raise too_large(f"an exponent is beyond {MAX_EXPONENT}")
        number = as_number(base)
        if number is not None:
            return constant(self.number_power(number, exponent))
        result = constant(ONE)
        for _ in range(exponent):
            result = self.multiply(result, base)
        return result
