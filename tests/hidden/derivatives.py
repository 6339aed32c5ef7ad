"""The true gradients of the backward-pass tasks, found in float64 from the forward pass alone.

Each `*_problem` turns a case into (loss, values): the gradients of loss(*values) are the right answer.
"""

import torch

from grader.kit.api import Failure, expect

# With this step, a central difference in float64 is off by about 1e-10.
_NUDGE = 1e-6


def _doubles(case, *names):
    return [case[name].double() for name in names]


def step_problem(case):
    dh, x, h_prev, h, W_xh, W_hh = _doubles(case, "dh", "x", "h_prev", "h", "W_xh", "W_hh")

    def loss(x, h_prev, W_xh, W_hh, b):
        return dh @ torch.tanh(W_xh @ x + W_hh @ h_prev + b)

    return loss, [x, h_prev, W_xh, W_hh, h.atanh() - W_xh @ x - W_hh @ h_prev]


def sequence_problem(case):
    dhs, xs, hs, W_xh, W_hh = _doubles(case, "dhs", "xs", "hs", "W_xh", "W_hh")

    def loss(xs, W_xh, W_hh, b):
        h, states = torch.zeros_like(b), []
        for drive in xs @ W_xh.T + b:
            states.append(h := torch.tanh(drive + W_hh @ h))
        return (dhs * torch.stack(states)).sum()

    return loss, [xs, W_xh, W_hh, hs[0].atanh() - W_xh @ xs[0]]


def cell_problem(case):
    dh_new, dc_new, *values = _doubles(case, "dh_new", "dc_new", "c", "f", "i", "o", "candidate")

    def loss(c, f, i, o, candidate):
        c_new = f * c + i * candidate
        return dc_new @ c_new + dh_new @ (o * torch.tanh(c_new))

    return loss, values


def by_autograd(loss, values):
    leaves = [value.clone().requires_grad_() for value in values]
    return torch.autograd.grad(loss(*leaves), leaves)


def by_differences(loss, values):
    def slope(place, nudge):
        up, down = ([*values[:place], values[place] + n, *values[place + 1 :]] for n in (nudge, -nudge))
        return (loss(*up) - loss(*down)) / (2 * _NUDGE)

    return [
        torch.stack(
            [slope(place, unit.view_as(value) * _NUDGE) for unit in torch.eye(value.numel()).double()]
        ).view_as(value)
        for place, value in enumerate(values)
    ]


def gives(student, case, names, true, only=None):
    """Require the gradients `true`, or `only` those of them with these names."""
    got = student.run(case)
    arriving = max(float(value.abs().max()) for name, value in case.items() if name.startswith("d"))
    try:
        for name, part, wanted in zip(names, expect(got).items(len(names)), true, strict=True):
            if only is None or name in only:
                # Rounding grows with the gradients that are added up, even where they cancel.
                expect(part, name).close_to(wanted, atol=2e-5 * max(arriving, float(wanted.abs().max())))
    except Failure as failure:
        failure.fingerprint = [got]
        raise
