"""The service's limits. None applies until a test sets it."""

import asyncio
import math
from collections import deque
from contextlib import contextmanager

from tests.simulator.faults import ErrorReply, Target


class Limits:
    def __init__(self, service):
        self._service = service
        self.reads_a_minute = self.open_streams = math.inf
        self.stream_life = None  # seconds, after which a stream closes cleanly
        self._reads = deque()  # when each of the last minute's was taken

    def error_for(self, request):
        if request.traffic == "stream" and len(self._service.streams) >= self.open_streams:
            return _too_many("Too many open streams.", {})
        if request.method == "GET" and self.reads_a_minute < math.inf:
            while self._reads and self._reads[0] <= request.at - 60:
                self._reads.popleft()
            if len(self._reads) >= self.reads_a_minute:
                wait = math.ceil(self._reads[0] + 60 - request.at)
                return _too_many("Too many reads.", {"retry-after": str(wait)})
            self._reads.append(request.at)
        return None

    @contextmanager
    def ageing(self, stream):
        later = asyncio.get_running_loop().call_later
        closing = self.stream_life and later(self.stream_life, stream.cut_off, "close")
        try:
            yield
        finally:
            if closing:
                closing.cancel()


def _too_many(message, headers):
    return ErrorReply(Target("any", ""), 1, 429, message, False, headers)
