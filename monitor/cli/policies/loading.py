"""The policy that an action's flags ask for."""

from argparse import Namespace

from monitor.approvals.rulebook import Rulebook
from monitor.cli.output import PROGRAM, say
from monitor.cli.supervising import rulebook_for


def load_rulebook(arguments: Namespace) -> Rulebook:
    rulebook = rulebook_for(arguments)
    if rulebook.trouble:
        say(rulebook.trouble)
    file = rulebook.file
    if arguments.action == "check" and file and not (arguments.rules or file.stamp()):
        say(f"There is no {file.path}, so every call is asked. `{PROGRAM} policy init` writes one.")
    return rulebook
