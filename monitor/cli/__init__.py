"""The command line. Nothing heavy is imported until the arguments have been read."""

import sys
from collections.abc import Sequence

from monitor.cli import tuning
from monitor.cli.arguments import parse


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(sys.argv[1:] if argv is None else argv)
    tuning.before_importing()
    try:
        from monitor.cli.running import run

        return run(arguments)
    except KeyboardInterrupt:
        return 130
