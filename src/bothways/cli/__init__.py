"""The command line. Each module of `commands` is one command, with `configure(parser)` and `run(arguments)`.

A command imports the library inside `run`, so that `--help` loads no model, numba or numpy.
"""

import argparse
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from bothways.cli import commands
from bothways.errors import BothwaysError
from bothways.text.display import harmless


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="bothways", description="Hybrid search: keywords and meaning in one ranking.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{found.name}")
        subparser = subparsers.add_parser(found.name, help=command.__doc__, description=command.__doc__)
        command.configure(subparser)
        subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(argv)
    try:
        return arguments.run(arguments) or 0
    except BothwaysError as error:
        print(f"bothways: {harmless(str(error))}", file=sys.stderr)
        return 2
