"""Autograd across two processes. Each keeps its own part of the graph, and asks the other for the rest."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import GradientEdge, _engine_run_backward


class Pull:
    """Stays with a tensor that has crossed, and takes its gradient back to what it was computed from.

    `sources` are those of the latter that the other end may know of: leaves, and the other end's own pulls.
    """

    def __init__(self, tensor: Tensor, may_tell: Callable[[Tensor], bool]) -> None:
        self.tensor = tensor
        leaves, self._arrivals = _ends_of(tensor)
        self._told = [leaf for leaf in leaves if may_tell(leaf)]
        self._private = [leaf for leaf in leaves if not may_tell(leaf)]
        self.sources = [*self._told, *(node.pull for node in self._arrivals)]

    def __call__(self, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs = (*self._told, *(GradientEdge(node, 0) for node in self._arrivals), *self._private)
        if not inputs:
            return ()
        # The other end goes on from where its own tensors arrived, so that no path counts twice.
        were_cut = [node.is_cut for node in self._arrivals]
        for node in self._arrivals:
            node.is_cut = True
        try:
            # As torch.autograd.grad, which would spend a second on importing sympy to compare two shapes.
            found = _engine_run_backward(
                (self.tensor,), (gradient,), True, torch.is_grad_enabled(), inputs, True, False
            )
        finally:
            for node, was_cut in zip(self._arrivals, were_cut, strict=True):
                node.is_cut = was_cut
        for leaf, part in zip(self._private, found[len(self.sources) :], strict=True):
            if part is not None:
                leaf.grad = part.clone() if leaf.grad is None else leaf.grad + part
        return found[: len(self.sources)]


class _Arrival(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pull: Callable[..., Any], values: list[Tensor], *sources: Tensor) -> Tensor:
        ctx.pull, ctx.is_cut, ctx.count = pull, False, len(sources) - 1
        return values[0]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Any, ...]:
        return None, None, None, *([None] * ctx.count if ctx.is_cut else ctx.pull(gradient))


# It makes an arrival need a gradient even where all its sources are private.
_ANCHOR = torch.zeros((), requires_grad=True)


def arrived(values: Tensor, pull: Callable[..., Any], *sources: Any) -> Tensor:
    """Return a tensor of the other end's, joined to this end's graph."""
    tensors = [source.tensor if type(source) is Pull else source for source in sources]
    with torch.enable_grad():
        return _Arrival.apply(pull, [values], _ANCHOR, *tensors)


def _ends_of(tensor: Tensor) -> tuple[list[Tensor], list[Any]]:
    """Return the leaves and the arrivals at which a tensor's graph ends in this process."""
    leaves, arrivals, seen, waiting = [], [], set(), [tensor.grad_fn]
    while waiting:
        node: Any = waiting.pop()
        if node is None or node in seen:
            continue
        seen.add(node)
        if isinstance(node, _Arrival._backward_cls):
            arrivals.append(node)
        elif hasattr(node, "variable"):
            leaves.append(node.variable)
        else:
            waiting += [before for before, _ in node.next_functions]
    return leaves, arrivals
