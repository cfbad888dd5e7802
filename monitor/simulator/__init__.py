"""A stateful stand-in for the Managed Agents service, on a loopback port.

It shares no code with the monitor, so that a misreading of the API cannot cancel itself out.
"""

from .http.server import serve
from .service.agents import define_agent
from .service.calls import Answer, Call, ToolResult
from .service.drafts import Draft
from .service.faults import Faults
from .service.files import File
from .service.requests import Received
from .service.runs import Run
from .service.service import Service
from .service.sessions import Session
from .service.threads import Thread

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
    "define_agent",
    "serve",
]
