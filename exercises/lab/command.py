"""The command line of `python -m exercises.MODULE`."""

import argparse
import inspect
import sys
from collections.abc import Callable

from .runner import Stopped
from .settings import DEVICE, FLAGS, SETTINGS
from .work import LabError, Namespace

INTERRUPTED = 130


def main(experiment: Callable[..., None], namespace: Namespace) -> None:
    """Run an experiment, with an option for each of its settings."""
    parser = argparse.ArgumentParser(
        prog=f"python -m {getattr(namespace.get('__spec__'), 'name', 'MODULE')}",
        description=experiment.__doc__,
    )
    for name, parameter in inspect.signature(experiment).parameters.items():
        option, default = f"--{name.replace('_', '-')}", parameter.default
        if isinstance(default, bool):
            parser.add_argument(option, action="store_true", help=FLAGS.get(name))
        elif parameter.kind is parameter.KEYWORD_ONLY:
            meaning = DEVICE if name == "device" else SETTINGS.get(name, [""])[0]
            parser.add_argument(
                option,
                type=int if default is None else type(default),
                default=default,
                metavar="NAME" if isinstance(default, str) else "N",
                help=meaning if default is None else f"{meaning} (default: %(default)s)",
            )
    try:
        experiment(namespace, **vars(parser.parse_args()))
    except LabError as error:
        print(error, file=sys.stderr)
        sys.exit(INTERRUPTED if isinstance(error, Stopped) else 1)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(INTERRUPTED)
