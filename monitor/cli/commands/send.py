"""Send a message to a session's coordinator."""

from argparse import ArgumentParser, Namespace

from monitor.cli import options, texts


def configure(parser: ArgumentParser) -> None:
    options.session(parser)
    texts.add_message(parser, "the message", required=True)
    options.account(parser)


async def run(arguments: Namespace) -> int:
    from monitor.actions.session import SessionActions
    from monitor.cli.steering import steer

    if not (message := texts.message_of(arguments)):
        arguments.parser.error("the message is empty")

    async def send(actions: SessionActions, _: object) -> str:
        await actions.message(message)
        return "Message sent to the coordinator."

    return await steer(arguments, [arguments.session], send)
