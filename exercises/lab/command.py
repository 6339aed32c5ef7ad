"""The settings that experiments take, and the command line of `python -m exercises.MODULE`."""

import argparse
import inspect
import sys
from collections.abc import Callable, Sequence
from numbers import Integral

from .layers import check_device
from .runs import Stopped
from .work import LabError, Namespace

Experiment = Callable[..., None]
INTERRUPTED = 130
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
MEANINGS = {name: meaning for name, (meaning, _, _) in SETTINGS.items()} | {
    "torch_layers": "leave nn.LSTM and nn.GRU to torch: slower, and different only in rounding",
    "device": "where the recurrent layers compute: cpu, cuda (an NVIDIA GPU) or mps (an Apple GPU)",
}


def check(*, device: str = "cpu", **settings: int | None) -> None:
    for name, value in settings.items():
        _, least, most = SETTINGS[name]
        is_valid = isinstance(value, Integral) and least <= int(value) <= most
        if not is_valid and (name, value) != ("jobs", None):
            raise LabError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    check_device(device)


def main(experiments: Experiment | Sequence[Experiment], namespace: Namespace) -> None:
    """Run a file's experiments in turn, or the one that is named, with an option for each setting."""
    listed = [experiments] if callable(experiments) else experiments
    named = {experiment.__name__.removesuffix("_experiment"): experiment for experiment in listed}
    options = vars(_parser(named, namespace).parse_args())
    chosen = [named[name]] if (name := options.pop("experiment", None)) else listed
    failed = False
    for experiment in chosen:
        if experiment is not chosen[0]:
            print()
        try:
            experiment(namespace, **{key: options[key] for key in options.keys() & _defaults(experiment)})
        except (Stopped, KeyboardInterrupt) as stop:
            print(str(stop) or "Stopped.", file=sys.stderr)
            sys.exit(INTERRUPTED)
        except LabError as error:
            # The next one may need other tasks.
            sys.stdout.flush()
            print(error, file=sys.stderr)
            failed = True
    if failed:
        sys.exit(1)


def _defaults(experiment: Experiment) -> dict[str, object]:
    parameters = inspect.signature(experiment).parameters.values()
    return {item.name: item.default for item in parameters if item.kind is item.KEYWORD_ONLY}


def _parser(named: dict[str, Experiment], namespace: Namespace) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"python -m {getattr(namespace.get('__spec__'), 'name', 'MODULE')}",
        description="\n".join(f"{name}: {experiment.__doc__}" for name, experiment in named.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        # A setting that is not given is left to each experiment.
        argument_default=argparse.SUPPRESS,
    )
    if len(named) > 1:
        parser.add_argument("experiment", nargs="?", choices=named, default=None, help="run only this one")
    settings: dict[str, dict[str, object]] = {}
    for name, experiment in named.items():
        for key, default in _defaults(experiment).items():
            settings.setdefault(key, {})[name] = default
    for key, defaults in settings.items():
        option, meaning, default = (
            f"--{key.replace('_', '-')}",
            MEANINGS.get(key, ""),
            [*defaults.values()][0],
        )
        if isinstance(default, bool):
            parser.add_argument(option, action="store_true", help=meaning)
        elif default is None:
            parser.add_argument(option, type=int, metavar="N", help=meaning)
        else:
            each = ", ".join(
                f"{value}" + f" for {name}" * (len(named) > 1) for name, value in defaults.items()
            )
            metavar = "NAME" if isinstance(default, str) else "N"
            parser.add_argument(
                option, type=type(default), metavar=metavar, help=f"{meaning} (default: {each})"
            )
    return parser
