"""Builders of test inputs for the second homework."""

import torch

from grader.kit.api import Unsuitable

from . import inputs
from .deeper_probes import ALPHABET, row_for
from .inputs import given, weights


def read_out(numbers, T, n_h, n_y, size=1):
    return {"hs": numbers(T, n_h), "W_hy": numbers(n_y, n_h) * size, "b_y": numbers(n_y)}


def step(numbers, n_x, n_h, size=1, reach=0.9):
    """`size` scales the gradient, and `reach` is how near to -1 and 1 the new state may come."""
    case = {"dh": numbers(n_h) * size, "x": numbers(n_x, low=-2, high=2), "h_prev": numbers(n_h)}
    case["h"] = numbers(n_h, low=-reach, high=reach)
    return case | {"W_xh": numbers(n_h, n_x), "W_hh": numbers(n_h, n_h)}


def unrolled(dhs, xs, W_xh, W_hh, b):
    states = [torch.zeros(1, len(b))]
    for x in xs:
        states.append(torch.rnn_tanh_cell(x[None], states[-1], W_xh, W_hh, b, b * 0))
    return {"dhs": dhs, "xs": xs, "hs": torch.cat(states[1:]), "W_xh": W_xh, "W_hh": W_hh}


def sequence(numbers, T, n_x, n_h, size=1, loss_at="every step"):
    dhs = numbers(T, n_h) * size
    unseen = {"every step": [], "the last step": range(T - 1), "every other step": range(T - 1, 0, -2)}
    dhs[list(unseen[loss_at])] = 0
    case = unrolled(dhs, **inputs.rnn(numbers, T, n_x, n_h))
    if case["hs"].abs().max() > 0.99 or not dhs.any():
        raise Unsuitable
    return case


def long_sequence(numbers, T):
    """The loss looks at the last state only, and its gradient still shows at the first."""
    dhs = torch.zeros(T, 2)
    dhs[-1] = numbers(2, low=0.5)
    return unrolled(dhs, **inputs.long_rnn(numbers, T))


def cell_update(numbers, n_h, dh=1, dc=1, memory=1, shut_or_open=False):
    """`dh` and `dc` scale the two gradients that arrive, and `memory` the old cell state."""
    case = {"dh_new": numbers(n_h) * dh, "dc_new": numbers(n_h) * dc, "c": numbers(n_h) * memory}
    for place, gate in enumerate("fio"):
        case[gate] = numbers(n_h, low=0.1, high=0.9)
        if shut_or_open:
            case[gate][place], case[gate][place + 1] = 0, 1
    return case | {"candidate": numbers(n_h, low=-0.9, high=0.9)}


def basis(numbers, d, size=1, zero_corner=False):
    """Columns of unequal lengths, far from orthogonal but far from dependent too."""
    V = numbers(d, d, low=-2, high=2)
    if zero_corner:
        V[0, 0] = 0
    x = numbers(d, low=-2, high=2)
    if not (1 if d == 1 else 2) <= torch.linalg.cond(V) < 8 or not x.all():
        raise Unsuitable
    return {"V": V * size, "x": x}


def powers(numbers, lams, n, size=1):
    """Every eigenvector has a fair share in x, so that rounding cannot decide which one wins."""
    case = basis(numbers, len(lams), size)
    shares = torch.linalg.solve(case["V"], case["x"]).abs()
    if shares.min() < shares.max() / 5:
        raise Unsuitable
    return {"lams": torch.tensor(lams, dtype=torch.float32), **case, "n": n}


def any_powers(numbers, d, n):
    return powers(numbers, numbers(d, low=-1.5, high=1.5).tolist(), n)


def torch_cell(numbers, n_x, n_h):
    matrices = {"weight_ih": numbers(4 * n_h, n_x), "weight_hh": numbers(4 * n_h, n_h)}
    return matrices | {"bias_ih": numbers(4 * n_h), "bias_hh": numbers(4 * n_h)}


