"""Builders of test inputs. Each takes `numbers`, a source of random values, and returns arguments."""

import numpy as np
import torch

from grader.kit.api import Unsuitable


def given(**arguments):
    """Leave out what is None, so that the function's own default applies."""
    return {name: value for name, value in arguments.items() if value is not None}


def rnn(numbers, T, n_x, n_h, size=1):
    return {
        "xs": numbers(T, n_x) * size,
        "W_xh": numbers(n_h, n_x),
        "W_hh": numbers(n_h, n_h),
        "b": numbers(n_h),
    }


def long_rnn(numbers, T):
    """A layer that forgets slowly, so that the first of many steps still shows in the last state."""
    xs = numbers(T, 2) / 200
    xs[0] = numbers(2, low=0.5)
    turn = torch.tensor([[0.6, -0.8], [0.8, 0.6]])
    return {"xs": xs, "W_xh": torch.eye(2) / 8, "W_hh": turn, "b": numbers(2) / 200}


def states(numbers, steps, n_h):
    return {"hs": numbers(steps, n_h, low=-0.8, high=0.8), "W_hh": numbers(n_h, n_h)}


def fading_states(numbers, steps):
    """Positive weights: nothing cancels, so even a tiny product has all its digits."""
    return {"hs": numbers(steps, 3, low=-0.8, high=0.8), "W_hh": numbers(3, 3, low=0.1, high=0.35)}


def sizes(numbers, n_x, n_h):
    return {"n_x": n_x, "n_h": n_h}


def lstm(numbers, n_x, n_h, memory=1, state=1, size=1):
    case = {"x": numbers(n_x) * size, "h": numbers(n_h) * state, "c": numbers(n_h) * memory}
    case |= {f"W_{gate}": numbers(n_h, n_h + n_x) for gate in "fico"}
    return case | {f"b_{gate}": numbers(n_h) for gate in "fico"}


def gru(numbers, n_x, n_h, state=1, size=1):
    case = {"x": numbers(n_x) * size, "h": numbers(n_h) * state}
    return case | {f"W_{gate}": numbers(n_h, n_h + n_x) for gate in "zrh"}


def weights(numbers):
    """The seed from which a probe fills a model's parameters."""
    return int(numbers.integers(1, below=100))


def cell_run(numbers, T, n_x, n_h, spread):
    return {"xs": numbers(T, 1, n_x), "n_h": n_h, "weights": weights(numbers), "spread": spread}


def near_eigenpair(numbers, n, miss, length=1, tol=None):
    """A pair that misses by `miss` times what is allowed, evenly in every entry."""
    v = numbers(n, low=-0.3, high=0.3).double()
    v[int(numbers.integers(1, below=n))] = float(numbers.random.choice([-1, 1]))
    lam, W = round(float(numbers(1, low=-2, high=2)), 2), numbers(n, n).double()
    error = miss * (tol or 1e-4) * v.norm() * torch.tensor(numbers.random.choice([-1, 1], n)) / n**0.5
    W += torch.outer(lam * v + error - W @ v, v) / (v @ v)
    return given(W=W.float(), lam=lam, v=(v * length).float(), tol=tol)


def _disguised(numbers, core):
    """A matrix with the eigenvalues of `core`, far from symmetric but well conditioned."""
    basis = np.eye(len(core)) + 0.7 * numbers(*core.shape).double().numpy()
    if np.linalg.cond(basis) > 6:
        raise Unsuitable
    return torch.tensor(np.round(basis @ core @ np.linalg.inv(basis), 2) + 0.0, dtype=torch.float32)


def spectrum(numbers, n, largest, size=1):
    """A matrix whose largest eigenvalue is "positive", "negative", or one of a "complex" pair."""
    modulus = float(numbers(1, low=1.2, high=2))
    core = np.diag(numbers(n).double().numpy())
    core[0, 0] = -modulus if largest == "negative" else modulus
    if largest == "complex":
        core[:2, :2] = modulus * np.array([[0.6, 0.8], [-0.8, 0.6]])
    order = numbers.random.permutation(n)
    return {"W": _disguised(numbers, core[order][:, order]) * size}


def rescaling(numbers, n, largest, radius, size=1):
    return spectrum(numbers, n, largest, size) | {"radius": radius}


