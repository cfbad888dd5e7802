"""The rules that would spare the operator a request from now on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from monitor.policy.policy import Allow, Policy
from monitor.policy.rules.actions import Action, NamedTool, Running, actions_of
from monitor.policy.rules.hosts import Address, HostPattern
from monitor.policy.rules.paths import PathPattern, Place
from monitor.policy.rules.rule import Rule, canonical
from monitor.policy.rules.scopes import Exact, NamePattern, Prefix, ReadOnly, Scope
from monitor.policy.rules.syntax import parse_rule
from monitor.policy.shell.programs import (
    RUNNING_SUBCOMMANDS,
    VALUED_OPTIONS,
    changes_the_shell,
    runs_anything,
)
from monitor.policy.shell.read_only import READ_ONLY
from monitor.policy.shell.usage import only_looks
from monitor.policy.shell.words import Word, plain_words
from monitor.state.calls import Call

_MOST_RULES = 8  # in one offer: more would not be read
_LONGEST_PREFIX = 7
_SUBCOMMAND = re.compile(r"[a-z][a-z_:-]*|--version|--help")
# With further arguments these can destroy, send or run anything, so the operator must type them.
_NEVER_OFFERED = re.compile(
    r"(?:rm|mv|cp|ln|tee|dd|find|fd|chmod|chown|kill|pkill|killall|shred|truncate|rsync"
    r"|scp|curl|wget|nc|printf|test|wait|sed|[gmn]?awk|gh api"
    r"|git (?:config|submodule foreach|bisect run))(?: |$)"
)
_RUNS_WHAT_FOLLOWS = ("exec", "x", "dlx", "eval", "shell", "ssh")  # as a subcommand of anything
# How many words it takes to say what these will do.
_WORDS_NEEDED = {
    **dict.fromkeys(("git", "terraform", "helm", "make", "cargo", "pip", "pip3", "go", "mise"), 1),
    **dict.fromkeys(("npm", "pnpm", "yarn", "uv", "docker", "kubectl"), 1),
    **dict.fromkeys(("gh", "aws", "az", "gcloud"), 2),
}
_TAKE_NO_SUBCOMMAND = ("mkdir", "rmdir", "touch", "pytest", "mypy")
_GROUPS = ("git submodule", "git bisect", "git remote", "git worktree", "docker compose")


def offers(call: Call, agent: str | None, policy: Policy) -> list[tuple[Rule, ...]]:
    """Sets of rules, from narrow to wide, any one of which would get the call allowed."""
    use, decision = call.use, policy.decide(call, agent)
    if decision.rules and not isinstance(decision, Allow):
        return []
    covering = [(action, policy.covering(action, agent)) for action in actions_of(use)]
    in_force = tuple({rule for _, rule in covering if rule})
    due = [action for action, rule in covering if not rule]
    shapes = [(Rule(use.tool, None, Exact(canonical(use))),), *_shapes(use.tool, due)]
    alternatives = (
        tuple(replace(rule, agent=who) for rule in shape)
        for shape in dict.fromkeys(shapes)
        for who in ((agent, None) if agent else (None,))
    )
    return [
        rules
        for rules in alternatives
        if all(map(_can_be_saved, rules))
        and isinstance(Policy(in_force + rules).decide(call, agent), Allow)
    ]


def _shapes(tool: str, due: list[Action]) -> Iterator[tuple[Rule, ...]]:
    if tool != "bash":
        yield from ((Rule(each.tool, None, scope),) for each in due for scope in _scopes(each))
        return
    for uses_read_only in (False, True):
        scopes = [(each, _narrowest(each, uses_read_only)) for each in due]
        rules = dict.fromkeys(Rule(each.tool, None, scope) for each, scope in scopes)
        if all(scope for _, scope in scopes) and 0 < len(rules) <= _MOST_RULES:
            yield tuple(rule for rule in rules if not any(_is_within(rule, r) for r in rules))


def _scopes(action: Action) -> Iterator[Scope | None]:
    """From narrow to wide. None is the whole tool."""
    match action.subject:
        case Place(tuple(parts), _, is_searched) if "*" not in "".join(parts):
            if not is_searched:
                yield PathPattern(parts)
            if folder := parts if is_searched else parts[:-1]:
                yield PathPattern((*folder, "**"))
        case Address(str(host)):
            yield HostPattern(host)
        case NamedTool(server, name) if action.tool in ("mcp", "custom"):
            if "*" not in f"{server}{name}":
                yield NamePattern(server, name)
            return
    yield None


def _narrowest(action: Action, uses_read_only: bool) -> Scope | None:
    if not isinstance(action.subject, Running):
        return next(_scopes(action))
    words = action.subject.command.words
    return ReadOnly() if uses_read_only and only_looks(words) else _natural_prefix(words)


def _natural_prefix(words: Sequence[Word]) -> Prefix | None:
    """The program and its subcommand, or as many more words as it takes to name what runs."""
    texts = [word.text for word in takewhile(_is_plain, words[:_LONGEST_PREFIX])]
    # In `timeout 60 uv run git push`, it is the last program that has to be named in full.
    names = [re.sub("=.*", "=", text) for text in texts]  # `env A=/bin/x` does not run x
    start = next((at for at in range(len(texts)) if not runs_anything(names[: at + 1])), None)
    if start is None or changes_the_shell(words):
        return None
    for at, text in enumerate(texts[:start]):
        if (running := RUNNING_SUBCOMMANDS.get(text)) and texts[at + 1] not in running:
            start = at  # `npm test` names no other program
            break
    length = _naming_length(texts[start:])
    return Prefix(tuple(texts[: start + length])) if length else None


def _is_plain(word: Word) -> bool:
    if not word.is_literal or re.match(r"[./]*/(?:dev|proc)/", word.text):
        return False  # `bash /dev/stdin` names no script
    return plain_words(f"x {word.text}") == ("x", word.text)


def _naming_length(texts: list[str]) -> int:
    """How many of the words say what is to be done. 0 if no prefix is to be offered."""
    if not texts:
        return 0
    program, at = texts[0].rpartition("/")[2], 1
    while texts[at:] and texts[at] in VALUED_OPTIONS.get(program, ()) and texts[at] != "-c":
        at += 2
    name = " ".join([program, *texts[at:]])
    if _NEVER_OFFERED.match(name):
        return 0
    if program in READ_ONLY or program in _TAKE_NO_SUBCOMMAND:
        return 1
    needed = 2 if name.startswith(_GROUPS) else _WORDS_NEEDED.get(program, 0)
    found = len(list(takewhile(_SUBCOMMAND.fullmatch, texts[at : at + max(needed, 1)])))
    running = (*_RUNS_WHAT_FOLLOWS, *RUNNING_SUBCOMMANDS.get(program, ()))
    if found < needed or (found and texts[at + found - 1] in running):
        return 0
    return at + found if found else 1


def _is_within(rule: Rule, other: Rule) -> bool:
    if not (isinstance(rule.scope, Prefix) and isinstance(other.scope, Prefix)):
        return False
    return rule != other and rule.scope.typed[: len(other.scope.typed)] == other.scope.typed


def _can_be_saved(rule: Rule) -> bool:
    """Agents choose these names, and one must not come back from the file as another rule."""
    try:
        return parse_rule(str(rule)) == rule
    except ValueError:
        return False
