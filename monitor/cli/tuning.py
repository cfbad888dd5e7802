"""Settings for the whole process, each chosen from a profile."""

import gc
import os
import sys
from contextlib import suppress
from itertools import count

_M_MMAP_THRESHOLD = -3
_MOST_SEARCHED = 100_000  # objects: some tens of milliseconds
_MOST_DROPPED = 200  # sessions, of about 25 KB each
_dropped = count(1)


def before_importing() -> None:
    gc.disable()  # startup creates many objects and little garbage
    # The app limits its own frame rate. Textual's limit would only delay the response to a key.
    os.environ.setdefault("TEXTUAL_FPS", "500")
    # Looking for plugins takes time, and one that logs would be handed agents' text.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # httpx imports its own command line if it can, and does without if it cannot.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def once_started() -> None:
    gc.freeze()
    gc.set_threshold(5000, 5, 1)
    gc.callbacks.append(_set_survivors_aside)
    gc.enable()
    import ctypes

    # After freeing a large block, glibc allocates such blocks on its heap, where each growing list
    # leaves holes: 30 MB at a million events. Setting the threshold turns that off.
    with suppress(AttributeError):  # it is not glibc
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2**20)


def after_dropping(_session: object) -> None:
    """A session is in cycles, so one that was set aside while it was watched would never go."""
    if next(_dropped) % _MOST_DROPPED == 0:
        gc.unfreeze()


def _set_survivors_aside(phase: str, info: dict[str, int]) -> None:
    """Freeze the survivors of a full collection when there are many.

    Only a full collection frees drawn rows, and it must not scan every event. Nearly all of the
    survivors are events, which are in no cycle and need no collector.
    """
    if phase == "stop" and info["generation"] == 2 and len(gc.get_objects()) > _MOST_SEARCHED:
        gc.freeze()
