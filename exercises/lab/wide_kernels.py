"""The forward and backward loops behind wide.py.

They are no model for your own cells: autograd cannot follow them, and they keep torch's conventions.
Both take a matrix of four blocks of rows, and the inputs as (step, input, sequence). Both return
the states as (step, unit, sequence), and then the final states.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

MINUS_ONE = torch.tensor(-1.0, dtype=torch.float32, device="cpu")
# Each takes a gradient and the function's output, and writes the gradient by its input.
through_sigmoid = torch.ops.aten.sigmoid_backward.grad_input
through_tanh = torch.ops.aten.tanh_backward.grad_input


class WideLstm(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Tensor, inputs: Tensor) -> tuple[Tensor, ...]:
        tape, states, blocks = _buffers(matrix, inputs)
        cells, squashed = tape.new_empty(states.shape), tape.new_empty(states.shape)
        cells[0] = 0
        for t, block in enumerate(blocks):
            torch.mm(matrix, tape[t], out=block.flatten(0, 1))
            i, f, g, o = block
            g += g
            block.sigmoid_()
            _to_tanh(g)
            cell = torch.mul(f, cells[t], out=cells[t + 1]).addcmul_(i, g)
            torch.mul(o, _to_tanh(torch.add(cell, cell, out=squashed[t]).sigmoid_()), out=states[t + 1])
        ctx.save_for_backward(matrix, tape, blocks, cells, squashed)
        ctx.set_materialize_grads(False)
        return states[1:], states[-1].clone(), cells[-1].clone()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_states: Tensor | None, *d_finals: Tensor | None) -> tuple[Tensor, None]:
        matrix, tape, blocks, cells, squashed = ctx.saved_tensors
        d_matrix, d_block = torch.zeros_like(matrix), torch.empty_like(blocks[0])
        di, df, dg, do = d_block
        dh, dc = (_start(gradient, like=di) for gradient in d_finals)
        d_rows, back = d_block.flatten(0, 1), matrix[:, : len(dh)].T.contiguous()
        direct = _nonzero_steps(d_states)
        for t in reversed(range(len(blocks))):
            i, f, g, o = blocks[t]
            if t in direct:
                dh += direct[t]
            through_sigmoid(torch.mul(dh, squashed[t], out=do), o, grad_input=do)
            dc.addcmul_(o, through_tanh(dh, squashed[t], grad_input=dh))
            through_sigmoid(torch.mul(dc, g, out=di), i, grad_input=di)
            through_sigmoid(torch.mul(dc, cells[t], out=df), f, grad_input=df)
            through_tanh(torch.mul(dc, i, out=dg), g, grad_input=dg)
            dc *= f
            d_matrix.addmm_(d_rows, tape[t].T)
            torch.mm(back, d_rows, out=dh)
        return d_matrix, None


class WideGru(torch.autograd.Function):
    """The blocks are r, z, and the candidate's parts from the state (m) and from the input (n)."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor, inputs: Tensor) -> tuple[Tensor, ...]:
        tape, states, blocks = _buffers(matrix, inputs)
        for t, block in enumerate(blocks):
            torch.mm(matrix, tape[t], out=block.flatten(0, 1))
            r, z, m, n = block
            block[:2].sigmoid_()
            _to_tanh(n.addcmul_(r, m).mul_(2).sigmoid_())
            torch.lerp(n, states[t], z, out=states[t + 1])
        ctx.save_for_backward(matrix, tape, blocks)
        ctx.set_materialize_grads(False)
        return states[1:], states[-1].clone()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_states: Tensor | None, d_final: Tensor | None) -> tuple[Tensor, None]:
        matrix, tape, blocks = ctx.saved_tensors
        d_matrix, d_block = torch.zeros_like(matrix), torch.empty_like(blocks[0])
        dr, dz, dm, dn = d_block
        dh, units = _start(d_final, like=dr), len(dr)
        d_rows, back = d_block.flatten(0, 1), matrix[: 3 * units, :units].T.contiguous()
        direct = _nonzero_steps(d_states)
        for t in reversed(range(len(blocks))):
            r, z, m, n = blocks[t]
            if t in direct:
                dh += direct[t]
            through_sigmoid(torch.sub(tape[t, :units], n, out=dz).mul_(dh), z, grad_input=dz)
            through_tanh(torch.addcmul(dh, dh, z, value=-1, out=dn), n, grad_input=dn)
            through_sigmoid(torch.mul(dn, m, out=dr), r, grad_input=dr)
            torch.mul(dn, r, out=dm)
            d_matrix.addmm_(d_rows, tape[t].T)
            dh.mul_(z).addmm_(back, d_rows[: 3 * units])
        return d_matrix, None


def _buffers(matrix: Tensor, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return each step's [state, input, 1], a view of the states alone, and room for the blocks."""
    steps, _, sequences = inputs.shape
    units = len(matrix) // 4
    tape = inputs.new_empty(steps + 1, matrix.shape[1], sequences)
    tape[0, :units], tape[:-1, units:-1], tape[:, -1] = 0, inputs, 1
    return tape, tape[:, :units], inputs.new_empty(steps, 4, units, sequences)


def _to_tanh(sigmoid_of_double: Tensor) -> Tensor:
    """tanh(a) = 2 sigmoid(2a) - 1, and torch's sigmoid is much the faster of the two."""
    return torch.add(MINUS_ONE, sigmoid_of_double, alpha=2, out=sigmoid_of_double)


def _start(gradient: Tensor | None, like: Tensor) -> Tensor:
    start = torch.zeros_like(like)
    return start if gradient is None else start.copy_(gradient)


def _nonzero_steps(d_states: Tensor | None) -> dict[int, Tensor]:
    """Mostly the loss reads the last state only, and adding the zeros of all others is slow."""
    if d_states is None:
        return {}
    is_used = ((d_states.amax(dim=2) != 0) | (d_states.amin(dim=2) != 0)).any(dim=1)
    return {t: d_states[t] for t in is_used.nonzero().flatten().tolist()}
