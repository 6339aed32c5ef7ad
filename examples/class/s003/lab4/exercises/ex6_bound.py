import torch
from torch import Tensor


def cell_path_gradient(forget_gates: Tensor) -> Tensor:
    return forget_gates.log().sum(0).exp()


def bound(max_gate: float, steps: int) -> float:
    return cell_path_gradient(torch.full((steps, 1), max_gate))[0]


def proof() -> str:
    gates = "*".join((f"f({t})" for t in range(1, 51)))
    return f"g(50) = {gates} <= 0.9^50"
