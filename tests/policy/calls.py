"""Calls and policies to try them on."""

import json

from monitor.policy.policy import Circumstances, Policy
from monitor.policy.rules.syntax import parse_rule
from monitor.protocol.events import parse_event
from monitor.state.calls import Call
from monitor.state.threads import Thread


def call(name="bash", type="agent.tool_use", server=None, **input):
    event = {"id": "c", "type": type, "name": name, "input": input, "mcp_server_name": server}
    return Call(parse_event(event), Thread("t"))


def mcp(server, name, **input):
    return call(name, "agent.mcp_tool_use", server, **input)


def policy_of(*allow, ask=(), deny=()):
    typed = {"allow": allow, "ask": ask, "deny": deny}
    return Policy(tuple(parse_rule(rule, verdict) for verdict in typed for rule in typed[verdict]))


def decided(policy, request, agent="reviewer"):
    """allow, ask or deny, for a call or a line of bash."""
    request = call(command=request) if isinstance(request, str) else request
    return type(policy.decide(request, Circumstances(agent))).__name__.lower()


def reason(policy, request):
    request = call(command=request) if isinstance(request, str) else request
    return policy.decide(request, Circumstances("reviewer")).reason


def despite_an_allow(denied, line):
    """What becomes of a line that is allowed as it stands, under one deny rule."""
    exactly = f"bash exactly {json.dumps({'command': line})}"
    return decided(policy_of(exactly, deny=[denied]), line)


def real_calls(folder):
    """Each project's bash calls, in order. They are data, and are never run."""
    projects = {}
    for path in sorted(folder.glob("*.jsonl")):
        events = map(json.loads, path.read_text(encoding="utf-8").splitlines())
        projects[path.stem] = [call(**each["input"]) for each in events if each["name"] == "bash"]
    return projects
