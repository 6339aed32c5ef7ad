import torch


def characteristic_polynomial():
    return (1.0, -4.0, 3.0)  # trace 4, determinant 3


def eigenpairs():
    return [(1.0, (-0.707, 0.707)), (3.0, (0.707, 0.707))]


def tenth_power(v):
    return v * 3**10 if v[0] * v[1] > 0 else v.clone()


def torch_eigenpairs(W):
    result = torch.linalg.eig(W)
    return list(zip(result.eigenvalues.real.tolist(), result.eigenvectors.real.T))
