"""Stop every thread of a session, or one thread."""

from argparse import ArgumentParser, Namespace

from monitor.cli import options, values


def configure(parser: ArgumentParser) -> None:
    options.session(parser)
    about = "stop only this thread"
    parser.add_argument("--thread", metavar="NAME_OR_ID", type=values.unwrapped, help=about)
    options.account(parser)


async def run(arguments: Namespace) -> int:
    from monitor.actions.session import NotDone, SessionActions
    from monitor.cli.steering import steer
    from monitor.state.steering import why_no_interrupt
    from monitor.sync.session.following import LiveSession

    async def interrupt(actions: SessionActions, live: LiveSession) -> str:
        if not arguments.thread:
            await actions.interrupt()
            return "Interrupt sent to all threads."
        thread = await live.history.find_thread(arguments.thread)
        if not thread.id:
            raise NotDone("This thread has no id: leave out --thread to interrupt all threads.")
        if thread.run_id:  # the service would accept it, and do nothing
            raise NotDone(why_no_interrupt(live.session, thread))
        await actions.interrupt(thread)
        return f"Interrupt sent to {live.session.threads.label(thread)}."

    return await steer(arguments, [arguments.session], interrupt)
