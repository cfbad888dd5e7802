"""Plays the captures of the real service over HTTP, on a loopback port.

To try it by hand, run `python -m tests.captures`, which prints the commands that attach to it.

The events are as captured. No capture has a thread list, a history page or the session object of
the two children, so those are made here from the events.
"""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from aiohttp import web

RECORDINGS = Path(__file__).parents[2] / "shared" / "recordings"
ASKING, TWO_CHILDREN = "sesn_asking", "sesn_two_children"


def frames_in(path):
    lines = (line.removeprefix("data: ") for line in path.read_text().splitlines())
    return [json.loads(line) for line in lines if line.startswith("{")]


class Capture:
    """One session. Its frames stop before the event at `pause`, until `play_the_rest`."""

    def __init__(self, session, frames, pause, child_frames=()):
        self.session, self.received = session, []
        self._played, self._rest, self._child_frames = frames[:pause], frames[pause:], child_frames
        self.streams = []

    def play_the_rest(self):
        rest, self._rest = self._rest, []
        self._played += rest
        for stream in self.streams:
            for frame in rest:
                stream.put_nowait(frame)

    def receive(self, events):
        """Takes only the answer that was captured, since what follows is the reply to that."""
        self.received += events
        echo = self._rest[0] if self._rest else {}
        if events != [{key: echo[key] for key in echo.keys() - {"id", "processed_at"}}]:
            return error(400, "invalid_request_error", "The capture has no such answer.")
        self.play_the_rest()
        return web.json_response({"data": [echo]})

    def view(self):
        prefix = "session.status_"
        statuses = [each["type"] for each in self._played if each["type"].startswith(prefix)]
        return self.session | {"status": statuses[-1].removeprefix(prefix)}

    def threads(self):
        prefix = "session.thread_status_"
        latest = {e["session_thread_id"]: e for e in self._played if e["type"].startswith(prefix)}
        primary = next(iter(latest), None)
        return [
            {
                "type": "session_thread",
                "id": thread_id,
                "parent_thread_id": None if thread_id == primary else primary,
                "agent": {"name": event["agent_name"]},
                "status": event["type"].removeprefix(prefix),
            }
            for thread_id, event in latest.items()
        ]

    def history(self, query, thread_id=None):
        frames = self._played
        if thread_id and thread_id != self.threads()[0]["id"]:
            is_captured = any(e.get("session_thread_id") == thread_id for e in self._child_frames)
            frames = self._child_frames if is_captured else []
        types = query.getall("types[]", None)
        events = [each for each in frames if "id" in each and (not types or each["type"] in types)]
        return events[::-1] if query.get("order") == "desc" else events


def load(folder):
    session = json.loads((folder / "july-session.json").read_text())
    asking = frames_in(folder / "mcp-ask-allow.jsonl")
    answer = [each["type"] for each in asking].index("user.tool_confirmation")
    team = frames_in(folder / "two-children-session.sse")
    coordinator = {"title": "Two children", "agent": {"name": team[1]["agent_name"]}}
    child = frames_in(folder / "two-children-child.sse")
    return {
        ASKING: Capture(session | {"id": ASKING}, asking, answer),
        TWO_CHILDREN: Capture(session | coordinator | {"id": TWO_CHILDREN}, team, len(team), child),
    }


def error(status, kind, message):
    body = {"type": "error", "error": {"type": kind, "message": message}}
    return web.json_response(body, status=status)


def page(items):
    return web.json_response({"data": items, "next_page": None})


async def stream(request, streams):
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    streams.append(frames := asyncio.Queue())
    await response.prepare(request)
    while True:
        try:
            frame = json.dumps(await asyncio.wait_for(frames.get(), 10))
            await response.write(f"event: message\ndata: {frame}\n\n".encode())
        except TimeoutError:
            await response.write(b": keepalive\n\n")


async def respond(captures, request):
    match request.path.split("/")[2:]:
        case ["sessions"]:
            return page([capture.view() for capture in captures.values()])
        case ["files"]:
            return page([])
        case ["sessions", session_id, *rest] if capture := captures.get(session_id):
            match request.method, rest:
                case "GET", []:
                    return web.json_response(capture.view())
                case "GET", ["threads"]:
                    return page(capture.threads())
                case "GET", ["events"]:
                    return page(capture.history(request.query))
                case "GET", ["threads", thread_id, "events"]:
                    return page(capture.history(request.query, thread_id))
                case "GET", ["events", "stream"]:
                    return await stream(request, capture.streams)
                case "GET", ["threads", _, "stream"]:
                    return await stream(request, [])
                case "POST", ["events"]:
                    return capture.receive(json.loads(await request.read())["events"])
    return error(404, "not_found_error", "Not found")


@asynccontextmanager
async def serve(captures):
    server = web.Server(lambda request: respond(captures, request), handler_cancellation=True)
    runner = web.ServerRunner(server, shutdown_timeout=0.05)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def main():
    captures = load(RECORDINGS)
    async with serve(captures) as url:
        print(f"export ANTHROPIC_BASE_URL={url} ANTHROPIC_API_KEY=made-up-key")
        print(*(f"session-monitor {session_id}" for session_id in captures), sep="\n", flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        asyncio.run(main())
