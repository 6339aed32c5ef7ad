"""Reverse-mode differentiation of expressions in single numbers."""

import math


class Value:
    """A number that remembers what it was made from.

    `parents` holds a pair (parent, slope) for each operand, where slope is d(this) / d(parent).
    """

    def __init__(self, data, parents=()):
        self.data = data
        self.parents = parents
        self.grad = 0.0

    def __add__(self, other):
        return Value(self.data + other.data, [(self, 1.0), (other, 1.0)])

    def backward(self):
        """Set the `grad` of every Value that this one was made from to d(this) / d(that).

        Every `grad` is 0 before the call. A Value may have been used more than once.
        """
        order = []

        def visit(value):
            if value not in order:
                for parent, _ in value.parents:
                    visit(parent)
                order.append(value)

        visit(self)
        # Each Value now stands in `order` after its parents. Pass the gradients on.
        # BEGIN SOLUTION
        self.grad = 1.0
        for value in reversed(order):
            for parent, slope in value.parents:
                parent.grad += slope * value.grad
        # END SOLUTION

    def __mul__(self, other):
        """Return the product of two Values."""
        # BEGIN SOLUTION
        return Value(self.data * other.data, [(self, other.data), (other, self.data)])
        # END SOLUTION

    def tanh(self):
        """Return the hyperbolic tangent, as a Value."""
        # BEGIN SOLUTION
        result = math.tanh(self.data)
        return Value(result, [(self, 1 - result**2)])
        # END SOLUTION
