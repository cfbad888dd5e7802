"""The command line. Nothing heavy is imported until the arguments have been read."""

import gc
import os
import sys
from collections.abc import Sequence

from monitor.cli.arguments import parse


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(sys.argv[1:] if argv is None else argv)
    tune()
    try:
        from monitor.cli.commands import run

        return run(arguments)
    except KeyboardInterrupt:
        return 130


def tune() -> None:
    # Modules and events live until the program ends, so collecting often would find nothing.
    gc.set_threshold(50_000, 20, 1000)
    # The app limits its own frames. Textual's limit on top of that would only delay a key's.
    os.environ.setdefault("TEXTUAL_FPS", "500")
    # Looking for plugins takes time, and one that logs would be handed agents' text.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
