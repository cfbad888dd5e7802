"""Settings for the whole process, each chosen from a profile."""

import gc
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_MOST_SEARCHED = 100_000  # objects: some tens of milliseconds
_THAWING = 1800  # seconds: with thousands of sessions, searching everything takes about one


def before_importing() -> None:
    gc.disable()  # startup creates many objects and little garbage
    # The app limits its own frame rate. Textual's limit would only delay the response to a key.
    os.environ.setdefault("TEXTUAL_FPS", "500")
    # Looking for plugins takes time, and one that logs would be handed agents' text.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # httpx imports its own command line if it can, and does without if it cannot.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def start_collecting() -> None:
    gc.freeze()
    gc.set_threshold(5000, 5, 1)
    gc.enable()


def once_started(now: Callable[[], float] = time.monotonic) -> None:
    """Not for code that a signal stops by raising: the collector's callback would swallow that."""
    start_collecting()
    gc.callbacks.append(_SetSurvivorsAside(now))
    import ctypes

    # After freeing a large block, glibc allocates such blocks on its heap, where each growing list
    # leaves holes: 30 MB at a million events. Setting the threshold turns that off.
    with suppress(AttributeError):  # it is not glibc
        (mallopt := ctypes.CDLL(None).mallopt)(_M_MMAP_THRESHOLD, 2**20)
        mallopt(_M_ARENA_MAX, 1)  # or each worker thread keeps a heap of its own


class _SetSurvivorsAside:
    """Freezes the survivors of a full collection when there are many.

    Only a full collection frees drawn rows, and it must not scan every event. Nearly all of the
    survivors are events, which are in no cycle and need no collector. The rest, such as a session
    that is dropped later, are freed by a rare collection of everything.
    """

    def __init__(self, now: Callable[[], float]) -> None:
        self._now, self._thawed_at = now, now()

    def __call__(self, phase: str, info: dict[str, int]) -> None:
        if phase == "stop" and info["generation"] == 2 and len(gc.get_objects()) > _MOST_SEARCHED:
            if self._now() - self._thawed_at < _THAWING:
                gc.freeze()
            else:
                self._thawed_at = self._now()
                gc.unfreeze()
