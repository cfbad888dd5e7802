"""A destructive verb in the place of a subcommand earns a warning, whatever the program is."""

import re
from collections.abc import Iterator
from typing import Any

from monitor.policy.effects.forms import Arguments, Form
from monitor.policy.effects.model import Loss, loss

DELETES = "deletes a resource"
DROPS_DATA = "drops or empties data"
STOPS_A_SERVICE = "stops a service"
NO_ACT = "--help --dry-run --dryrun --what-if"

_VERBS = {
    DELETES: "delete del destroy rm rmi remove purge prune terminate teardown nuke erase wipe"
    " expunge obliterate deregister unregister undeploy deprovision decommission undefine",
    DROPS_DATA: "drop dropdb truncate flush flushall flushdb",
    "resets data or settings": "reset",
    "undoes a deployment or a migration": "rollback undo",
    "cancels or turns off something that is running": "cancel disable detach deallocate",
    "revokes access": "revoke",
    STOPS_A_SERVICE: "shutdown poweroff reboot",
    "uninstalls software": "uninstall autoremove",
}
_WARNINGS = {verb: warning for warning, verbs in _VERBS.items() for verb in verbs.split()}
# After one of these subcommands, words are names or text. A cache can be filled again.
_OTHER_VERBS = re.compile(
    "add|build|cache|cat|check|checkout|cherry|clone|commit|cp|create|describe|diff|echo|explain"
    "|deploy|fetch|find|gen|generate|get|grep|help|info|init|inspect|install|invoke|lint|list|log"
    "|logs|ls|merge|new|plan|preview|print|pull|push|rebase|search|show|status|switch|tail|test|view"
)
_TEXT_OPTIONS = "-e= -g= -k= -m= -n= --filter= --grep= --label= --message= --name= --namespace="
_TEXT_OPTIONS += " --pattern= --query= --run= --search= --tag= --title="
_DEEPEST = 5  # as in `gcloud beta compute instance-groups managed delete`
_SUBCOMMAND = re.compile(r"[A-Za-z0-9][\w:.-]{0,80}")
_BETWEEN_PARTS = re.compile(r"[:_-]|(?<=[a-z])(?=[A-Z])")


def destructive(name: str, warns: str, example: str, but_not: str, **more: Any) -> Form:
    """A row that warns, unless the command asks for help or is a dry run."""
    more["unless"] = f"{NO_ACT} {more.get('unless', '')}"
    return Form(name, warns=warns, examples=[example], but_not=[but_not], **more)


def by_its_verb(name: str, examples: list[str], but_not: list[str], unless: str = NO_ACT) -> Form:
    """A row that warns if a destructive verb is among the subcommands that follow `name`."""
    return Form(
        name, _TEXT_OPTIONS, unless=unless, test=_verb_losses, effects=_verb_losses,
        examples=examples, but_not=but_not,
    )  # fmt: skip


def _verb_losses(found: Arguments) -> list[Loss]:
    if found.words[-1].text == "-h":
        return []
    for parts in _subcommands(found):
        if warning := next(filter(None, map(_WARNINGS.get, parts)), None):
            return [loss(warning)]
    return []


def _subcommands(found: Arguments) -> Iterator[list[str]]:
    """The parts of each word that may be a subcommand: `apps:destroy` has two."""
    may_be_values = {id(word) for option in found.options for word in option.values}
    depth = 0
    for word in found.operands:
        is_subcommand = _SUBCOMMAND.fullmatch(word.text)
        # Only what follows a dot counts, so `ecto.drop` has a verb and `drop.sql` has none.
        parts = [part.lower() for part in _BETWEEN_PARTS.split(word.text.rpartition(".")[2])]
        is_other = _OTHER_VERBS.fullmatch(parts[0]) or ".gen." in word.text
        if id(word) not in may_be_values:
            depth += 1
            if is_other or not is_subcommand or depth > _DEEPEST:
                return
        elif depth and len(parts) > 1:
            continue  # a name, as in `acme start --app purge-worker`
        if is_subcommand and not is_other:
            yield parts


# fmt: off
ROWS = [
    by_its_verb(
        "*|make|gmake|just|task|rake|rails|mix|mise|composer|gradle|gradlew|mvn|mvnw|dotnet|influx",
        ["acme delete x", "acme --region eu --force projects purge", "heroku apps:destroy",
         "acme ecr batch-delete-image", "acme deleteBucket", "mix ecto.drop", "make db-reset"],
        ["acme list delete", "acme --grep delete", "acme drop.sql", "acme 'delete it'",
         "acme src/delete", "acme delete --help", "acme delete -h", "acme delete x --dry-run",
         "acme list-deleted", "acme cache purge", "make test-delete",
         "acme start --app purge-worker", "mix ecto.gen.migration drop_users"],
    ),
    # npm keeps --dry-run for itself, and runs the script all the same.
    by_its_verb("npm|pnpm|yarn|bun run|run-script", ["npm run db:reset --dry-run"],
                ["npm run test -- delete"], unless="--help"),
    by_its_verb("python|node|ruby|php|tsx|bash|sh *.py|*.js|*.mjs|*.ts|*.rb|*.sh|*artisan|*console",
                ["python manage.py flush", "php artisan db:wipe"], ["python delete.py"]),
    destructive("*", DELETES, "kafka-topics.sh --delete --topic a", "kafka-topics.sh --list",
                when="--delete --destroy --purge --wipe"),
    Form("man|tldr|whatis|apropos|tput", operands="text...",
         examples=["man shutdown", "tput reset"], but_not=["shutdown now"]),
    # A project's dependency is put back with one command, so its removal needs no warning.
    Form("npm|pnpm|yarn|bun|uv|poetry|pdm|cargo|bundle remove|rm|uninstall|prune", "", "mention...",
         examples=["npm uninstall left-pad"], but_not=["npm unpublish left-pad"]),
]
