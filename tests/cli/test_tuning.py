"""The collector's settings, tried in a process of their own."""

import subprocess
import sys

A_LONG_RUN = """
import gc, weakref
from collections import deque
from monitor.cli import tuning

class Row:
    def __init__(self):
        self.cache = self

tuning.once_started()
events, on_screen, rows = [], deque(maxlen=2000), weakref.WeakSet()
for number in range(100_000):
    events += [[] for _ in range(10)]
    on_screen.append(Row())
    rows.add(on_screen[-1])
print(len(rows), len(gc.get_objects()))
"""


def test_rows_that_were_long_on_screen_are_freed_without_going_through_every_event():
    printed = subprocess.check_output([sys.executable, "-c", A_LONG_RUN])
    rows_kept, objects_searched = map(int, printed.split())
    assert rows_kept < 30_000
    assert objects_searched < 250_000


DROPPING = """
import gc, weakref
from monitor.cli import tuning

class Session:
    pass

session = Session()
session.itself, alive = session, weakref.ref(session)
now, events = 0, []
tuning.once_started(lambda: now)
del session
for now in (60, 3600):
    events += [[] for _ in range(300_000)]
    gc.collect()
    gc.collect()
    print(bool(alive()))
"""


def test_a_session_that_was_set_aside_is_freed_some_time_after_it_is_dropped():
    assert subprocess.check_output([sys.executable, "-c", DROPPING]).split() == [b"True", b"False"]
