"""The simulator as tests use it: the demo's service, with faults and a record of requests."""

from monitor.simulator.service.calls import Answer, ToolResult
from tests.simulator.server import serve
from tests.simulator.service import Service

__all__ = ["Answer", "Service", "ToolResult", "serve"]
