"""A stateful stand-in for the Managed Agents service, on a loopback port.

It shares no code with the monitor, so that a misreading of the API cannot cancel itself out.
"""

from .calls import Answer, Call, ToolResult
from .drafts import Draft
from .faults import Faults
from .files import File
from .runs import Run
from .server import serve
from .service import Received, Service
from .sessions import Session
from .threads import Thread

__all__ = [
    "Answer",
    "Call",
    "Draft",
    "Faults",
    "File",
    "Received",
    "Run",
    "Service",
    "Session",
    "Thread",
    "ToolResult",
    "serve",
]
