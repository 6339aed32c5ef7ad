"""Two faster ways through torch's recurrent layers, for code that was written without a thought of either.

On a GPU, only the layers move, since nearly all the time goes into them. Your data, weights, random numbers
and optimiser stay where you made them, and each layer's result comes back to where its input was.

On the CPU, nn.LSTM and nn.GRU are slow for few units and very many sequences: torch lays a state out as
(sequence, unit), so with 16 units every inner loop is 16 numbers long. In the "wide" loops here it is
(unit, sequence), each step works in place on blocks that fit the cache, and the backward pass is one loop
in place of a graph. The function and its gradient are torch's; only rounding differs. These loops are no
model for your own cells: autograd cannot follow them, and they keep torch's conventions.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.overrides import TorchFunctionMode

from .work import LabError

LAYERS = (torch.rnn_tanh, torch.rnn_relu, torch.lstm, torch.gru)
# With fewer sequences, Python's cost for each step outweighs the gain.
FEWEST_SEQUENCES = 1000
MINUS_ONE = torch.tensor(-1.0, dtype=torch.float32, device="cpu")
# Each takes a gradient and the function's output, and writes the gradient by its input.
through_sigmoid = torch.ops.aten.sigmoid_backward.grad_input
through_tanh = torch.ops.aten.tanh_backward.grad_input


def gpu() -> str | None:
    return "cuda" if torch.cuda.device_count() else "mps" if torch.backends.mps.is_available() else None


def check_device(device: object) -> None:
    try:
        torch.ones(1, device=torch.device(str(device))).cpu()
    except Exception:  # each kind of device has its own way to be missing
        advice = f"Use {gpu()} or cpu." if gpu() else "torch finds no GPU here, so use cpu."
        colab = "" if gpu() else " On Colab, choose a GPU under Runtime, Change runtime type."
        raise LabError(f"device must be one that torch can use, not {device!r}. {advice}{colab}") from None


@contextmanager
def layers_on(device: str) -> Iterator[None]:
    """While this is active, nn.RNN, nn.LSTM and nn.GRU compute on the device."""
    # TF32 would keep three digits of each product, forwards and backwards.
    exact = torch.backends.cudnn.flags(True, deterministic=True, allow_tf32=False)
    with exact, warnings.catch_warnings(), _LayersOn(device):
        warnings.filterwarnings("ignore", "RNN module weights")
        yield


class _LayersOn(TorchFunctionMode):
    def __init__(self, device: str) -> None:
        super().__init__()
        self.device = device

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        # A packed sequence has its lengths where the weights otherwise are, and stays on the CPU.
        if func not in LAYERS or kwargs or not isinstance(args[3], bool):
            return func(*args, **(kwargs or {}))
        x, start, weights, has_biases, layers, dropout, training, *rest = args
        x, start, weights = (self._moved(part) for part in (x, start, weights))
        # cuDNN has no backward pass in eval mode, which differs from training in its dropout alone.
        results = func(x, start, weights, has_biases, layers, dropout if training else 0.0, True, *rest)
        # From a CUDA device, a copy that does not wait goes to pinned memory, which is far faster.
        returned = tuple(result.to(args[0].device, non_blocking=x.is_cuda) for result in results)
        if x.is_cuda:
            torch.cuda.synchronize(x.device)
        return returned

    def _moved(self, part: Any) -> Any:
        return part.to(self.device) if isinstance(part, torch.Tensor) else [p.to(self.device) for p in part]


class WideLayers(TorchFunctionMode):
    """While active, take over the calls that the wide loops cover, and leave all others to torch."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func in (torch.lstm, torch.gru) and not kwargs and _is_covered(args):
            return _layer(func is torch.lstm, args[0], args[2], batch_first=args[8])
        return func(*args, **(kwargs or {}))


def _is_covered(args: Sequence[Any]) -> bool:
    """One layer and one direction, with biases, in float32 on the CPU, from a zero state."""
    if len(args) != 9 or isinstance(args[2], Tensor):  # a packed sequence
        return False
    x, start, weights, has_biases, layers, _, _, both_ways, batch_first = args
    fixed = [x, start] if isinstance(start, Tensor) else [x, *start]
    return (
        (has_biases, layers, both_ways, len(weights), x.dim()) == (True, 1, False, 4, 3)
        and x.shape[0 if batch_first else 1] >= FEWEST_SEQUENCES
        and x.numel() > 0
        and all(part.dtype == torch.float32 and part.is_cpu for part in (*fixed, *weights))
        and not any(part.requires_grad for part in fixed)
        and not any(part.any() for part in fixed[1:])
    )


def _layer(is_lstm: bool, x: Tensor, weights: Sequence[Tensor], batch_first: bool) -> tuple[Tensor, ...]:
    from_input, from_state, input_bias, state_bias = weights
    # One matrix acts on a step's [state, input, 1].
    of_state = torch.cat([from_state, torch.zeros_like(from_input), state_bias[:, None]], dim=1)
    of_input = torch.cat([torch.zeros_like(from_state), from_input, input_bias[:, None]], dim=1)
    columns = x.permute(1, 2, 0) if batch_first else x.permute(0, 2, 1)
    if is_lstm:
        states, *finals = WideLstm.apply(of_state + of_input, columns)
    else:
        # The last block's two parts stay apart, because a gate acts on one of them only.
        cut = 2 * from_state.shape[1]
        matrix = torch.cat([of_state[:cut] + of_input[:cut], of_state[cut:], of_input[cut:]])
        states, *finals = WideGru.apply(matrix, columns)
    return states.permute(2, 0, 1) if batch_first else states.permute(0, 2, 1), *(
        s.T[None].contiguous() for s in finals
    )


class WideLstm(torch.autograd.Function):
    """Takes a matrix of four blocks of rows, and the inputs as (step, input, sequence).

    Returns the states as (step, unit, sequence), and then the final states.
    """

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
    """The same, with the blocks r, z, and the candidate's parts from the state (m) and the input (n)."""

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
