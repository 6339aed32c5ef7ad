"""The reference recurrences and cells, against torch's own layers and autograd."""

import torch
from hypothesis import given
from torch import nn
from torch.autograd.functional import jacobian
from torch.func import functional_call

from solutions.cells import cell_gradient, gru_cell, lstm_cell, lstm_parameter_count
from solutions.ex6_bound import bound, cell_path_gradient
from solutions.recurrence import bptt_jacobian, rnn_forward, rnn_parameter_count

from .references import close, quick, seeds, sizes, uniform


def agree(ours, theirs, *arguments):
    """In value, and in every derivative by every argument."""
    close(ours(*arguments), theirs(*arguments))
    close(jacobian(ours, arguments), jacobian(theirs, arguments))


def run(layer, W_x, W_h, b, *inputs):
    suffix = "_l0" if isinstance(layer, nn.RNNBase) else ""
    weights = {"weight_ih": W_x, "weight_hh": W_h, "bias_ih": b, "bias_hh": torch.zeros_like(b)}
    return functional_call(layer, {name + suffix: value for name, value in weights.items()}, inputs)


def filled(cell, draw):
    cell.load_state_dict({name: draw(*value.shape) for name, value in cell.state_dict().items()})
    return cell


@quick
@given(seeds, sizes, sizes, sizes)
def test_rnn_forward_is_torchs_layer(seed, T, n_x, n_h):
    def theirs(xs, W_xh, W_hh, b):
        return run(nn.RNN(n_x, n_h), W_xh, W_hh, b, xs)[0][-1]

    draw = uniform(seed)
    agree(rnn_forward, theirs, draw(T, n_x), draw(n_h, n_x), draw(n_h, n_h), draw(n_h))


@quick
@given(seeds, sizes, sizes)
def test_bptt_jacobian_is_autograds(seed, T, n_h):
    draw = uniform(seed)
    xs, first, W_xh, W_hh, b = draw(T, 2), draw(n_h), draw(n_h, 2), draw(n_h, n_h), draw(n_h)

    def states(h):
        return run(nn.RNN(2, n_h), W_xh, W_hh, b, xs, h[None])[0]

    close(bptt_jacobian(states(first), W_hh), jacobian(states, first)[-1])


@quick
@given(sizes, sizes)
def test_the_counts_are_torchs_without_its_second_bias(n_x, n_h):
    for count, layer in [(rnn_parameter_count, nn.RNNCell), (lstm_parameter_count, nn.LSTMCell)]:
        parameters = layer(n_x, n_h).named_parameters()
        assert count(n_x, n_h) == sum(p.numel() for name, p in parameters if name != "bias_hh")


@quick
@given(seeds, sizes, sizes)
def test_lstm_cell_is_torchs_cell(seed, n_x, n_h):
    def theirs(x, h, c, W_f, W_i, W_c, W_o, b_f, b_i, b_c, b_o):
        W, b = torch.cat([W_i, W_f, W_c, W_o]), torch.cat([b_i, b_f, b_c, b_o])
        return run(nn.LSTMCell(n_x, n_h), W[:, n_h:], W[:, :n_h], b, x, (h, c))

    draw = uniform(seed)
    agree(lstm_cell, theirs, draw(n_x), draw(n_h), 3 * draw(n_h), *draw(4, n_h, n_h + n_x), *draw(4, n_h))


def torchs_gru(x, h, W_z, W_r, W_h):
    # torch's update gate is 1 - z, and 1 - sigmoid(a) = sigmoid(-a).
    W, n_h = torch.cat([W_r, -W_z, W_h]), len(h)
    return run(nn.GRUCell(len(x), n_h), W[:, n_h:], W[:, :n_h], torch.zeros(3 * n_h), x, h)


@quick
@given(seeds, sizes, sizes)
def test_gru_cell_is_torchs_where_the_reset_gate_commutes_with_the_weights(seed, n_x, n_h):
    def with_diagonal(cell):
        return lambda x, h, W_z, W_r, d, W_x: cell(x, h, W_z, W_r, torch.cat([d.diag(), W_x], 1))

    draw = uniform(seed)
    arguments = draw(n_x), draw(n_h), *draw(2, n_h, n_h + n_x), draw(n_h), draw(n_h, n_x)
    agree(with_diagonal(gru_cell), with_diagonal(torchs_gru), *arguments)


def test_gru_cell_is_not_torchs_where_the_weights_mix_the_units():
    draw = uniform(0)
    arguments = draw(2), draw(4), *(2 * draw(3, 4, 6))
    assert (gru_cell(*arguments) - torchs_gru(*arguments)).abs().max() > 0.01


@quick
@given(seeds, sizes, sizes)
def test_cell_gradient_is_what_finite_differences_give(seed, T, n_h):
    draw = uniform(seed)
    cell, xs = filled(nn.LSTMCell(2, n_h), lambda *shape: 2 * draw(*shape)), draw(T, 1, 2)
    got = cell_gradient(cell, xs)

    # One row of the batch for each unit that is nudged, up and then down.
    c = 1e-6 * torch.cat([torch.eye(n_h), -torch.eye(n_h)]).double()
    state = torch.zeros_like(c), c
    for x in xs.double():
        state = cell.double()(x.expand(2 * n_h, 2), state)
    up, down = state[1].sum(1).chunk(2)
    close(got, ((up - down) / 2e-6).abs().mean().item(), rtol=1e-3, atol=1e-8)


@quick
@given(seeds, sizes, sizes)
def test_cell_path_gradient_is_that_of_a_cell_whose_gates_ignore_h(seed, T, n_h):
    draw = uniform(seed)
    xs, W, b = draw(T, 2), draw(4 * n_h, 2), draw(4 * n_h)

    def last(c):
        state = torch.zeros(n_h), c
        for x in xs:
            state = run(nn.LSTMCell(2, n_h), W, torch.zeros(4 * n_h, n_h), b, x, state)
        return state[1]

    gates = torch.sigmoid(xs @ W.T + b)[:, n_h : 2 * n_h]
    close(cell_path_gradient(gates).diag(), jacobian(last, draw(n_h)), atol=0)


@quick
@given(seeds, sizes)
def test_the_bound_holds_and_is_reached(seed, tens):
    gates = 0.9 * uniform(seed)(10 * tens, 3).abs().double()
    assert cell_path_gradient(gates).max() <= bound(0.9, len(gates))
    close(cell_path_gradient(torch.full_like(gates, 0.9))[0].item(), bound(0.9, len(gates)), atol=0)
