"""Print a session's events from the start, and follow new ones until the session ends."""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing

from monitor.cli import options, values
from monitor.cli.output import json_line, local_time, say, show, while_it_is_read
from monitor.text import counted, one_line, visible

_ENDS = 4  # lines shown from each end of a long result


def configure(parser: ArgumentParser) -> None:
    options.session(parser)
    about = "follow this thread in place of the coordinator's"
    parser.add_argument("--thread", metavar="NAME_OR_ID", type=values.unwrapped, help=about)
    options.json(parser)
    options.account(parser)


async def run(arguments: Namespace) -> None:
    from monitor.cli.wiring import client_for
    from monitor.protocol.bodies import ToolResult
    from monitor.protocol.events import Event
    from monitor.records.export import event_record
    from monitor.records.narration import Narrator
    from monitor.sync.session.tail import Tail

    def take(event: Event) -> None:
        if arguments.json:
            json_line(event_record(tail.thread_id, event.raw))
        elif told := narrator.tell(event):
            heading, text = told
            lines = visible(text).rstrip().split("\n") if text else []
            body = _shortened(lines) if event.kind is ToolResult else lines
            # Indented, so that a line of an agent's text cannot look like a heading.
            show("\n    ".join([f"{local_time(event.at) or 'undated'}  {heading}", *body]))

    async with aclosing(client_for(arguments)) as client, while_it_is_read():
        tail = Tail(client, arguments.session)
        await tail.find(arguments.thread)
        narrator = Narrator(tail.session.threads, tail.thread, one_line, str)
        say(await tail.run(take, say))


def _shortened(lines: list[str]) -> list[str]:
    if (left_out := len(lines) - 2 * _ENDS) < 2:
        return lines
    return [*lines[:_ENDS], f"‹{counted(left_out, 'more line')}›", *lines[-_ENDS:]]
