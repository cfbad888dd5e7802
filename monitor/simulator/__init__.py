"""A stateful stand-in for the Managed Agents service, on a loopback port.

It shares no code with the monitor, so that a misreading of the API cannot cancel itself out.
"""

from .service.agents import define_agent
from .service.calls import Answer, ToolResult

__all__ = ["Answer", "ToolResult", "define_agent"]
