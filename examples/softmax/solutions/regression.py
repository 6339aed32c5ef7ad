"""Softmax regression in NumPy, on thirty synthetic points of three classes."""

from pathlib import Path

import numpy as np

POINTS = Path(__file__).parent / "points.csv"


def load_points(count):
    """Return (X, y) for the first `count` rows of the file POINTS, whose header is x1,x2,label.

    X holds floats and has shape (count, 2). y holds integers and has shape (count,).
    """
    # BEGIN SOLUTION
    rows = np.loadtxt(POINTS, delimiter=",", skiprows=1)[:count]
    return rows[:, :2], rows[:, 2].astype(int)
    # END SOLUTION


def softmax(Z):
    """Return the softmax of each row of Z, in Z's dtype, and leave Z unchanged. Nothing may overflow."""
    # BEGIN SOLUTION
    E = np.exp(Z - Z.max(axis=1, keepdims=True))
    return E / E.sum(axis=1, keepdims=True)
    # END SOLUTION


def train_step(W, b, X, y, rate):
    """Take one step of gradient descent on the mean cross-entropy, and return the loss before it.

    Shapes: W (d, k), b (k,), X (n, d), and the labels y (n,). Change W and b in place.
    """
    P = softmax(X @ W + b)
    loss = -np.log(P[np.arange(len(y)), y]).mean()
    # Set dZ to the gradient of the loss with respect to the scores X @ W + b.
    # BEGIN SOLUTION
    dZ = (P - np.eye(len(b))[y]) / len(y)
    # END SOLUTION
    # Update W and b.
    # BEGIN SOLUTION
    W -= rate * X.T @ dZ
    b -= rate * dZ.sum(axis=0)
    # END SOLUTION
    return loss
