"""Print the script that completes commands and flags in a shell."""

from argparse import ArgumentParser, Namespace

from monitor.cli import values
from monitor.cli.output import standard_output


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", type=str.lower, choices=("bash", "zsh", "fish"))


async def run(arguments: Namespace) -> None:
    import shtab

    def mark_paths(parser: ArgumentParser) -> None:
        for action in parser._actions:  # argparse has no public way to list them
            if action.type is values.folder:
                vars(action)["complete"] = shtab.DIRECTORY
            elif action.type is values.file or action.metavar == "FILE":
                vars(action)["complete"] = shtab.FILE
            elif isinstance(action.choices, dict):
                for command in action.choices.values():
                    mark_paths(command)

    program, _ = arguments.parsers()
    mark_paths(program)
    with standard_output() as file:
        print(shtab.complete(program, arguments.shell), file=file)
