from math import cos, pi, sin
import torch

ROTATION_EXPLANATION = "R is not symmetric so it has no real eigenvectors. The length stayed the same when I printed it."

def rotation(degrees):
    a = degrees * pi / 180
    return torch.tensor([[cos(a), -sin(a)], [sin(a), cos(a)]])

def length_after(x, degrees, n):
    for _ in range(n):
        x = rotation(degrees).mv(x)
    return float(x.norm())

for n in range(5):
    print(n, length_after(torch.tensor([3., 4.]), 30, n))

def rotation_findings():
    return {"no_real_eigenvector": "not_symmetric", "length": "constant",
            "radius_one": ["no_exponential_growth", "some_may_fade"]}
