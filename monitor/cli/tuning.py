"""Settings for the whole process, each chosen from a profile."""

import gc
import os
import sys


def before_importing() -> None:
    gc.disable()  # starting up makes little garbage, and much to search for it
    # The app limits its own frames. Textual's limit on top of that would only delay a key's.
    os.environ.setdefault("TEXTUAL_FPS", "500")
    # Looking for plugins takes time, and one that logs would be handed agents' text.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # httpx imports its own command line if it can, and does without if it cannot.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def once_started() -> None:
    """Events live until the program ends, so a full collection would stall it to find nothing."""
    gc.freeze()
    gc.set_threshold(5000, 10, 1000)
    gc.enable()
