"""Create, import or test a policy file, or get suggested rules. Nothing is sent."""

from argparse import ArgumentParser, Namespace

from monitor.cli import options, values


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, about: str) -> ArgumentParser:
        return actions.add_parser(name, help=about, description=about)

    init = action("init", "Write a starter file, which allows reading, checks and local git.")
    suggest = action("suggest", "Propose rules from what you have often allowed and never denied.")
    init.add_argument("--policy", metavar="FILE", type=values.file, help="write to FILE instead")
    options.policies(suggest)

    importing = action("import", "Print a policy file made from Claude Code's permissions.")
    about = "Claude Code's settings file, such as .claude/settings.json"
    importing.add_argument("settings", metavar="SETTINGS_JSON", type=values.file, help=about)

    check = action("check", "Say what the policy would do, and by which rule.")
    judged = check.add_mutually_exclusive_group(required=True).add_argument
    judged("--command", metavar="LINE", dest="line", help="judge a line of bash; it is not run")
    judged("--past", action="store_true", help="judge the calls in this machine's decision log")
    about = "judge every tool call in these exports or saved events, from any sessions"
    judged("files", metavar="FILE", type=values.file, nargs="*", default=[], help=about)
    check.add_argument("--agent", metavar="NAME", help="judge as if this agent had asked")
    about = "judge as if the session were in this project; repeatable"
    check.add_argument("--project", metavar="NAME", action="append", dest="projects", help=about)
    options.rules(check)
    options.json(check)


def run(arguments: Namespace) -> None:
    from monitor.cli.policies.check import check
    from monitor.cli.policies.importing import print_imported
    from monitor.cli.policies.init import init
    from monitor.cli.policies.suggest import suggest

    actions = {"init": init, "import": print_imported, "check": check, "suggest": suggest}
    actions[arguments.action](arguments)
