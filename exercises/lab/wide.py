"""A faster way through nn.LSTM and nn.GRU for few units and very many sequences.

torch lays a state out as (sequence, unit), so with 16 units every inner loop is 16 numbers long.
Here it is (unit, sequence), each step works in place on blocks that fit the cache, and the backward
pass is one loop in place of a graph. The function and its gradient are torch's; only rounding differs.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .wide_kernels import WideGru, WideLstm

# With fewer sequences, Python's cost for each step outweighs the gain.
FEWEST_SEQUENCES = 1000


class WideLayers(TorchFunctionMode):
    """While active, take over the calls that this file covers, and leave all others to torch."""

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
