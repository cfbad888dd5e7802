"""The research preview's names for what the current service says."""

import json

from monitor.simulator.service.feeds import Feed
from monitor.simulator.service.wire import encode

_KEYS = {"to_session_thread_id": "to_thread_id", "from_session_thread_id": "from_thread_id"}


class EarlierFeed(Feed):
    def compose(self, kind, /, **fields):
        if kind == "session.thread_status_idle":
            kind = "session.thread_idle"
        elif kind == "session.thread_created":
            del fields["agent_name"]
        return super().compose(kind, **{_KEYS.get(key, key): v for key, v in fields.items()})


def current_path(path, earlier_ids):
    """A session's stream was at `stream`, and nothing was at `events/stream`."""
    match path:
        case ["v1", "sessions", id, "stream"] if id in earlier_ids:
            return [*path[:3], "events", "stream"]
        case ["v1", "sessions", id, "events", "stream"] if id in earlier_ids:
            return [*path[:3], "stream"]
    return path


def earlier_reply(reply, earlier_ids):
    body = json.loads(reply)
    for item in body.get("data", [body]):
        match item:
            case {"type": "session", "id": id} if id in earlier_ids:
                roster = item["agent"].pop("multiagent")
                agents = roster.get("agents") or roster["subagents"]["predefined_agents"]
                item["agent"]["callable_agents"] = [a for a in agents if a["type"] != "advisor"]
            case {"type": "session_thread", "session_id": id} if id in earlier_ids:
                item["agent_name"] = item.pop("agent").get("name", "anthropic.advisor")
    return encode(body)