def padded(numbers, lengths, spare=0, n_x=2, n_h=3, padding=1, gaps=False, backwards=False):
    """`spare` steps are padding in every row, and `gaps` puts zeros among the real steps."""
    xs = numbers(len(lengths), max(lengths) + spare, n_x)
    for row, length in zip(xs, lengths, strict=True):
        row[length:] *= padding
        if gaps:
            row[(length - 1) // 2] = 0
    layer = [item for item in inputs.lstm(numbers, n_x, n_h).items() if "_" in item[0]]
    return {"xs": xs, "lengths": torch.tensor(lengths), "weights": dict(layer[::-1] if backwards else layer)}


def any_padded(numbers, N, T, n_x, n_h):
    return padded(numbers, [T, *(numbers.integers(N - 1, below=T) + 1).tolist()][::-1], 0, n_x, n_h)


def long_padded(numbers, T):
    """The forget gate stays open and the input gate nearly shut, so the first step counts to the end."""
    case = padded(numbers, [2, T], n_x=1, n_h=2)
    case["weights"] |= {"b_f": torch.full((2,), 6.0), "b_i": torch.full((2,), -3.0)}
    case["weights"]["W_c"] /= 4
    return case


def forecasting(numbers, T, steps):
    return {"window": inputs.distinct(numbers, T) * 3, "steps": steps, "weights": weights(numbers)}


def reviews(numbers, N, T, vocab_size, embed_dim, hidden, bidirectional):
    return inputs.sentiment(numbers, N, T, vocab_size, embed_dim, hidden) | {"bidirectional": bidirectional}


def guesses(numbers, N, T, vocab_size, size=2):
    ids = numbers.integers(N, T, below=vocab_size)
    if N * (T - 1) > 1:
        ids[0, 1], ids[-1, -1] = 0, vocab_size - 1
    return {"logits": numbers(N, T, vocab_size) * size, "ids": ids}


def _shuffled_rows(numbers, logits, rows):
    return torch.stack([logits[numbers.random.permutation(len(logits))] for _ in range(rows)])


def writing(numbers, vocab_size, start, length, temperature=None, gap=1):
    """`start` ids to go on from, and a model whose likeliest id leads the next by `gap`."""
    table = _shuffled_rows(numbers, (torch.arange(vocab_size) - vocab_size + 0.5) * gap, 11)
    if len(set(table.argmax(1).tolist())) < min(vocab_size, 6):
        raise Unsuitable
    case = {"start": numbers.integers(start, below=vocab_size).tolist(), "length": length}
    return case | given(temperature=temperature) | {"table": table}


def _table_of_chances(numbers, vocab_size, temperature, rows):
    """At this temperature every row gives the same chances, each row to other ids."""
    rest = torch.linspace(2, 1, vocab_size - 2)
    chances = torch.cat([torch.tensor([0.5, 0.25]), 0.25 * rest / rest.sum()])
    return _shuffled_rows(numbers, (chances.log() + 1.5) * temperature, rows)


def sampling(numbers, vocab_size, temperature, rows=11, start=2, length=8, calls=80, shift=0):
    """`shift` is added to every logit, which changes no chance."""
    case = {"start": numbers.integers(start, below=vocab_size).tolist(), "length": length}
    table = _table_of_chances(numbers, vocab_size, temperature, rows) + shift
    return case | {"temperature": temperature, "calls": calls, "table": table}


def likeliest_sentences(numbers, count, longest, ends_after):
    """A model whose likeliest text has its first line break after `ends_after` characters, or none."""
    table = _shuffled_rows(numbers, torch.arange(len(ALPHABET)) / 2, 97)
    table[:, 0] = -1
    if ends_after is not None:
        # Spaces at both ends and a full stop within, since none of those ends a sentence.
        text = " .cat"[: ends_after - 1] + " \na\n" if ends_after else "\na\n"
        ids = torch.tensor([[0, *map(ALPHABET.index, text)]])
        table[row_for(ids, len(table))[0, :-1], ids[0, 1:]] = 10
    return {"temperature": 0.0, **given(count=count, longest=longest), "table": table}


def sampled_sentences(numbers, temperature, count):
    table = _table_of_chances(numbers, len(ALPHABET), temperature, rows=7)
    if table[row_for(torch.tensor([[0]]), len(table))[0, 0], 0] > table.median():
        raise Unsuitable
    return {"temperature": temperature, "count": count, "longest": 1, "table": table}


def texts(numbers, right, wrong):
    """`right` and `wrong` tell how often each of some sentences, and of some that are none, stands there."""
    sentences = ["a cat sings.", "two dogs see the hen.", "the pig near two rats sleeps.", "the cows sleep."]
    others = ["a cat sing.", "", "a cat sings", "two dogs see the hen. ", "the pig near two rats sleep."]
    pairs = [*zip(sentences, right, strict=False), *zip(others, wrong, strict=False)]
    found = [text for text, count in pairs for _ in range(count)]
    return {"sentences": [found[index] for index in numbers.random.permutation(len(found))]}


def _program(numbers, n_h, lr):
    return given(lr=lr) | {"n_h": n_h, "weights": weights(numbers)}


def stream(numbers, T, chunk, N=2, n_x=1, n_y=1, n_h=3, lr=0.1):
    return {"xs": numbers(T, N, n_x), "ys": numbers(T, N, n_y) * 4, "chunk": chunk} | _program(
        numbers, n_h, lr
    )


def tagging(numbers, N, T, steps, n_x=2, n_h=3, lr=0.1):
    tags = numbers.integers(N, T, below=4)
    return {"xs": numbers(N, T, n_x), "tags": tags, "steps": steps} | _program(numbers, n_h, lr)


def recalling(numbers, N, T, steps, n_x=2, n_y=1, n_h=3, lr=0.1):
    return {"xs": numbers(N, T, n_x), "ys": numbers(N, n_y) * 4, "steps": steps} | _program(numbers, n_h, lr)


def padded_targets(numbers, lengths, steps, spare=0, n_x=2, n_y=1, n_h=3, lr=0.1):
    N, T = len(lengths), max(lengths) + spare
    case = {"xs": numbers(N, T, n_x), "ys": numbers(N, T, n_y) * 4, "lengths": torch.tensor(lengths)}
    # A real step may hold zeros, so only the lengths tell what is padding.
    case["xs"][0, 0], case["ys"][-1, 0] = 0, 0
    return case | {"steps": steps} | _program(numbers, n_h, lr)
