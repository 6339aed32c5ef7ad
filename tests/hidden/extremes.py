"""Inputs at the ends of the docstrings' ranges, where a floor or a cap that the task does not have shows."""

import torch

from ..public import deeper_inputs, inputs

# Sums inside a sigmoid or a tanh. Beyond 44, a tanh that is written with exp overflows.
_SATURATED = torch.tensor([4.0, -4, 7, -7, 12, -12, 17, -17, 38, -38])
_OPEN = torch.full_like(_SATURATED, 30)
_NEAR_ONE = torch.tensor([1, -1, 0.9995, -0.9995, 0.5])


def _sums(numbers):
    return _SATURATED[numbers.random.permutation(len(_SATURATED))]


def _faint(case):
    """Weights too small to move a sum far from its bias."""
    return {name: value / 20 if name.startswith("W") else value for name, value in case.items()}


def rnn(numbers, T):
    return _faint(inputs.rnn(numbers, T, 1, len(_SATURATED))) | {"b": _sums(numbers)}


def lstm(numbers, memory, keeps=False):
    """If it `keeps` its memory, the forget and output gates are wide open, and the input gate is shut."""
    case = _faint(inputs.lstm(numbers, 1, len(_SATURATED), state=2)) | {"c": _sums(numbers).sign() * memory}
    case |= {f"b_{gate}": _sums(numbers) for gate in "fico"}
    return case | ({"b_f": _OPEN, "b_i": -_OPEN, "b_o": _OPEN} if keeps else {})


def padded(numbers):
    weights = {name: value for name, value in lstm(numbers, 1).items() if "_" in name}
    return deeper_inputs.padded(numbers, [3, 1], n_x=1) | {"weights": weights}


def gru(numbers, resets):
    """If it `resets`, nothing of h may reach the result, however large its weights."""
    case = _faint(inputs.gru(numbers, 1, len(_SATURATED))) | {"x": torch.ones(1), "h": _sums(numbers).sign()}
    for gate in "zrh":
        case[f"W_{gate}"][:, -1] = _sums(numbers)
    if resets:
        case["W_z"][:, -1], case["W_r"][:, -1], case["W_h"][:, -1] = _OPEN, -_OPEN, 0
        case["W_h"][:, :-1] = 3 * case["h"]
    return case


def states(numbers):
    return {"hs": _NEAR_ONE[None], "W_hh": numbers(5, 5, low=0.5)}


# Below, all that is added up is positive. Nothing cancels, so even a tiny gradient has all its digits.
def step(numbers):
    case = {name: value.abs() + 0.1 for name, value in deeper_inputs.step(numbers, 2, 5).items()}
    return case | {"h": _NEAR_ONE, "x": torch.tensor([1e-12, 0.5]), "h_prev": numbers(5, low=0.1)}


def sequence(numbers):
    xs = numbers(3, 2, low=0.1) * torch.tensor([1e-12, 1])
    W_xh, W_hh = numbers(3, 2, low=0.1, high=0.5), numbers(3, 3, low=0.1, high=0.3)
    return deeper_inputs.unrolled(numbers(3, 3, low=0.1), xs, W_xh, W_hh, torch.tensor([0.1, 30, 0.2]))


def cell_update(numbers):
    case = {name: torch.full((5,), 0.5) for name in ("f", "i", "o", "candidate")}
    case["f"][3], case["i"][3], case["candidate"][4] = 0, 1, 1
    c = torch.tensor([1e-12, 100, -100, 1, 0.5])
    return {"dh_new": numbers(5, low=0.1), "dc_new": torch.zeros(5), "c": c} | case


def confident(numbers, logit):
    """A model that is sure of itself, and wrong about some rows."""
    return inputs.reader_training(numbers, N=5, T=3, steps=1) | {"stuck_at": logit}


def guesses(numbers):
    logits = torch.tensor([[[40.0, -40], [-40, 40], [-40, -39], [40, 39], [0, 0]]])
    return {"logits": logits, "ids": torch.tensor([[0, 1, 1, 1, 1]])}


def one_sure_id(numbers):
    """Every other id has a chance of about 1e-15, so a floor under the chances shows at once."""
    case = deeper_inputs.sampling(numbers, vocab_size=100, temperature=3.0, length=12, calls=40)
    table = case["table"]
    return case | {"table": (table / 10 - 58).where(table < table.max(), 45)}


def scaled(numbers, size):
    return {name: value * size for name, value in inputs.windows(numbers, 4, 3).items()}


def large_window(numbers, end):
    return deeper_inputs.forecasting(numbers, 2, 3) | {"window": torch.tensor([-end, end])}
