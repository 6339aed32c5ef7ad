import torch
from torch import Tensor


def cell_path_gradient(forget_gates: Tensor) -> Tensor:
    return forget_gates.double().cumprod(0)[-1]


def bound(max_gate: float, steps: int) -> float:
    return cell_path_gradient(torch.full((steps, 1), max_gate))[0]


def proof() -> str:
    return "g(50) = prod(f(t), t, 1, 50) <= 0.9^50"
