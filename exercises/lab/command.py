"""The command line of `python -m exercises.MODULE`."""

import argparse
import inspect
import sys
from collections.abc import Callable

from .runner import Stopped
from .settings import FLAGS, SETTINGS
from .work import LabError, Namespace

INTERRUPTED = 130


def main(experiment: Callable[..., None], namespace: Namespace) -> None:
    """Run an experiment, with an option for each of its settings."""
    parser = argparse.ArgumentParser(
        prog=f"python -m {getattr(namespace.get('__spec__'), 'name', 'MODULE')}",
        description=experiment.__doc__,
    )
    for name, parameter in inspect.signature(experiment).parameters.items():
        if name in FLAGS:
            parser.add_argument(f"--{name.replace('_', '-')}", action="store_true", help=FLAGS[name])
        elif parameter.kind is parameter.KEYWORD_ONLY:
            default = "" if parameter.default is None else f" (default: {parameter.default})"
            meaning = SETTINGS[name][0] + default
            parser.add_argument(f"--{name}", type=int, default=parameter.default, metavar="N", help=meaning)
    try:
        experiment(namespace, **vars(parser.parse_args()))
    except LabError as error:
        print(error, file=sys.stderr)
        sys.exit(INTERRUPTED if isinstance(error, Stopped) else 1)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(INTERRUPTED)
