"""Running the recurrent layers on a GPU, under code that was written for the CPU.

Nearly all the time goes into those layers, so only they move. Your data, weights, random numbers and
optimiser stay where you made them, and each layer's result comes back to where its input was.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .work import LabError

LAYERS = (torch.rnn_tanh, torch.rnn_relu, torch.lstm, torch.gru)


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
