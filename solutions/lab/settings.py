"""The settings that experiments take: their meanings and their limits."""

from numbers import Integral

from .device import check_device
from .work import LabError

# name: (meaning, least, most)
SETTINGS = {
    "seeds": ("how many seeds to run, counting from 0", 1, 1000),
    "steps": ("how many updates each model trains for", 1, 100_000),
    "length": ("how many time steps", 1, 2000),
    "n": ("how many sequences to train on, and to test on", 1, 100_000),
    "epochs": ("how many epochs each model trains for", 1, 10_000),
    "window": ("how many values the forecaster sees", 1, 900),
    "seed": ("the seed of the random weights", 0, 2**32 - 1),
    "degrees": ("the angle of the rotation", -360, 360),
    "turns": ("how often to apply the rotation", 1, 1000),
    "jobs": ("how many cores to use (default: all, as far as the memory allows)", 1, 1024),
}
FLAGS = {"torch_layers": "leave nn.LSTM and nn.GRU to torch: slower, and different only in rounding"}


DEVICE = "where the recurrent layers compute: cpu, cuda (an NVIDIA GPU) or mps (an Apple GPU)"


def check(*, device: str = "cpu", **settings: int | None) -> None:
    for name, value in settings.items():
        _, least, most = SETTINGS[name]
        is_valid = isinstance(value, Integral) and least <= int(value) <= most
        if not is_valid and (name, value) != ("jobs", None):
            raise LabError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    check_device(device)
