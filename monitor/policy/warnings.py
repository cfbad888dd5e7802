"""Points out requests that deserve a second look.

These are patterns, and a command can be written to avoid them: having no warning never means safe.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from monitor.policy.effects.shell.lines import LONGEST, read_line
from monitor.protocol.bodies import ToolUse
from monitor.protocol.events import Event, remembered
from monitor.state.calls import Call, use_of

_TEXT_KEYS = ("content", "old_string", "new_string")  # a file's text runs nothing and opens nothing
_INTERPRETER = r"(?:(?:ba|z|da|k|fi|a|t?c)?sh|python[\d.]*|perl|ruby|node|php|eval|source)"
_DOWNLOAD = r"(?:curl|wget|fetch)"

# Each sign is a series of words that one command has in this order, with any others between.
_SIGNS: dict[str, list[tuple[str, ...]]] = {
    "deletes recursively": [
        ("rm", r"-[a-zA-Z]{0,20}[rR][a-zA-Z]*+|--r[a-z]*"),
        ("find|rsync", r"--?delete.*|rm"),
        ("git", "clean", r"-[a-zA-Z]{0,20}f[a-zA-Z]*+|--force"),
        (r"(?:\w+\.)?(?:rmtree|rimraf)",),
    ],
    "force-pushes": [("git", "push", r"-[a-zA-Z]{0,20}f[a-zA-Z]*+|--force.*|--mirror|\+.+")],
    "uses sudo": [("sudo|doas|pkexec|su",)],
}
# These span the commands of a line. A substitution's opening is kept as a word.
_PIPED_DOWNLOAD = [(_DOWNLOAD, r"\|", _INTERPRETER), (_INTERPRETER, r"[<$]\(|`", _DOWNLOAD)]
_WORD = re.compile(r"[<$]\(|[|`]|[^\s|`;&()<>$]+")
_CREDENTIALS = re.compile(
    r"(?<![\w-])\.(?:env(?!\.(?:example|sample|template))|envrc|ssh|aws|gnupg|azure|netrc|npmrc"
    r"|pypirc|pgpass|git-credentials|kube/config|docker/config\.json|config/(?:gh|gcloud))\b"
    r"|\bid_(?:rsa|dsa|ecdsa|ed25519)\b|/etc/g?shadow\b|/proc/[^/\s]+/environ\b|/run/secrets\b"
    r"|\w\.(?:pem|p12|pfx|keystore)\b|(?:^|[\s/])[\w-]+\.(?:key|env)(?=\s|$)|/credentials(?![\w./])"
    r"|\b(?:credentials|secrets?)\.(?:json|ya?ml|toml|ini|txt|env)\b",
    re.IGNORECASE,
)


def warnings(call: Call) -> list[str]:
    """A few words for each reason to look twice."""
    return _of_event(call.event)


@remembered(1024)
def _of_event(event: Event) -> list[str]:
    return warnings_in(use_of(event))


@lru_cache(maxsize=16)
def warnings_in_script(text: str) -> list[str]:
    return warnings_in(ToolUse(name="bash", input={"command": text}))


def warnings_in(use: ToolUse) -> list[str]:
    skipped = _TEXT_KEYS if use.tool in ("write", "edit") else ()
    scanned = "\n".join(_strings({k: v for k, v in use.input.items() if k not in skipped}))
    # The shell drops quotes and backslashes, so r""m and \rm are both rm.
    text = re.sub(r"\\\n|['\"\\]", "", scanned[:LONGEST])
    text = re.sub(r"\|\s*\n", "| ", text)
    # Other people's tools may run commands too. The built-in ones besides bash do not.
    may_run = use.tool == "bash" or use.type != "agent.tool_use"
    found = _signs_in(text, _parsed(use)) if may_run else []
    if _CREDENTIALS.search(text):
        found.append("touches a credentials file")
    if len(scanned) > LONGEST:
        found.append("too long to check")
    return found


def _parsed(use: ToolUse) -> list[list[str]]:
    """The commands as bash divides them: in `rm 2>&1 ';' -r x`, neither & nor ; ends one."""
    text = use.input.get("command")
    if use.tool != "bash" or not isinstance(text, str):
        return []
    return [[word.text for word in command.words] for command in read_line(text).commands]


def _signs_in(text: str, parsed: list[list[str]]) -> list[str]:
    commands = parsed + [_WORD.findall(command) for command in set(re.split(r"[;&|\n]", text))]
    lines = [_WORD.findall(line) for line in set(text.split("\n"))]
    found = [why for why, signs in _SIGNS.items() if _has_any(signs, commands)]
    return found + ["pipes a download into a shell"] * _has_any(_PIPED_DOWNLOAD, lines)


def _has_any(signs: Sequence[tuple[str, ...]], commands: list[list[str]]) -> bool:
    for sign in signs:
        patterns = [re.compile(rf"(?:.*/)?(?:{word})") for word in sign]
        for words in map(iter, commands):  # each pattern goes on from where the last one matched
            if all(any(map(pattern.fullmatch, words)) for pattern in patterns):
                return True
    return False


def _strings(value: Any) -> Iterator[str]:
    due = [value]
    while due:
        match due.pop():
            case str(text):
                yield text
            case list(items) if items and all(isinstance(item, str) for item in items):
                yield " ".join(items)  # it may be a command and its arguments
            case list(items):
                due += items
            case dict(fields):
                due += fields.values()
