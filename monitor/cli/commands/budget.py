"""Change or remove a session's budget."""

from argparse import ArgumentParser, Namespace

from monitor.cli import options, values
from monitor.protocol.money import dollars


def configure(parser: ArgumentParser) -> None:
    options.session(parser)
    either = parser.add_mutually_exclusive_group(required=True).add_argument
    about = "the new budget, including what the session has already spent"
    cents = either("cents", metavar="DOLLARS", nargs="?", type=values.cents, help=about)
    cents.nargs = None  # with "?", argparse would not look for it after a flag that follows the id
    either("--remove", action="store_true", help="remove the budget; it cannot be added again")
    options.account(parser)


async def run(arguments: Namespace) -> int:
    from monitor.actions.session import SessionActions
    from monitor.cli.steering import steer

    async def change(actions: SessionActions, _: object) -> str:
        if arguments.remove:
            await actions.remove_budget()
            return "The budget is removed."
        await actions.set_budget(arguments.cents)
        return f"The budget is now {dollars(arguments.cents)}."

    return await steer(arguments, [arguments.session], change)