def real_spectrum(numbers, n, symmetric=False):
    values = numbers.random.permutation(np.arange(n) - (n - 1) // 2) + numbers(n).double().numpy() / 5
    W = _disguised(numbers, np.diag(values))
    if symmetric:
        turn = np.linalg.qr(numbers(n, n).double().numpy())[0]
        W = torch.tensor(turn @ np.diag(values) @ turn.T, dtype=torch.float32)
        W = (W + W.T) / 2
    elif n > 1 and (W - W.T).abs().max() < 0.3:
        raise Unsuitable
    return {"W": W}


def backward_steps(numbers, n, steps):
    return {"W": numbers(n, n), "steps": steps}


def many_backward_steps(numbers, steps, size):
    return {"W": numbers(3, 3, low=0.7, high=1.3) * size / 3, "steps": steps}


def gradients_to_clip(numbers, shapes, excess, max_norm=1.0, container="list"):
    """Gradients whose joint norm is about `excess` times the limit. A shape of None has no gradient."""
    grads = [None if shape is None else numbers(*shape) for shape in shapes]
    entries = torch.cat([torch.zeros(0), *(grad.flatten() for grad in grads if grad is not None)])
    if len(entries) and not entries.all():
        raise Unsuitable
    factor = excess * max_norm / (float(entries.norm()) or 1)
    grads = [None if grad is None else grad * float(f"{factor:.3g}") for grad in grads]
    return {"gradients": grads, "max_norm": max_norm, "container": container}


def distinct(numbers, length):
    """Values that all differ, so that a value tells its place."""
    return numbers(length) + torch.arange(length) / 10_000


def series(numbers, window, N):
    return {"series": distinct(numbers, window + N), "window": window}


def windows(numbers, N, T):
    X = numbers(N, T, 1)
    X[:, 0, 0] = distinct(numbers, N)
    return {"X": X, "y": numbers(N, 1)}


def split(numbers, cut, T=2):
    N, fraction = cut
    return windows(numbers, N, T) | given(train_fraction=fraction)


def forecaster(numbers, N, T, hidden):
    return {"x": numbers(N, T, 1), "weights": weights(numbers)} | given(hidden=hidden)


def reader(numbers, N, T, hidden, cell):
    return forecaster(numbers, N, T, hidden) | {"cell": cell}


def sentiment(numbers, N, T, vocab_size, embed_dim, hidden):
    tokens = numbers.integers(N, T, below=vocab_size)
    if N * T > 1:
        tokens[0, 0], tokens[-1, -1] = vocab_size - 1, 0
    case = {"x": tokens, "weights": weights(numbers), "vocab_size": vocab_size}
    return case | given(embed_dim=embed_dim, hidden=hidden)


def forecaster_training(numbers, N, T, epochs, batch_size, lr=0.1, size=1):
    case = windows(numbers, N, T) | {"weights": weights(numbers)}
    case["y"] *= size
    return case | given(epochs=epochs, batch_size=batch_size, lr=lr)


def same_rows(numbers, N, epochs, batch_size):
    """Every row is the same, so every shuffle gives the same batches."""
    case = forecaster_training(numbers, 1, 2, epochs, batch_size)
    return case | {"X": case["X"].repeat(N, 1, 1), "y": case["y"].repeat(N, 1)}


def nothing_to_learn(numbers, rows=None, **count):
    """What tempts a loop to stop early: a loss that is tiny and never falls, and no row that is wrong.

    `count` is `steps` or `epochs`. With `rows`, there are that many, and each is a batch.
    """
    X, case = windows(numbers, rows or 4, 2)["X"], {"weights": weights(numbers)} | given(**count)
    if "steps" in count:
        return case | {"x": X, "target": torch.zeros(len(X)), "stuck_at": -14.0}
    return case | {"X": X, "y": torch.full((len(X), 1), 1e-4), "stuck_at": 0.0} | given(batch_size=rows and 1)


def reader_training(numbers, N, T, steps, lr=0.1, size=1, max_norm=None):
    """`size` multiplies the model's gradients."""
    target = (torch.arange(N) % 3 == 0).float()[numbers.random.permutation(N)]
    case = {"x": windows(numbers, N, T)["X"], "target": target, "weights": weights(numbers), "gain": size}
    return case | given(max_norm=max_norm, steps=steps, lr=lr)


def logits(numbers, N, low=-2, high=2):
    x, target = numbers(N, 2, 1, low=low, high=high), numbers.integers(N, below=2).float()
    return {"x": x.where(x != 0, high), "target": target}


def turning(numbers, degrees, n):
    return {"x": numbers(2, low=0.5, high=4) * torch.tensor([1, -1]), "degrees": degrees, "n": n}


def two_by_two(numbers, kind, size=1):
    """A matrix well clear of the boundary. `kind` is (has real eigenvectors, off-diagonal signs differ)."""
    W = numbers(2, 2, low=-2, high=2)
    values = np.linalg.eigvals(W.double().numpy())
    found = (bool(np.isreal(values).all()), bool(W[0, 1] * W[1, 0] < 0))
    if found != tuple(kind) or abs(values[0] - values[1]) < 0.5:
        raise Unsuitable
    return {"W": W * size}


def forget_bias(numbers, n_x, n_h, value):
    return {"n_x": n_x, "n_h": n_h, "value": value, "weights": weights(numbers)}


def runs(numbers, count, threshold):
    accuracies = [round(value, 2) for value in numbers(count, low=0.4, high=1).tolist()]
    if (threshold or 0.9) in accuracies:
        raise Unsuitable
    return {"accuracies": accuracies} | given(threshold=threshold)


def gates(numbers, T, n_h, low=0.1):
    return {"forget_gates": numbers(T, n_h, low=low, high=1)}


def window_study(numbers, length, windows, epochs, seed):
    # The ranks of a noisy wave: it can be forecast, and a window's first value tells which row it is.
    ranks = np.argsort(np.argsort(np.sin(np.arange(length) / 2) + numbers.random.rand(length)))
    series = torch.tensor(np.round(3 * ranks / length - 1, 2), dtype=torch.float32)
    return {"series": series, "windows": windows, "epochs": epochs} | given(seed=seed)
