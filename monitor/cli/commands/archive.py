"""Archive sessions. This cannot be undone."""

from argparse import ArgumentParser, Namespace

from monitor.cli import options


def configure(parser: ArgumentParser) -> None:
    options.session(parser, "+")
    options.account(parser)


async def run(arguments: Namespace) -> int:
    from monitor.actions.session import NotDone, SessionActions
    from monitor.api.pace import Priority
    from monitor.cli.steering import steer
    from monitor.state.steering import why_keep_in_sight
    from monitor.sync.session.following import LiveSession

    async def archive(actions: SessionActions, live: LiveSession) -> str:
        await live.check(Priority.VIEW)
        if live.session.ended == "archived":
            return "The session was archived already."
        if why := why_keep_in_sight(live.session):
            raise NotDone(why)
        await actions.archive()
        return "The session is archived."

    return await steer(arguments, arguments.sessions, archive)
